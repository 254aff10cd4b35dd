//! Compares two releases, each of which is a binary, a folder or an archive.

use std::path::Path;

use abismith_abi::binary::{self, FileStore};
use abismith_abi::diff::{self, AbiChange, Release};
use abismith_common::Result;

use super::OpenedPackage;
use crate::fetch::archive;
use crate::util::files::{Node, Tree};

pub fn diff(old: &Path, new: &Path) -> Result<Vec<AbiChange>> {
    let store = FileStore::default();
    let (old, _old_files) = read(old, &store)?;
    let (new, _new_files) = read(new, &store)?;
    diff::compare(&old, &new)
}

/// An archive is unpacked into a temporary folder, which lasts as long as the returned [`OpenedPackage`].
fn read<'a>(path: &'a Path, store: &'a FileStore) -> Result<(Release<'a>, Option<OpenedPackage>)> {
    let is_package =
        path.is_dir() || path.is_file() && !binary::is_binary(store.map(path)?) && archive::is_archive(path)?;
    if !is_package {
        return Ok((Release::from_binary(path, store)?, None));
    }
    let opened = OpenedPackage::new(path)?;
    let tree = Tree::scan_all(&opened.folder)?;
    let names = tree.0.iter().filter(|(_, node)| matches!(node, Node::File { .. })).map(|(name, _)| name);
    let release = Release::from_package(path, &opened.folder, names, |name| tree.resolves(name), store)?;
    Ok((release, Some(opened)))
}
