//! `cxx-abi-mismatch`: Itanium C++ mixed with Microsoft C++, or two of MinGW's exception models.

use super::{LinkContext, SymbolPair, windows_triple};
use crate::binary::WindowsToolchain::{self, Mingw, Msvc};
use crate::diagnose::Finding;
use crate::diagnose::details::Mismatch;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::runtime::Exceptions;
use crate::diagnose::unit::{UndefinedReference, Unit};
use crate::symbol::{CxxName, Mangling, alias_hazards};

pub(super) fn explain(pair: SymbolPair<'_, '_>, wanted: &CxxName, offered: &CxxName) -> Finding {
    let toolchain = if wanted.mangling == Mangling::Itanium { Mingw } else { Msvc };
    mismatch(pair, toolchain, alias_hazards(wanted, offered).first().map(ToString::to_string))
}

/// `ours` is the toolchain that built the reference. `hazard` says why an alias would be unsafe.
pub(super) fn mismatch(pair: SymbolPair<'_, '_>, ours: WindowsToolchain, hazard: Option<String>) -> Finding {
    let finding = pair.finding(Mismatch::CxxAbi { wanted: ours });
    let triple = windows_triple(&pair.reference.unit, ours.other());
    let shim = format!("build this code for {triple}, export a C API, and call that from {ours}");
    match hazard {
        Some(hazard) => finding.needs_shim(&hazard).help(shim),
        None => finding
            .allows_alias(" if no exception crosses the call: only plain values are passed")
            .help("alias the names in an import library's .def file, or declare them `extern \"C\"` on both sides")
            .help(format!("or {shim}")),
    }
}

pub(super) fn exceptions(
    reference: &UndefinedReference<'_>,
    wanted: Exceptions,
    present: Exceptions,
    context: &LinkContext<'_, '_>,
) -> Finding {
    let (file, other) = (reference.file(), context.runtime.cxx_library.as_ref().unwrap_or(&context.consumer.file));
    let flag = format!("-f{}-exceptions", present.to_string().to_lowercase());
    super::runtime_finding(file, RuntimeMismatch::Exceptions { wanted, present, other: other.clone() })
        .needs_rebuild("neither unwinder can pass through the other's frames")
        .help(format!("rebuild {file} with a MinGW for {present} exceptions, or with Clang's {flag}"))
}

pub(super) fn unwinders(user: &Unit<'_>, needed: &str, given: &Unit<'_>) -> Finding {
    let (file, other) = (&user.file, &given.file);
    super::runtime_finding(file, RuntimeMismatch::Unwinder { needed: needed.to_owned(), other: other.clone() })
        .needs_rebuild("neither unwinder can pass through the other's frames")
        .help(format!(
            "use the runtime of the MinGW that built {file}, or rebuild it with the one that {other} is from"
        ))
}
