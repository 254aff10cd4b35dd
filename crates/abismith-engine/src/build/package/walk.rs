//! Finds the binaries in a file, a folder or a package.

use std::io::{self, Read};
use std::path::Path;

use abismith_abi::binary::{Contents, FileStore, is_binary};
use abismith_abi::device::is_device_file;
use abismith_common::{Error, Result, with_causes};

use crate::fetch::archive::{self, ArchiveEntry, ArchiveEntryKind};

/// A file in an archive that is larger than this is written to a temporary file.
const LARGEST_IN_MEMORY: u64 = 64 << 20;

pub enum WalkedFile<'a> {
    Binary(&'a Contents<'a>),
    /// SPIR-V or other device code, with no host file around it.
    Device(&'a [u8]),
}

pub struct PackageWalker<'v> {
    pub wants_device_files: bool,
    /// Gets each file's label and contents, or why a file that claims to be a binary cannot be read.
    pub visit: &'v mut dyn FnMut(&str, Result<WalkedFile<'_>>) -> Result<()>,
}

impl PackageWalker<'_> {
    fn report_error(&mut self, label: &str, error: Error) -> Result<()> {
        (self.visit)(label, Err(error))
    }

    fn takes_as_device_file(&self, bytes: &Result<&[u8]>) -> bool {
        self.wants_device_files && bytes.as_ref().is_ok_and(|bytes| is_device_file(bytes))
    }
}

/// In a folder or a package, links and files of no known format are skipped.
pub fn walk(path: &Path, visit: &mut PackageWalker<'_>) -> Result<()> {
    if path.is_dir() {
        return walk_folder(path, visit);
    }
    let (store, label) = (FileStore::default(), path.display().to_string());
    if visit.wants_device_files && visit.takes_as_device_file(&store.map(path)) {
        return visit_file(&store, &label, store.map(path), visit);
    }
    match store.read(path) {
        Ok(contents) => (visit.visit)(&label, Ok(WalkedFile::Binary(&contents))),
        Err(error) if !path.is_file() => visit.report_error(&label, error),
        Err(error) => {
            match archive::is_archive(path).and_then(|is| is.then(|| walk_archive(path, visit)).transpose()) {
                Ok(Some(())) => Ok(()),
                Ok(None) => visit.report_error(&label, error),
                Err(cause) => visit.report_error(&label, Error::input(format!("cannot read {label}: {cause}"))),
            }
        }
    }
}

fn visit_file(store: &FileStore, label: &str, bytes: Result<&[u8]>, visit: &mut PackageWalker<'_>) -> Result<()> {
    if visit.takes_as_device_file(&bytes) {
        return (visit.visit)(label, bytes.map(WalkedFile::Device));
    }
    match bytes.and_then(|bytes| store.parse(Path::new(label), bytes)) {
        Ok(None) => Ok(()),
        Ok(Some(contents)) => (visit.visit)(label, Ok(WalkedFile::Binary(&contents))),
        Err(error) => visit.report_error(label, error),
    }
}

fn walk_folder(path: &Path, visit: &mut PackageWalker<'_>) -> Result<()> {
    let listing = fs_err::read_dir(path).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut entries = match listing {
        Ok(entries) => entries,
        Err(error) => return visit.report_error(&path.display().to_string(), Error::input(with_causes(&error))),
    };
    entries.sort_by_key(fs_err::DirEntry::file_name);
    for entry in entries {
        let (path, kind, store) = (entry.path(), entry.file_type()?, FileStore::default());
        if kind.is_dir() {
            walk_folder(&path, visit)?;
        } else if kind.is_file() {
            visit_file(&store, &path.display().to_string(), store.map(&path), visit)?;
        }
    }
    Ok(())
}

fn walk_archive(file: &Path, visit: &mut PackageWalker<'_>) -> Result<()> {
    let mut bytes = Vec::new();
    archive::read(file, super::size_listed_beside(file), &mut |ArchiveEntry { path, kind }| {
        let ArchiveEntryKind::File { content, .. } = kind else { return Ok(()) };
        bytes.clear();
        let (store, label) = (FileStore::default(), format!("{}/{path}", file.display()));
        if (content.take(LARGEST_IN_MEMORY).read_to_end(&mut bytes)? as u64) < LARGEST_IN_MEMORY {
            return visit_file(&store, &label, Ok(&bytes), visit);
        }
        if !is_binary(&bytes) && !visit.takes_as_device_file(&Ok(&bytes)) {
            return Ok(());
        }
        let mut whole = tempfile::NamedTempFile::with_prefix("abismith-")?;
        io::copy(&mut bytes.chain(content), &mut whole)?;
        visit_file(&store, &label, store.map(whole.path()), visit)
    })
}
