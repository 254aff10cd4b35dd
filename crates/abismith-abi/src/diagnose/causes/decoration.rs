//! `name-decoration`: a C name with something added on one side.

use super::SymbolPair;
use crate::diagnose::Finding;
use crate::diagnose::details::Decoration;
use crate::diagnose::details::Mismatch;
use crate::symbol::CNameDifference;

pub(super) fn explain(pair: SymbolPair<'_, '_>, difference: &CNameDifference) -> Option<Finding> {
    let (user, library) = pair.files();
    let finding = |decoration| pair.finding(Mismatch::Decoration(decoration));
    Some(match difference {
        CNameDifference::Fortran => finding(Decoration::Fortran)
            .allows_alias(": only the spelling differs")
            .help("build both with the same -funderscoring and -fsecond-underscore, or use `bind(c, name=...)`"),
        CNameDifference::LeadingUnderscore => finding(Decoration::LeadingUnderscore)
            .allows_alias(" if the two are the same function")
            .help("build both without -fleading-underscore; in assembly, use `__USER_LABEL_PREFIX__`"),
        CNameDifference::Ilp64 { wanted, offered } if wanted == offered => finding(Decoration::Ilp64Spelling)
            .allows_alias(": both use 64-bit integers")
            .help(format!("rebuild {user} with the symbol suffix that {library} has")),
        CNameDifference::Ilp64 { wanted, .. } => finding(Decoration::Ilp64)
            .needs_rebuild("one side passes 32-bit integers and the other 64-bit")
            .help(format!("use the {} build of {library}", if *wanted { "ILP64" } else { "LP64" })),
        CNameDifference::VersionSuffix { .. } => finding(Decoration::VersionSuffix)
            .needs_rebuild("a library changes the suffix when its ABI changes")
            .help(format!(
                "rebuild {user} with the headers that belong to {library}, or use the release it was compiled for"
            )),
        _ => return None,
    })
}
