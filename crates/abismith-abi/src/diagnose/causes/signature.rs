//! `signature-mismatch`: the two sides give the same name different types.

use super::{SymbolPair, macros, with_difference};
use crate::binary::{BinaryFormat, SymbolKind};
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference};
use crate::symbol::{SignatureDifference, TypeDifference};

pub(super) fn explain(pair: SymbolPair<'_, '_>, differences: &[SignatureDifference]) -> Finding {
    let kind = differences.iter().find_map(|difference| match difference {
        SignatureDifference::Type { kind, .. } | SignatureDifference::TemplateArgument(kind) => Some(*kind),
        _ => None,
    });
    let advice = match kind {
        Some(TypeDifference::WideChar) => "build both sides with /Zc:wchar_t, or both with /Zc:wchar_t-",
        Some(TypeDifference::Char8) => "build both sides with -fchar8_t (/Zc:char8_t), or neither",
        Some(TypeDifference::Noexcept) => "build both sides as C++17 or later, or neither",
        Some(TypeDifference::ClassOrStruct) => "declare the type `class` everywhere, or `struct` everywhere",
        Some(TypeDifference::IntegerSpelling) if macros::widens_a_parameter(pair, differences) => macros::LARGE_FILES,
        Some(TypeDifference::IntegerSpelling) => "make sure that typedefs such as `int64_t` are the same on both sides",
        _ => "build both sides with the same -std and the same macros",
    };
    let finding = if kind == Some(TypeDifference::ClassOrStruct) && differences.len() == 1 {
        pair.finding(Mismatch::Signature).allows_alias(": `class` and `struct` differ only in the name")
    } else {
        declarations_differ(pair)
    };
    with_difference(finding.help(advice), differences.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))
}

pub(super) fn declarations_differ(pair: SymbolPair<'_, '_>) -> Finding {
    let (user, library) = pair.files();
    pair.finding(Mismatch::Signature)
        .needs_rebuild("the two sides were compiled from different declarations")
        .help(format!("rebuild {user} with the headers that belong to {library}"))
}

/// A variable that is thread-local on one side only, which ELF linkers refuse though the names match.
pub(in crate::diagnose) fn check_thread_local(
    reference: &SymbolInUnit<'_>,
    definition: &SymbolInUnit<'_>,
) -> Option<Finding> {
    let is_plain_elf =
        |side: &SymbolInUnit<'_>| side.unit.binary.format == BinaryFormat::Elf && side.unit.binary.lto.is_none();
    let is_local = |side: &SymbolInUnit<'_>| side.symbol.kind == SymbolKind::ThreadLocal;
    let is_known = definition.symbol.kind != SymbolKind::Unknown;
    if !is_plain_elf(reference) || !is_plain_elf(definition) || !is_known || is_local(reference) == is_local(definition)
    {
        return None;
    }
    let finding =
        declarations_differ(SymbolPair { reference: &UndefinedReference::new(reference.clone()), definition });
    Some(with_difference(finding, "it is thread-local on one side only".to_owned()))
}
