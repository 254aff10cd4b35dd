//! `inline-namespace`: a library's version, written into its names, that the two sides disagree on.

use super::Pair;
use crate::diagnose::{Code, Finding};

/// `mark` is what carries the version: an inline namespace or an ABI tag.
pub(super) fn explain(pair: Pair<'_, '_>, mark: &str, wanted: Option<String>, offered: Option<String>) -> Finding {
    let (user, library) = pair.files();
    let message = match (wanted, offered) {
        (Some(wanted), Some(offered)) => format!("{user} expects the {mark} {wanted}, but {library} has {offered}"),
        (Some(wanted), None) => format!("{user} expects the {mark} {wanted}, but {library} has none"),
        (None, offered) => format!("{user} expects no {mark}, but {library} has {}", offered.unwrap_or_default()),
    };
    pair.finding(Code::InlineNamespace, message)
        .needs_rebuild(&format!("a library changes its {mark} when its ABI changes"))
        .help(format!(
            "rebuild {user} with the headers that belong to {library}, or use the release it was compiled for"
        ))
}
