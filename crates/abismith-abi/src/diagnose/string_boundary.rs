//! Which of libstdc++'s two string ABIs a library exposes to its callers.

use std::fmt;

use super::runtime::is_cxx_runtime;
use crate::binary::{Binary, Binding, Symbol};
use crate::symbol::{CxxName, StandardLibrary, StringAbi};

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum StringBoundary {
    Neutral,
    Old,
    New,
    Both,
}

/// Looks only at exports, because imports show only what a library uses internally.
pub fn string_boundary<'b>(binaries: impl IntoIterator<Item = &'b Binary<'b>>) -> StringBoundary {
    boundary_of_symbols(binaries.into_iter().flat_map(Binary::exports), is_interface)
}

/// Instances of the standard library's own templates leak into exports, but are not part of a library's interface.
pub fn is_interface(export: &Symbol<'_>, name: &CxxName) -> bool {
    export.binding == Binding::Strong || !is_cxx_runtime(name)
}

/// The string ABI that a binary was compiled with, judged from all of its symbols.
pub(super) fn strings_used(binary: &Binary<'_>) -> StringBoundary {
    boundary_of_symbols(binary.symbols.iter(), |_, _| true)
}

fn boundary_of_symbols<'s>(
    symbols: impl Iterator<Item = &'s Symbol<'s>>,
    counts: impl Fn(&Symbol<'_>, &CxxName) -> bool,
) -> StringBoundary {
    let (mut old, mut new) = (false, false);
    for symbol in symbols {
        // Parsing is slow, and only a name with one of these substrings can reveal the ABI.
        let may_be_new = symbol.name.contains("cxx11");
        let may_be_old =
            || ["Ss", "Sb", "St4list", "St10_List_base", "stringstream"].iter().any(|it| symbol.name.contains(it));
        if if may_be_new { new } else { old || !may_be_old() } {
            continue;
        }
        let Some(name) = CxxName::parse(symbol.name).filter(|name| counts(symbol, name)) else { continue };
        if name.standard_library().is_none_or(|library| library == StandardLibrary::Libstdcxx) {
            old |= name.string_abi() == Some(StringAbi::Old);
            new |= name.string_abi() == Some(StringAbi::New);
        }
    }
    match (old, new) {
        (false, false) => StringBoundary::Neutral,
        (true, false) => StringBoundary::Old,
        (false, true) => StringBoundary::New,
        (true, true) => StringBoundary::Both,
    }
}

impl fmt::Display for StringBoundary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Neutral => "neutral",
            Self::Old => "old",
            Self::New => "new",
            Self::Both => "both",
        })
    }
}
