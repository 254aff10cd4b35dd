//! Compares two releases, each of which is a binary, a folder or an archive.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use abismith_abi::binary::{self, FileStore};
use abismith_abi::diff::{self, AbiDiff, Release};
use abismith_abi::file_names::{file_name, is_debug_file};
use abismith_common::{Error, Result};

use super::OpenedPackage;
use super::recorded::RecordedManifest;
use crate::fetch::archive;
use crate::util::files::{Node, Tree};

#[derive(Default)]
pub struct DiffOptions {
    /// The folders of the public headers.
    pub headers: Vec<PathBuf>,
    pub debug_folders: Vec<PathBuf>,
}

pub fn diff(old: &Path, new: &Path, options: &DiffOptions) -> Result<AbiDiff> {
    if let Some(folder) = options.headers.iter().chain(&options.debug_folders).find(|folder| !folder.is_dir()) {
        return Err(Error::input(format!("cannot search {}: it is not a folder", folder.display())));
    }
    let mut headers = HashSet::new();
    for folder in &options.headers {
        let names: Vec<_> = Tree::scan_all(folder)?.0.into_keys().collect();
        if names.is_empty() {
            return Err(Error::input(format!("{} has no headers, so no type would be compared", folder.display())));
        }
        headers.extend(names.iter().map(|path| file_name(path).to_owned()));
    }
    let store = FileStore::default();
    let (old, _old_files) = read(old, &options.debug_folders, &store)?;
    let (new, _new_files) = read(new, &options.debug_folders, &store)?;
    diff::compare(&old, &new, Some(&headers).filter(|headers| !headers.is_empty()))
}

/// An archive is unpacked into a temporary folder, which lasts as long as the returned [`OpenedPackage`].
fn read<'a>(
    path: &'a Path,
    debug_folders: &[PathBuf],
    store: &'a FileStore,
) -> Result<(Release<'a>, Vec<OpenedPackage>)> {
    let is_package =
        path.is_dir() || path.is_file() && !binary::is_binary(store.map(path)?) && archive::is_archive(path)?;
    if !is_package {
        return Ok((Release::from_binary(path, debug_folders, store)?, Vec::new()));
    }
    let opened = OpenedPackage::new(path)?;
    let mut unpacked: Vec<_> =
        debug_outputs(path).iter().map(|output| OpenedPackage::new(output)).collect::<Result<_>>()?;
    let debug_folders: Vec<_> =
        debug_folders.iter().cloned().chain(unpacked.iter().map(|it| it.root().to_owned())).collect();
    let tree = Tree::scan_all(&opened.folder)?;
    let names = tree.0.iter().filter(|(_, node)| matches!(node, Node::File { .. })).map(|(name, _)| name);
    let release =
        Release::from_package(path, &opened.folder, names, |name| tree.resolves(name), &debug_folders, store)?;
    unpacked.push(opened);
    Ok((release, unpacked))
}

/// The tarballs beside a build's main one that have its debug information.
fn debug_outputs(tarball: &Path) -> Vec<PathBuf> {
    let outputs =
        RecordedManifest::read_for_tarball(tarball).ok().flatten().into_iter().flat_map(|manifest| manifest.outputs);
    let is_debug = |path: &str| is_debug_file(path) || path.ends_with(".pdb");
    let of_debug = outputs.filter(|output| output.packed.files.iter().any(|file| is_debug(file.path())));
    of_debug.map(|output| tarball.with_file_name(output.tarball.file_name())).filter(|path| path.is_file()).collect()
}
