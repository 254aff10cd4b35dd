//! `crt-mismatch`: code that calls into a Windows runtime other than the one it is linked with.

use super::windows_triple;
use crate::binary::WindowsToolchain::{self, Mingw, Msvc};
use crate::diagnose::Finding;
use crate::diagnose::details::RuntimeMismatch;
use crate::diagnose::runtime::Crt;
use crate::diagnose::unit::{UndefinedReference, Unit};

pub(super) fn other_crt(reference: &UndefinedReference<'_>, wanted: Crt, present: Crt) -> Finding {
    let file = reference.file();
    let flag = if present == Crt::Ucrt { "-mcrtdll=ucrt" } else { "-mcrtdll=msvcrt-os" };
    super::runtime_finding(file, RuntimeMismatch::Crt { wanted, present })
        .needs_rebuild("each runtime has its own heap, locale and `FILE`")
        .help(format!(
            "rebuild {file} with a toolchain for {present} (with GCC, {flag}), or link everything with {wanted}"
        ))
}

pub(super) fn other_toolchain(
    reference: &UndefinedReference<'_>,
    wanted: WindowsToolchain,
    consumer: &Unit<'_>,
) -> Finding {
    let (file, present) = (reference.file(), wanted.other());
    let flags = match wanted {
        Msvc => "for plain C, /GS- without /RTC or /guard removes most of these calls",
        Mingw => "for plain C, -mno-stack-arg-probe -D__USE_MINGW_ANSI_STDIO=0 removes most of these calls",
    };
    super::runtime_finding(file, RuntimeMismatch::SupportRoutines { wanted, other: consumer.file.clone() })
        .needs_shim("the other runtime has no routines that do the same")
        .help(format!("make {file} a DLL with a C API, or rebuild it for {}", windows_triple(consumer, present)))
        .help(flags)
}
