//! Mismatches that one macro causes: `cxx-debug-mode`, and the sizes of `off_t` and `time_t` on a 32-bit CPU.

use super::SymbolPair;
use crate::binary::BinaryFormat;
use crate::diagnose::Finding;
use crate::diagnose::details::{Decoration, Mismatch};
use crate::symbol::{CxxName, Difference, SignatureDifference, Type};

pub(super) const LARGE_FILES: &str =
    "build both sides with the same _FILE_OFFSET_BITS and _TIME_BITS: at 64, they widen `off_t` and `time_t`";

pub(super) fn debug_mode(
    pair: SymbolPair<'_, '_>,
    wanted: &CxxName,
    offered: &CxxName,
    difference: &Difference,
) -> Option<Finding> {
    let is_same_overload = match difference {
        // An iterator is a wholly different class in debug mode.
        Difference::Signature(differences) => {
            differences.iter().all(|it| !matches!(it, SignatureDifference::ParameterCount { .. }))
        }
        other => matches!(
            other,
            Difference::InlineNamespace { .. } | Difference::StringAbi { .. } | Difference::AbiTag { .. }
        ),
    };
    let is_in_caller = wanted.has_debug_mode_type();
    (is_same_overload && is_in_caller != offered.has_debug_mode_type()).then(|| {
        pair.finding(Mismatch::DebugMode { is_in_caller })
            .needs_rebuild("a container in debug mode has more members")
            .help("build both sides with -D_GLIBCXX_DEBUG, or neither")
            .help("-D_GLIBCXX_ASSERTIONS checks bounds too, and changes no type")
    })
}

/// Only there do these macros change anything.
fn has_narrow_defaults(pair: SymbolPair<'_, '_>) -> bool {
    let binary = &pair.definition.unit.binary;
    binary.format == BinaryFormat::Elf && binary.target.bits == 32
}

/// Whether a parameter is a `long` on one side, and a `long long` on the other.
pub(super) fn widens_a_parameter(pair: SymbolPair<'_, '_>, differences: &[SignatureDifference]) -> bool {
    let has = |written: &Type, name: &str| {
        let mut is_found = false;
        written.visit(&mut |inner| is_found |= matches!(inner, Type::Builtin(builtin) if builtin.0.ends_with(name)));
        is_found
    };
    let is_widened = |difference: &SignatureDifference| match difference {
        SignatureDifference::Type { wanted, offered, .. } => {
            has(wanted, "long") && has(offered, "long") && has(wanted, "long long") != has(offered, "long long")
        }
        _ => false,
    };
    has_narrow_defaults(pair) && differences.iter().any(is_widened)
}

/// A C function that its header renames for 64-bit offsets, as zlib's does `gzopen`.
pub(super) fn large_file_suffix(pair: SymbolPair<'_, '_>) -> Option<Finding> {
    let names = [pair.reference.c_name().identifier, pair.definition.c_name().identifier];
    let stem = |name: &'_ str| {
        let stem = ["64", "32"].iter().find_map(|bits| name.strip_suffix(bits));
        stem.map_or(name, |stem| stem.trim_end_matches('_')).to_owned()
    };
    let is_renamed = stem(names[0]) == stem(names[1]) && names[0].ends_with("64") != names[1].ends_with("64");
    (has_narrow_defaults(pair) && is_renamed).then(|| {
        pair.finding(Mismatch::Decoration(Decoration::LargeFiles))
            .needs_rebuild("one side passes 32-bit offsets or times, and the other 64-bit")
            .help(LARGE_FILES)
    })
}
