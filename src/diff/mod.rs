//! What changed between two releases of a library or a package, and whether old callers still work.

mod exports;
mod needs;
mod pairing;

use std::path::Path;

use serde::Serialize;

use crate::binary::Store;
use crate::error::{Error, Result};
use pairing::{File, Side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    FileRemoved,
    TargetChanged,
    NameChanged,
    ExportRemoved,
    ExportChanged,
    VersionRaised,
    DependencyAdded,
    DependencyRemoved,
    ExportAdded,
    FileAdded,
}

#[derive(Serialize)]
pub(crate) struct Change {
    /// In the new release, if it is there.
    pub(crate) file: String,
    pub(crate) kind: Kind,
    /// Whether a program that works with the old release can fail with the new.
    pub(crate) breaking: bool,
    /// A demangled symbol, a library, or a family of versions.
    pub(crate) name: String,
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
    pub(crate) detail: Option<String>,
}

impl Change {
    fn new(file: &File<'_>, kind: Kind, name: impl Into<String>) -> Self {
        let breaking = kind <= Kind::ExportChanged;
        Self { file: file.path.clone(), kind, breaking, name: name.into(), old: None, new: None, detail: None }
    }

    fn between(self, old: impl Into<Option<String>>, new: impl Into<Option<String>>) -> Self {
        Self { old: old.into(), new: new.into(), ..self }
    }
}

/// Each side is a binary, a folder or an archive. A file's changes come together, the gravest first.
pub(crate) fn diff(old: &Path, new: &Path) -> Result<Vec<Change>> {
    let store = Store::default();
    let (before, after) = (Side::read(old, &store)?, Side::read(new, &store)?);
    let pairs = pairing::pairs(&before, &after);
    if before.is_package && !after.is_package && pairs.is_empty() {
        return Err(Error::input(format!("{} has no earlier release of {}", old.display(), new.display())));
    }
    let mut changes = Vec::new();
    for pair in pairs {
        match pair {
            (Some(old), Some(new)) => {
                changes.extend(needs::compare(old, new));
                changes.extend(exports::compare(old, new));
            }
            (Some(old), None) => changes.push(Change::new(old, Kind::FileRemoved, &old.path)),
            (None, new) => changes.extend(new.map(|new| Change::new(new, Kind::FileAdded, &new.path))),
        }
    }
    changes.sort_by(|a, b| (&a.file, !a.breaking, a.kind, &a.name).cmp(&(&b.file, !b.breaking, b.kind, &b.name)));
    Ok(changes)
}
