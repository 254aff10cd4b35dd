//! The files beside a recipe. Each of its platforms asks for the same ones, so they are read once.

use std::collections::BTreeSet;

use abismith_common::Result;

use crate::util::catalog::Location;
use crate::util::memo::Memo;

/// Each method memoizes the [`Location`] method of the same name.
#[derive(Default)]
pub(super) struct FileCache {
    inside: Memo<(Location, String), Result<Location>>,
    is_file: Memo<Location, bool>,
    names: Memo<Location, BTreeSet<String>>,
    contents: Memo<(Location, u64), Result<Vec<u8>>>,
}

impl FileCache {
    pub(super) fn join_inside(&self, folder: &Location, path: &str) -> Result<Location> {
        self.inside.get_or(&(folder.clone(), path.to_owned()), || folder.join_inside(path))
    }

    pub(super) fn is_file(&self, file: &Location) -> bool {
        self.is_file.get_or(file, || file.is_file())
    }

    pub(super) fn names(&self, folder: &Location) -> BTreeSet<String> {
        self.names.get_or(folder, || folder.names())
    }

    pub(super) fn read(&self, file: &Location, limit: u64) -> Result<Vec<u8>> {
        self.contents.get_or(&(file.clone(), limit), || file.read(limit))
    }
}
