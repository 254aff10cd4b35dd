//! Inputs for code that reads files from disk.

use std::path::{Path, PathBuf};

use crate::util::names::InnerPath;

/// Comes before each file of an input that has several. The file's path and a line break follow.
const FILE_MARKER: &[u8] = b"\n>>>file ";
const MAX_FILES: usize = 16;

pub(super) struct FuzzFolder {
    root: tempfile::TempDir,
    /// In the input's order.
    pub(super) files: Vec<PathBuf>,
}

impl FuzzFolder {
    pub(super) fn empty() -> Self {
        Self { root: tempfile::tempdir().expect("a temporary folder"), files: Vec::new() }
    }

    pub(super) fn of(data: &[u8]) -> Self {
        let mut folder = Self::empty();
        let starts: Vec<_> = memchr::memmem::find_iter(data, FILE_MARKER).take(MAX_FILES).chain([data.len()]).collect();
        for bounds in starts.windows(2) {
            let mut parts = data[bounds[0] + FILE_MARKER.len()..bounds[1]].splitn(2, |byte| *byte == b'\n');
            if let (Some(name), Some(content)) = (parts.next(), parts.next())
                && let Ok(name) = String::from_utf8_lossy(name).parse::<InnerPath>()
            {
                folder.add(&name, content);
            }
        }
        folder
    }

    /// A name that the file system refuses is left out.
    pub(super) fn add(&mut self, name: &str, content: &[u8]) -> PathBuf {
        let path = self.path().join(name);
        let _ = path.parent().map(fs_err::create_dir_all);
        self.files.extend(fs_err::write(&path, content).ok().map(|()| path.clone()));
        path
    }

    pub(super) fn path(&self) -> &Path {
        self.root.path()
    }
}
