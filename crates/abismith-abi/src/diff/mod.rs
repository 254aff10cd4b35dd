//! What changed between two releases of a library or a package, and whether old callers still work.

mod exports;
mod needs;
mod pairing;

use abismith_common::{Error, Result};
use serde::Serialize;

use pairing::ReleaseFile;

pub use pairing::Release;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AbiChangeKind {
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
pub struct AbiChange {
    /// The file's path in the new release, or in the old one if the file was removed.
    pub file: String,
    pub kind: AbiChangeKind,
    /// Whether a program that works with the old release can fail with the new.
    pub breaking: bool,
    /// A demangled symbol, a library, or a family of versions.
    pub name: String,
    pub old: Option<String>,
    pub new: Option<String>,
    pub detail: Option<String>,
}

impl AbiChange {
    fn new(file: &ReleaseFile<'_>, kind: AbiChangeKind, name: impl Into<String>) -> Self {
        let breaking = kind <= AbiChangeKind::ExportChanged;
        Self { file: file.path.clone(), kind, breaking, name: name.into(), old: None, new: None, detail: None }
    }

    fn with_old_and_new(self, old: impl Into<Option<String>>, new: impl Into<Option<String>>) -> Self {
        Self { old: old.into(), new: new.into(), ..self }
    }
}

/// The changes are grouped by file, with the most serious first.
pub fn compare(old: &Release<'_>, new: &Release<'_>) -> Result<Vec<AbiChange>> {
    let pairs = pairing::pairs(old, new);
    if old.is_package && !new.is_package && pairs.is_empty() {
        return Err(Error::input(format!("{} has no earlier release of {}", old.path.display(), new.path.display())));
    }
    let mut changes = Vec::new();
    for pair in pairs {
        match pair {
            (Some(old), Some(new)) => {
                changes.extend(needs::compare(old, new));
                changes.extend(exports::compare(old, new));
            }
            (Some(old), None) => changes.push(AbiChange::new(old, AbiChangeKind::FileRemoved, &old.path)),
            (None, new) => changes.extend(new.map(|new| AbiChange::new(new, AbiChangeKind::FileAdded, &new.path))),
        }
    }
    changes.sort_by(|a, b| (&a.file, !a.breaking, a.kind, &a.name).cmp(&(&b.file, !b.breaking, b.kind, &b.name)));
    Ok(changes)
}
