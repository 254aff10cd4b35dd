//! `duplicate-symbol`: two strong definitions in one link.

use crate::binary::SymbolKind;
use crate::diagnose::Finding;
use crate::diagnose::details::Details;
use crate::diagnose::unit::SymbolInUnit;

pub(in crate::diagnose) fn explain(second: &SymbolInUnit<'_>, first: &SymbolInUnit<'_>) -> Finding {
    let labels = [first.unit.label(), second.unit.label()];
    let advice = if first.symbol.kind == SymbolKind::Code {
        "keep one definition; if it is in a header, make it `inline` or `static`"
    } else {
        "keep one definition and declare it `extern` elsewhere; old C code may rely on -fcommon"
    };
    Finding::new(first.file(), Details::DuplicateSymbols { other: second.file().to_owned(), labels })
        .needs_rebuild("the two definitions may differ")
        .help(advice)
        .with_evidence([first.evidence(Some(second))])
}
