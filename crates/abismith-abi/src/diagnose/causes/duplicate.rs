//! `duplicate-symbol`: two strong definitions in one link.

use crate::binary::SymbolKind;
use crate::diagnose::unit::Sited;
use crate::diagnose::{Code, Finding};

pub(in crate::diagnose) fn explain(second: &Sited<'_>, first: &Sited<'_>) -> Finding {
    let message = format!("{} and {} define the same symbols", first.unit.label(), second.unit.label());
    let advice = if first.symbol.kind == SymbolKind::Code {
        "keep one definition; if it is in a header, make it `inline` or `static`"
    } else {
        "keep one definition and declare it `extern` elsewhere; old C code may rely on -fcommon"
    };
    Finding::error(Code::DuplicateSymbol, first.file(), message)
        .caused_by(format!("{} {}", first.file(), second.file()))
        .needs_rebuild("the two definitions may differ")
        .help(advice)
        .showing([first.evidence(Some(second))])
}
