//! `inline-namespace`: the two sides disagree on the version that a library puts in its symbol names.

use super::SymbolPair;
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::VersionMark;

pub(super) fn explain(
    pair: SymbolPair<'_, '_>,
    mark: VersionMark,
    wanted: Option<String>,
    offered: Option<String>,
) -> Finding {
    let (user, library) = pair.files();
    pair.finding(Mismatch::VersionMark { mark, wanted, offered })
        .needs_rebuild(&format!("a library changes its {mark} when its ABI changes"))
        .help(format!(
            "rebuild {user} with the headers that belong to {library}, or use the release it was compiled for"
        ))
}
