//! What changed between two releases of a library or a package, and whether old callers still work.

mod exports;
mod needs;
mod pairing;
mod types;

use std::collections::HashSet;

use abismith_common::{Error, Result};
use serde::Serialize;

use pairing::ReleaseFile;

pub use pairing::Release;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AbiChangeKind {
    FileRemoved,
    TargetChanged,
    NameChanged,
    ExportRemoved,
    ExportChanged,
    TypeChanged,
    NotInspected,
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
    /// For a changed type, the exports that reach it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub symbols: Vec<String>,
    /// Why a breaking change was accepted. It then no longer counts as breaking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
    /// Whether this is in a shared library that old programs will load in place of the old one.
    #[serde(skip)]
    pub is_under_the_old_name: bool,
}

/// What the comparison rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DiffEvidence {
    Symbols,
    /// The debug information of both releases was compared, for every library.
    Types,
}

pub struct AbiDiff {
    /// Grouped by file, with the most serious first.
    pub changes: Vec<AbiChange>,
    pub evidence: DiffEvidence,
    /// Phrases for people.
    pub not_examined: Vec<String>,
}

impl AbiChange {
    fn new(file: &ReleaseFile<'_>, kind: AbiChangeKind, name: impl Into<String>) -> Self {
        let breaking = kind <= AbiChangeKind::TypeChanged;
        Self {
            file: file.path.clone(),
            kind,
            breaking,
            name: name.into(),
            old: None,
            new: None,
            detail: None,
            symbols: Vec::new(),
            accepted: None,
            is_under_the_old_name: false,
        }
    }

    fn with_old_and_new(self, old: impl Into<Option<String>>, new: impl Into<Option<String>>) -> Self {
        Self { old: old.into(), new: new.into(), ..self }
    }
}

/// `headers` has the file names of the public headers, if they are known.
pub fn compare<'a>(old: &Release<'a>, new: &Release<'a>, headers: Option<&HashSet<String>>) -> Result<AbiDiff> {
    let pairs = pairing::pairs(old, new);
    if old.is_package && !new.is_package && pairs.is_empty() {
        return Err(Error::input(format!("{} has no earlier release of {}", old.path.display(), new.path.display())));
    }
    let (mut changes, mut types) = (Vec::new(), types::TypeDiffer::new(old, new, headers));
    for pair in pairs {
        match pair {
            (Some(old), Some(new)) => {
                let mut own = needs::compare(old, new);
                own.extend(exports::compare(old, new));
                types.compare(old, new, &mut own);
                let is_under_the_old_name =
                    old.is_shared_library() && own.iter().all(|it| it.kind != AbiChangeKind::NameChanged);
                changes.extend(own.into_iter().map(|change| AbiChange { is_under_the_old_name, ..change }));
            }
            (Some(old), None) => changes.push(AbiChange::new(old, AbiChangeKind::FileRemoved, &old.path)),
            (None, new) => changes.extend(new.map(|new| AbiChange::new(new, AbiChangeKind::FileAdded, &new.path))),
        }
    }
    let (evidence, not_examined) = types.coverage();
    let mut diff = AbiDiff { changes, evidence, not_examined };
    diff.sort();
    Ok(diff)
}

impl AbiDiff {
    pub fn sort(&mut self) {
        self.changes
            .sort_by(|a, b| (&a.file, !a.breaking, a.kind, &a.name).cmp(&(&b.file, !b.breaking, b.kind, &b.name)));
    }
}
