//! Opens a package as a folder, unpacking it first if it is an archive.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::recorded::RecordedManifest;
use super::tarball::listed_size;
use crate::fetch::archive::{self, ListedSize};
use crate::fetch::unpack::unpack_whole;

/// The folders that a prefix has at its top.
const PREFIX_FOLDERS: [&str; 7] = ["bin", "etc", "include", "lib", "lib64", "libexec", "share"];

pub struct OpenedPackage {
    pub folder: PathBuf,
    unpacked: Option<tempfile::TempDir>,
}

impl OpenedPackage {
    /// Other tools' archives may wrap the prefix in one top-level folder, which is skipped.
    pub fn new(path: &Path) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self { folder: path.to_owned(), unpacked: None });
        }
        let unreadable = |why: &dyn std::fmt::Display| Error::input(format!("cannot read {}: {why}", path.display()));
        if !path.is_file() {
            return Err(unreadable(&"there is no such folder or file"));
        }
        if !archive::is_archive(path).map_err(|error| unreadable(&error))? {
            return Err(unreadable(&"it is not a folder, a tarball or a zip file"));
        }
        let unpacked = tempfile::Builder::new().prefix("abismith-").tempdir()?;
        unpack_whole(path, size_listed_beside(path), unpacked.path()).map_err(|error| unreadable(&error))?;
        let top: Vec<_> = fs_err::read_dir(unpacked.path())?.collect::<Result<_, _>>()?;
        let folder = match &top[..] {
            [only] if only.file_type()?.is_dir() && PREFIX_FOLDERS.iter().all(|usual| only.file_name() != *usual) => {
                only.path()
            }
            _ => unpacked.path().to_owned(),
        };
        Ok(Self { folder, unpacked: Some(unpacked) })
    }

    /// The top of the archive, with no folder skipped.
    pub fn root(&self) -> &Path {
        self.unpacked.as_ref().map_or(&self.folder, |unpacked| unpacked.path())
    }
}

/// The unpacked size that the manifest beside a tarball lists for it, as a build's main tarball or as one of its
/// outputs.
pub fn size_listed_beside(tarball: &Path) -> ListedSize {
    let manifest = |tarball: &Path| RecordedManifest::read_for_tarball(tarball).ok().flatten();
    let files = manifest(tarball).map(|manifest| manifest.files).or_else(|| {
        let outputs = manifest(&tarball.with_extension("").with_extension("").with_extension("tar.zst"))?.outputs;
        outputs.into_iter().find(|output| tarball.ends_with(output.tarball.file_name())).map(|it| it.packed.files)
    });
    files.map_or(ListedSize::UNKNOWN, |files| listed_size(&files))
}
