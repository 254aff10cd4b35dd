//! A cause, with its evidence and its mend.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Code;
use crate::binary::Symbol;
use crate::symbol::readable;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// A finding that a recipe allows, or that needs no action.
    Note,
}

/// The least that will put a fault right, the lightest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mend {
    /// Give the link or the loader another file.
    Supply,
    Alias,
    /// A C API between the two sides.
    Shim,
    Rebuild,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// The file that fails to link or load.
    pub file: String,
    pub mend: Mend,
    pub notes: Vec<String>,
    pub help: Vec<String>,
    pub symbols: Vec<Evidence>,
    /// What findings of one code share when they have one cause.
    #[serde(skip)]
    pub(super) cause: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Evidence {
    pub wanted: String,
    pub wanted_by: String,
    pub name: String,
    pub offered: Option<String>,
    pub offered_by: Option<String>,
    /// How the two sides of this symbol differ, where the finding's message does not say.
    pub difference: Option<String>,
}

impl Evidence {
    /// An export of `file` that is at fault in itself. It stands on both sides.
    pub fn offered(file: &str, symbol: &Symbol<'_>) -> Self {
        Self { offered: Some(symbol.versioned_name()), offered_by: Some(file.to_owned()), ..Self::alone(file, symbol) }
    }

    /// An import of `file` that has no counterpart.
    pub fn alone(file: &str, symbol: &Symbol<'_>) -> Self {
        Self { wanted: symbol.versioned_name(), ..Self::unmet(symbol.name, file, None) }
    }

    pub fn unmet(symbol: &str, wanted_by: &str, difference: Option<String>) -> Self {
        let (wanted, wanted_by) = (symbol.to_owned(), wanted_by.to_owned());
        Self { wanted, wanted_by, name: readable(symbol), offered: None, offered_by: None, difference }
    }
}

impl Finding {
    pub fn error(code: Code, file: &str, message: String) -> Self {
        Self {
            code,
            severity: Severity::Error,
            cause: message.clone(),
            message,
            file: file.to_owned(),
            mend: Mend::Supply,
            notes: Vec::new(),
            help: Vec::new(),
            symbols: Vec::new(),
        }
    }

    /// An error in how `file` was built or packed.
    pub fn fault(code: Code, file: &str, message: String) -> Self {
        Self { mend: Mend::Rebuild, ..Self::error(code, file, message) }
    }

    pub fn warning_if(self, condition: bool) -> Self {
        if condition { Self { severity: Severity::Warning, ..self } } else { self }
    }

    /// Joins this to others of the same cause, though their messages name other files.
    pub(super) fn caused_by(self, cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), ..self }
    }

    /// Nothing short of a rebuild will do, for a reason that follows "an alias would not be safe: ".
    pub(super) fn needs_rebuild(self, reason: &str) -> Self {
        Self { mend: Mend::Rebuild, ..self }.note(format!("an alias would not be safe: {reason}"))
    }

    pub fn needs_shim(self, reason: &str) -> Self {
        Self { mend: Mend::Shim, ..self.needs_rebuild(reason) }
    }

    /// An alias will do, on a condition or for a reason that follows "an alias would be safe".
    pub fn allows_alias(self, condition: &str) -> Self {
        Self { mend: Mend::Alias, ..self }.note(format!("an alias would be safe{condition}"))
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, advice: impl Into<String>) -> Self {
        self.help.push(advice.into());
        self
    }

    pub fn showing(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.symbols.extend(evidence);
        self
    }
}

/// Keeps one finding for each cause.
#[derive(Default)]
pub struct Findings(IndexMap<(Severity, Code, String), Finding>);

impl Findings {
    pub fn add(&mut self, mut finding: Finding) {
        let key = (finding.severity, finding.code, finding.cause.clone());
        let Some(known) = self.0.get_mut(&key) else {
            self.0.insert(key, finding);
            return;
        };
        // The symbol that is hardest to mend speaks for all, and is shown first.
        if finding.mend > known.mend {
            std::mem::swap(known, &mut finding);
        }
        known.symbols.append(&mut finding.symbols);
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }

    pub(super) fn has_error(&self, codes: &[Code]) -> bool {
        self.0.keys().any(|(severity, code, _)| *severity == Severity::Error && codes.contains(code))
    }

    pub fn into_sorted(self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.0.into_values().collect();
        findings.sort_by_key(|finding| (finding.severity, finding.code));
        for finding in &mut findings {
            let mut seen = HashSet::new();
            finding.symbols.retain(|evidence| seen.insert(evidence.clone()));
        }
        findings
    }
}
