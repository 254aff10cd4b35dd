//! `cxx11-string-abi`: libstdc++'s old `string` and `list` are mixed with its new ones.

use std::collections::HashMap;
use std::rc::Rc;

use super::{SymbolPair, stdlib};
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::runtime::{is_cxx_runtime, standard_library_of};
use crate::diagnose::string_boundary::{StringBoundary, string_boundary, strings_used};
use crate::diagnose::unit::SymbolInUnit;
use crate::symbol::{CxxName, StandardLibrary, StringAbi};

const LAYOUTS: &str = "the old string is one pointer, and the new one is four words";

pub(super) fn explain(pair: SymbolPair<'_, '_>, wanted: StringAbi, offered: StringAbi) -> Finding {
    // A function that only returns a string has no ABI tag under the old ABI, nor under other standard libraries.
    let unmarked = if wanted == StringAbi::Old { &pair.reference.unit } else { &pair.definition.unit };
    match (standard_library_of(&unmarked.binary), wanted) {
        (None | Some(StandardLibrary::Libstdcxx), _) => {}
        (Some(other), StringAbi::Old) => return stdlib::explain(pair, other, StandardLibrary::Libstdcxx),
        (Some(other), StringAbi::New) => return stdlib::explain(pair, StandardLibrary::Libstdcxx, other),
    }
    let (user, library) = pair.files();
    pair.finding(Mismatch::StringAbi { wanted, offered }).needs_rebuild(LAYOUTS).help(format!(
        "rebuild {library} with {}, or {user} with {}",
        flag(wanted),
        flag(offered)
    ))
}

pub(in crate::diagnose) fn flag(abi: StringAbi) -> String {
    format!("-D_GLIBCXX_USE_CXX11_ABI={}", u8::from(abi == StringAbi::New))
}

/// Warns of calls that link, but go from old-ABI code into a library whose interface uses new-ABI strings. They may
/// still be unsafe, because a mangled name does not show every string that is passed.
pub(in crate::diagnose) fn silent_risks(bindings: &[(&SymbolInUnit<'_>, &SymbolInUnit<'_>)]) -> Vec<Finding> {
    let (mut callers, mut libraries) = (HashMap::new(), HashMap::new());
    let mut findings = Vec::new();
    for (reference, definition) in bindings.iter().filter(|(reference, _)| reference.is_mangled()) {
        let (caller, library) = (&reference.unit, &definition.unit);
        let is_at_risk = *callers.entry(Rc::as_ptr(caller)).or_insert_with(|| strings_used(&caller.binary))
            == StringBoundary::Old
            && CxxName::parse(reference.symbol.name).is_some_and(|name| !is_cxx_runtime(&name))
            && *libraries.entry(Rc::as_ptr(library)).or_insert_with(|| string_boundary([&library.binary]))
                == StringBoundary::New;
        if is_at_risk {
            let user = &caller.file;
            let finding = super::runtime_finding(user, RuntimeMismatch::OldStrings { other: library.file.clone() })
                .note("this links, but symbols alone cannot prove it safe: a string inside a class leaves no mark on a name")
                .needs_rebuild(LAYOUTS)
                .help(format!("rebuild {user} with {}", flag(StringAbi::New)));
            findings.push(finding.with_evidence([reference.evidence(Some(definition))]).warning());
        }
    }
    findings
}
