//! `libc-mismatch`: one file needs glibc and another needs musl.

use crate::binary::BinaryKind;
use crate::diagnose::Finding;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::runtime::{Libc, Runtime, musl_provides};
use crate::diagnose::unit::{SymbolInUnit, Unit};

pub(super) fn mismatch(file: &str, wanted: Libc, present: Libc, runtime: &Runtime) -> Finding {
    super::runtime_finding(file, RuntimeMismatch::Libc { wanted, present, other: runtime.c_library.clone() })
        .needs_rebuild("the two lay out their types differently")
        .help(format!("rebuild {file} with a toolchain for {present}, or use it with {wanted}"))
}

/// Reports a program or shared library that was linked to a different libc than the one that is present.
pub(in crate::diagnose) fn check_library(unit: &std::rc::Rc<Unit<'_>>, runtime: &Runtime) -> Option<Finding> {
    let (wanted, present) =
        Libc::needed_by(&unit.binary).zip(runtime.libc).filter(|(wanted, present)| wanted != present)?;
    let binary = &unit.binary;
    let glibc_imports =
        binary.imports().filter(|symbol| symbol.version.is_some_and(|it| it.name.starts_with("GLIBC_")));
    let lacking: Vec<_> = glibc_imports.filter(|symbol| !musl_provides(symbol.name)).collect();
    let needs_loader =
        binary.kind == BinaryKind::Program || binary.needed.iter().any(|it| it.name.starts_with("ld-linux"));
    let may_load = present == Libc::Musl && lacking.is_empty() && !needs_loader;
    let finding = mismatch(&unit.file, wanted, present, runtime)
        .with_evidence(lacking.into_iter().map(|symbol| SymbolInUnit::new(unit, symbol).evidence(None)));
    Some(if may_load {
        finding.warning().note("musl has every symbol that it uses, so it loads, but may misbehave")
    } else {
        finding
    })
}
