//! A file that lists the breaking changes that a maintainer has accepted, each with its reason.

use std::path::Path;

use abismith_abi::diff::{AbiChange, AbiDiff};
use abismith_common::{Error, Result};
use serde::Deserialize;

use crate::util::catalog::Location;
use crate::util::document::FormatVersion;
use crate::util::names::Glob;
use crate::util::string_types::checked_string;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedChanges {
    #[serde(default, rename = "format")]
    _format: FormatVersion,
    #[serde(default)]
    accept: Vec<AcceptedChange>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AcceptedChange {
    /// A C++ name has brackets and stars in it, so it need not be a valid pattern.
    name: String,
    file: Option<Glob>,
    reason: AcceptanceReason,
}

checked_string!(AcceptanceReason, |text: &str| match text.trim() {
    "" => Err(Error::input("an accepted change needs a reason").help("say why no caller is harmed by it")),
    text => Ok(text.to_owned()),
});

impl AcceptedChange {
    fn covers(&self, change: &AbiChange, pattern: Option<&Glob>) -> bool {
        let is_named = self.name == change.name || pattern.is_some_and(|pattern| pattern.matches(&change.name));
        is_named && self.file.as_ref().is_none_or(|file| file.matches(&change.file))
    }
}

impl AcceptedChanges {
    pub fn read(path: &Path) -> Result<Self> {
        Location::Disk(path.to_owned()).document()?.parse()
    }

    /// Returns the names that match no breaking change, as a stale entry would hide the next one.
    pub fn apply(&self, diff: &mut AbiDiff) -> Vec<&str> {
        let mut unused = Vec::new();
        for entry in &self.accept {
            let (pattern, mut is_used) = (entry.name.parse().ok(), false);
            let breaks = diff.changes.iter_mut().filter(|change| change.breaking || change.accepted.is_some());
            for change in breaks.filter(|change| entry.covers(change, pattern.as_ref())) {
                (change.breaking, is_used) = (false, true);
                change.accepted.get_or_insert_with(|| entry.reason.to_string());
            }
            unused.extend((!is_used).then_some(&*entry.name));
        }
        diff.sort();
        unused
    }
}
