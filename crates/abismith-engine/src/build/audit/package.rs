//! The files of a prefix, with its binaries parsed.

use std::path::Path;

use abismith_abi::binary::{self, Binary, BinaryKind, Contents, FileStore};
use abismith_abi::device::is_device_file;
use abismith_abi::diagnose::{Code, Finding};
use abismith_abi::file_names::{file_name, folder_of, is_debug_file, is_library_name, is_shared_library_name};
use abismith_common::Result;

use super::{archives, build_paths};
use crate::util::files::{Node, Tree};

pub(super) struct AuditedPackage<'a> {
    pub(super) tree: Tree,
    pub(super) binaries: Vec<AuditedFile<'a>>,
    /// SPIR-V and the like, which a driver loads whatever the host is.
    pub(super) device_files: Vec<String>,
}

pub(super) struct AuditedFile<'a> {
    /// The path that findings show.
    pub(super) path: String,
    pub(super) contents: Contents<'a>,
}

impl<'a> AuditedPackage<'a> {
    /// Also returns findings for unreadable files, files that contain a build path, and archives with a bad index.
    pub(super) fn read(
        folder: &Path,
        store: &'a FileStore,
        search: &build_paths::PathSearch,
    ) -> Result<(Self, Vec<Finding>)> {
        Self::read_with(folder, store, |path, data, file| {
            let index = file.and_then(|file| archives::check(file, data));
            search
                .check(path, data, file)
                .into_iter()
                .chain(file.and_then(AuditedFile::not_inspected))
                .chain(index)
                .collect()
        })
    }

    /// Returns findings only for unreadable files.
    pub(super) fn read_binaries(folder: &Path, store: &'a FileStore) -> Result<(Self, Vec<Finding>)> {
        Self::read_with(folder, store, |_, _, _| Vec::new())
    }

    fn read_with(
        folder: &Path,
        store: &'a FileStore,
        check: impl Fn(&str, &[u8], Option<&AuditedFile<'a>>) -> Vec<Finding>,
    ) -> Result<(Self, Vec<Finding>)> {
        let (tree, mut binaries, mut findings) = (Tree::scan_all(folder)?, Vec::new(), Vec::new());
        let mut device_files = Vec::new();
        for (path, _) in tree.0.iter().filter(|(_, node)| matches!(node, Node::File { .. })) {
            // A process can map only so many files, so files that are not binaries are unmapped at once.
            let (place, temporary_store) = (folder.join(path), FileStore::default());
            let data = temporary_store.map(&place)?;
            let file = if is_device_file(data) {
                device_files.push(path.clone());
                None
            } else if binary::is_binary(data) && !is_debug_file(path) {
                AuditedFile::read(store, &place, path).map_err(|finding| findings.extend(finding.map(|it| *it))).ok()
            } else {
                None
            };
            findings.extend(check(path, data, file.as_ref()));
            binaries.extend(file);
        }
        Ok((Self { tree, binaries, device_files }, findings))
    }
}

impl<'a> AuditedFile<'a> {
    /// The error is `None` for a file that is not a binary, or only starts like one.
    pub(super) fn read(store: &'a FileStore, place: &Path, path: &str) -> Result<Self, Option<Box<Finding>>> {
        let unread = |message: String| Box::new(Finding::build_error(Code::NotInspected, path, message));
        let data = store.map(place).map_err(|error| Some(unread(error.message)))?;
        if binary::is_thin_archive(data) {
            let finding = unread(format!("{path} is a thin archive, which only names its members"));
            return Err(Some(Box::new(finding.help("make it without ar's T option"))));
        }
        match store.parse(Path::new(path), data) {
            Ok(None | Some(Contents::Script(_))) => Err(None),
            Ok(Some(contents)) => Ok(Self { path: path.to_owned(), contents }),
            Err(error) => Err((is_binary_name(path) || data.starts_with(b"\x7fELF")).then(|| unread(error.message))),
        }
    }

    fn not_inspected(&self) -> Option<Finding> {
        let reason = self.binaries().find_map(|binary| binary.not_inspected)?;
        let message = format!("{} was not wholly inspected: {reason}", self.path);
        Some(Finding::build_error(Code::NotInspected, &self.path, message).warning())
    }

    pub(super) fn binaries(&self) -> impl Iterator<Item = &Binary<'a>> {
        self.contents.binaries().into_iter().map(|(_, binary)| binary)
    }

    /// The file's binary if it is a program or a shared library. For a universal file, this is the first slice.
    pub(super) fn linked(&self) -> Option<&Binary<'a>> {
        let (member, binary) = *self.contents.binaries().first()?;
        (member.is_none() && binary.is_linked()).then_some(binary)
    }

    pub(super) fn is_library(&self) -> bool {
        self.linked().is_none_or(|binary| binary.kind == BinaryKind::SharedLibrary)
    }

    /// The file, with the member if there is one.
    pub(super) fn label(&self, member: Option<&str>) -> String {
        member.map_or_else(|| self.path.clone(), |member| format!("{}({member})", self.path))
    }
}

/// A library in a `stubs` folder is only for linking, and stands in for a driver's.
pub fn is_loadable_library(path: &str) -> bool {
    is_shared_library_name(path) && file_name(folder_of(path)) != "stubs"
}

fn is_binary_name(path: &str) -> bool {
    is_library_name(path) || [".o", ".obj", ".exe", ".pyd"].iter().any(|ending| path.ends_with(ending))
}
