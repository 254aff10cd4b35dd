//! What finished binaries take from a toolchain's libraries.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use abismith_abi::binary::{self, BinaryKind, FileStore};
use abismith_common::{Error, Result};

use super::definition::Demand;
use crate::util::files::{FileContent, Node, Tree};

/// The files are read only when there is a question about them.
pub(super) struct LibraryUsage<'a> {
    folders: &'a [PathBuf],
    found: OnceCell<Result<UsedNames>>,
}

#[derive(Default)]
struct UsedNames {
    libraries: BTreeSet<String>,
    /// What the objects of static libraries leave undefined.
    symbols: BTreeSet<String>,
}

impl<'a> LibraryUsage<'a> {
    pub(super) fn new(folders: &'a [PathBuf]) -> Self {
        Self { folders, found: OnceCell::new() }
    }

    pub(super) fn meets(&self, demand: &Demand) -> Result<bool> {
        if demand.libraries.is_empty() && demand.symbol_prefixes.is_empty() {
            return Ok(false);
        }
        let used = self.found.get_or_init(|| self.read()).as_ref().map_err(Error::clone)?;
        let starts = |prefix: &String| used.symbols.iter().any(|symbol| symbol.starts_with(prefix));
        Ok(demand.libraries.iter().any(|name| used.libraries.contains(name))
            || demand.symbol_prefixes.iter().any(starts))
    }

    fn read(&self) -> Result<UsedNames> {
        let mut used = UsedNames::default();
        for folder in self.folders {
            for node in Tree::scan_all(folder)?.0.values() {
                let (Node::File { content: FileContent::Disk(file), .. }, store) = (node, FileStore::default()) else {
                    continue;
                };
                // The preflight and the audit report what cannot be read.
                let Some(data) = store.map(file).ok().filter(|data| binary::is_binary(data)) else { continue };
                let Ok(Some(contents)) = store.parse(file, data) else { continue };
                for (_, binary) in contents.binaries() {
                    used.libraries.extend(binary.needed.iter().map(|needed| needed.name.to_owned()));
                    let undefined =
                        binary.symbols.iter().filter(|it| binary.kind == BinaryKind::Object && !it.is_defined());
                    used.symbols.extend(undefined.map(|symbol| symbol.name.to_owned()));
                }
            }
        }
        Ok(used)
    }
}
