//! A cause, with its evidence and its fix.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::details::{Details, GroupKey};
use super::{Code, Diagnosis, Remark, Topic, Unexamined, describe_unexamined};
use crate::binary::Symbol;
use crate::symbol::readable;

/// How serious a finding is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The link or load fails, or the package is wrong.
    Error,
    /// It may work, or could not be checked.
    Warning,
    /// A finding that a recipe allows, or that needs no action.
    Note,
}

/// The least work that solves a problem, from the lightest to the heaviest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Fix {
    /// Give the linker or the loader another file.
    Supply,
    /// Make one name stand for the other.
    Alias,
    /// Put a C API between the two sides.
    Shim,
    /// Compile one side again.
    Rebuild,
}

/// One cause, with every symbol that it explains. It serializes as `abismith check --format json` prints it.
///
/// The texts are for people, and may be reworded in any release. A program should decide on the other fields.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The kind of cause.
    pub code: Code,
    /// How serious it is.
    pub severity: Severity,
    /// The cause, in one sentence.
    pub message: String,
    /// The file that fails to link or load.
    pub file: String,
    /// The least work that solves it.
    #[serde(rename = "mend")]
    pub fix: Fix,
    /// More facts about the cause.
    pub notes: Vec<Remark>,
    /// What to do about it.
    pub help: Vec<Remark>,
    /// The symbols that show it.
    pub symbols: Vec<Evidence>,
    /// What the code and the message were made from. The audit's own findings have none.
    #[serde(skip)]
    pub(super) details: Option<Box<Details>>,
}

/// A symbol that one file needs, with the closest definition in another file.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The symbol as the file spells it.
    pub wanted: String,
    /// The file, or the archive and its member.
    pub wanted_by: String,
    /// The symbol, demangled.
    pub name: String,
    /// Its counterpart, if there is one.
    pub offered: Option<String>,
    /// The file that has the counterpart.
    pub offered_by: Option<String>,
    /// How the two sides of this symbol differ, where the finding's message does not say.
    pub difference: Option<String>,
}

#[doc(hidden)]
impl Evidence {
    /// An export of `file` that is itself the problem. It is recorded as both the wanted and the offered symbol.
    pub fn for_export(file: &str, symbol: &Symbol<'_>) -> Self {
        Self {
            offered: Some(symbol.versioned_name()),
            offered_by: Some(file.to_owned()),
            ..Self::for_import(file, symbol)
        }
    }

    /// An import of `file` that has no counterpart.
    pub fn for_import(file: &str, symbol: &Symbol<'_>) -> Self {
        Self { wanted: symbol.versioned_name(), ..Self::unresolved(symbol.name, file, None) }
    }

    pub fn unresolved(symbol: &str, wanted_by: &str, difference: Option<String>) -> Self {
        let (wanted, wanted_by) = (symbol.to_owned(), wanted_by.to_owned());
        Self { wanted, wanted_by, name: readable(symbol), offered: None, offered_by: None, difference }
    }
}

impl Finding {
    /// The library that could not be found, if that is the cause.
    pub fn missing_library(&self) -> Option<&str> {
        match self.details.as_deref()? {
            Details::LibraryNotFound { name } => Some(name),
            _ => None,
        }
    }

    /// The same finding, without its notes and advice on one topic.
    pub fn without(mut self, topic: Topic) -> Self {
        self.notes.retain(|remark| remark.topic() != topic);
        self.help.retain(|remark| remark.topic() != topic);
        self
    }
}

#[doc(hidden)]
impl Finding {
    /// An error whose code and message follow from its details.
    pub(crate) fn new(file: &str, details: Details) -> Self {
        let (code, message) = details.describe(file);
        Self { details: Some(Box::new(details)), ..Self::error(code, file, message) }
    }

    /// An error with a ready-made message and no details. It is never merged with another finding.
    pub fn error(code: Code, file: &str, message: String) -> Self {
        Self {
            code,
            severity: Severity::Error,
            message,
            file: file.to_owned(),
            fix: Fix::Supply,
            notes: Vec::new(),
            help: Vec::new(),
            symbols: Vec::new(),
            details: None,
        }
    }

    /// Like [`Self::error`], for a problem in how `file` was built or packed.
    pub fn build_error(code: Code, file: &str, message: String) -> Self {
        Self::error(code, file, message).with_fix(Fix::Rebuild)
    }

    pub(crate) fn with_fix(self, fix: Fix) -> Self {
        Self { fix, ..self }
    }

    pub fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Marks the finding as needing a rebuild. `reason` completes the note "an alias would not be safe: ".
    pub(super) fn needs_rebuild(self, reason: &str) -> Self {
        self.with_fix(Fix::Rebuild).note(format!("an alias would not be safe: {reason}"))
    }

    pub fn needs_shim(self, reason: &str) -> Self {
        self.needs_rebuild(reason).with_fix(Fix::Shim)
    }

    /// Marks the finding as fixable with an alias. `condition` completes the note "an alias would be safe".
    pub fn allows_alias(self, condition: &str) -> Self {
        self.with_fix(Fix::Alias).note(format!("an alias would be safe{condition}"))
    }

    pub fn note(mut self, note: impl Into<Remark>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, advice: impl Into<Remark>) -> Self {
        self.help.push(advice.into());
        self
    }

    /// Advice that names an option of `check` or `explain`.
    pub(crate) fn option_help(self, advice: impl Into<String>) -> Self {
        self.help(Remark::about(Topic::CommandLine, advice))
    }

    pub fn with_evidence(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.symbols.extend(evidence);
        self
    }
}

/// Keeps one finding for each cause.
#[derive(Default)]
pub struct Findings {
    /// A finding with no details has its position in place of a key.
    groups: IndexMap<(Severity, Code, Result<GroupKey, usize>), Finding>,
    pub(crate) unexamined: BTreeSet<Unexamined>,
}

impl Findings {
    pub fn add(&mut self, mut finding: Finding) {
        let group = finding.details.as_ref().map(|details| details.group_key(&finding.file));
        let key = (finding.severity, finding.code, group.ok_or(self.groups.len()));
        let Some(known) = self.groups.get_mut(&key) else {
            self.groups.insert(key, finding);
            return;
        };
        // The symbol that is hardest to fix decides the advice, and is shown first.
        if finding.fix > known.fix {
            std::mem::swap(known, &mut finding);
        }
        known.symbols.append(&mut finding.symbols);
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }

    pub(super) fn has_error(&self, codes: &[Code]) -> bool {
        self.groups.keys().any(|(severity, code, _)| *severity == Severity::Error && codes.contains(code))
    }

    pub(crate) fn into_diagnosis(self) -> Diagnosis {
        Diagnosis { not_examined: describe_unexamined(&self.unexamined), findings: self.into_sorted() }
    }

    pub fn into_sorted(self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = self.groups.into_values().collect();
        findings.sort_by_key(|finding| (finding.severity, finding.code));
        for finding in &mut findings {
            let mut seen = HashSet::new();
            finding.symbols.retain(|evidence| seen.insert(evidence.clone()));
        }
        findings
    }
}
