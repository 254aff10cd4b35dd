//! `cxx-abi-mismatch`: Itanium against Microsoft C++, and MinGW's models of exceptions.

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
    between(pair, toolchain, alias_hazards(wanted, offered).first().map(ToString::to_string))
}

/// `ours` built the wanting side. `hazard` is why an alias would not do.
pub(super) fn between(pair: SymbolPair<'_, '_>, ours: WindowsToolchain, hazard: Option<String>) -> Finding {
    let finding = pair.finding(Mismatch::CxxAbi { wanted: ours });
    let triple = windows_triple(&pair.want.unit, ours.other());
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
    want: &UndefinedReference<'_>,
    wanted: Exceptions,
    present: Exceptions,
    scene: &LinkContext<'_, '_>,
) -> Finding {
    let (file, other) = (want.file(), scene.runtime.cxx_library.as_ref().unwrap_or(&scene.consumer.file));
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
