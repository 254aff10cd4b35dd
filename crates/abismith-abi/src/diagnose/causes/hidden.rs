//! `symbol-hidden`: defined, but not exported.

use super::SymbolPair;
use crate::binary::{BinaryFormat, BinaryKind, Visibility};
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;

pub(super) fn applies(pair: &SymbolPair<'_, '_>) -> bool {
    [pair.reference.symbol, pair.definition.symbol].iter().any(|side| side.visibility != Visibility::Public)
}

pub(super) fn explain(pair: SymbolPair<'_, '_>) -> Finding {
    let (user, library) = pair.files();
    let binary = &pair.definition.unit.binary;
    if pair.reference.symbol.visibility == Visibility::Hidden && pair.definition.is_exported() {
        return pair
            .finding(Mismatch::HiddenReference)
            .needs_rebuild("a hidden reference must be resolved inside the same link")
            .help(format!("include the header outside `#pragma GCC visibility push(hidden)`, and rebuild {user}"));
    }
    let advice = match binary.format {
        _ if binary.kind == BinaryKind::Object && pair.definition.symbol.visibility == Visibility::Local => {
            "remove `static`"
        }
        BinaryFormat::Coff => "mark them `__declspec(dllexport)`, or list them in the .def file,",
        _ if binary.kind == BinaryKind::Program => "link with -rdynamic",
        _ => "give them default visibility (see -fvisibility and any list of exports)",
    };
    pair.finding(Mismatch::NotExported)
        .needs_rebuild("nothing outside the file can reach them")
        .help(format!("{advice} and rebuild {library}"))
}
