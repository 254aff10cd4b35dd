//! Reads the two releases, and pairs their files, ignoring the versions in file names.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use crate::binary::{self, Binary, BinaryKind, Contents, FileStore};
use crate::file_names::{file_name, folder_of, is_debug_file, is_library_name};
use crate::types::DebugSearch;

pub(super) struct ReleaseFile<'a> {
    pub(super) path: String,
    /// Where it is on this machine.
    pub(super) place: PathBuf,
    /// Never empty.
    pub(super) binaries: Vec<Binary<'a>>,
    /// Whether its package has a file or link with the name that dependents ask for.
    pub(super) is_found_by_name: Option<bool>,
}

/// The binaries of one release of a library or a package.
pub struct Release<'a> {
    pub(super) path: &'a Path,
    files: Vec<ReleaseFile<'a>>,
    pub(super) is_package: bool,
    pub(super) debug_search: DebugSearch<'a>,
}

impl<'a> ReleaseFile<'a> {
    fn new(path: &str, place: &Path, contents: &Contents<'a>) -> Option<Self> {
        let binaries: Vec<_> = contents.binaries().into_iter().map(|(_, binary)| binary.clone()).collect();
        (!binaries.is_empty()).then(|| Self {
            path: path.to_owned(),
            place: place.to_owned(),
            binaries,
            is_found_by_name: None,
        })
    }

    pub(super) fn is_shared_library(&self) -> bool {
        self.binaries[0].kind == BinaryKind::SharedLibrary
    }

    /// The name that dependents record.
    pub(super) fn soname(&self) -> Option<&str> {
        self.binaries.iter().find_map(|binary| binary.soname)
    }

    /// A key that is the same for `libz.so.1.2`, `libz.1.dylib` and `libz-1.dll`, but differs for the static and the
    /// import library.
    fn identity(&self) -> (String, bool, bool) {
        let name = file_name(&self.path);
        let is_version = |c: char| c.is_ascii_digit() || c == '.';
        let stem = if is_library_name(name) { name.split('.').next().unwrap_or(name) } else { name };
        let stem = stem.rsplit_once('-').filter(|(_, end)| end.chars().all(is_version)).map_or(stem, |(stem, _)| stem);
        let is_import = self.binaries.iter().any(|binary| binary.kind == BinaryKind::Import);
        (stem.to_owned(), self.binaries[0].is_linked(), is_import)
    }
}

impl<'a> Release<'a> {
    pub fn from_binary(path: &'a Path, debug_folders: &[PathBuf], store: &'a FileStore) -> Result<Self> {
        let shown = path.display().to_string();
        let file = ReleaseFile::new(&shown, path, &store.read(path)?);
        let file = file.ok_or_else(|| Error::input(format!("{shown} has no code of its own to compare")))?;
        Ok(Self { path, files: vec![file], is_package: false, debug_search: debug_search(store, debug_folders) })
    }

    /// The package at `path`, whose regular files `names` are in `folder`. `exists` also knows its symbolic links.
    pub fn from_package<'n>(
        path: &'a Path,
        folder: &Path,
        names: impl Iterator<Item = &'n String>,
        exists: impl Fn(&str) -> bool,
        debug_folders: &[PathBuf],
        store: &'a FileStore,
    ) -> Result<Self> {
        let mut files = Vec::new();
        for name in names.filter(|name| !is_debug_file(name)) {
            let on_disk = folder.join(name);
            if binary::is_binary(FileStore::default().map(&on_disk)?) {
                match store.parse(&path.join(name), store.map(&on_disk)?) {
                    Ok(contents) => {
                        files.extend(contents.and_then(|contents| ReleaseFile::new(name, &on_disk, &contents)))
                    }
                    Err(error) if is_library_name(name) => return Err(error),
                    Err(_) => {}
                }
            }
        }
        for file in files.iter_mut().filter(|file| file.binaries[0].is_linked()) {
            let sibling = |name| format!("{}/{}", folder_of(&file.path), file_name(name));
            file.is_found_by_name = file.soname().map(|name| exists(&sibling(name)));
        }
        Ok(Self {
            path,
            files,
            is_package: true,
            debug_search: debug_search(store, &[debug_folders, &[folder.to_owned()]].concat()),
        })
    }
}

fn debug_search<'a>(store: &'a FileStore, folders: &[PathBuf]) -> DebugSearch<'a> {
    DebugSearch::new(store, &[folders, &["/usr/lib/debug".into()]].concat(), |path| Some(path.to_owned()))
}

type FilePair<'s, 'a> = (Option<&'s ReleaseFile<'a>>, Option<&'s ReleaseFile<'a>>);

/// A single library is compared with its counterpart in a package, and the rest of the package is ignored.
pub(super) fn pairs<'s, 'a>(old: &'s Release<'a>, new: &'s Release<'a>) -> Vec<FilePair<'s, 'a>> {
    if !old.is_package && !new.is_package {
        return vec![(old.files.first(), new.files.first())];
    }
    let both_packages = old.is_package && new.is_package;
    let key = |file: &'s ReleaseFile<'a>, closeness: u8| {
        let folder = if both_packages { folder_of(&file.path) } else { "" };
        // Systems differ on whether a library is in `lib` or in `usr/lib`.
        let folder = folder.strip_prefix("usr/").filter(|_| closeness >= 3).unwrap_or(folder);
        match closeness % 3 {
            0 => (folder, None, Some(file_name(&file.path)), None),
            1 => (folder, file.soname(), None, Some(file.identity())),
            _ => (folder, None, None, Some(file.identity())),
        }
    };
    let (mut pairs, mut unpaired_old) = (Vec::new(), old.files.iter().collect::<Vec<_>>());
    let mut unpaired_new: Vec<_> = new.files.iter().map(Some).collect();
    for closeness in 0..6 {
        let positions =
            unpaired_new.iter().enumerate().filter_map(|(index, file)| Some((key((*file)?, closeness), index)));
        let mut positions: std::collections::HashMap<_, _> = positions.collect();
        unpaired_old.retain(|file| {
            let counterpart = positions.remove(&key(file, closeness)).and_then(|index| unpaired_new[index].take());
            counterpart.map(|counterpart| pairs.push((Some(*file), Some(counterpart)))).is_none()
        });
    }
    pairs.extend(unpaired_old.into_iter().filter(|_| new.is_package).map(|file| (Some(file), None)));
    pairs.extend(unpaired_new.into_iter().flatten().filter(|_| both_packages).map(|file| (None, Some(file))));
    pairs
}
