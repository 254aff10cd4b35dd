//! `crt-mismatch`: code that calls into a Windows runtime other than the one it is linked with.

use super::{toolchain_name, windows_triple};
use crate::binary::WindowsToolchain::{self, Mingw, Msvc};
use crate::diagnose::runtime::Crt;
use crate::diagnose::unit::{Unit, Want};
use crate::diagnose::{Code, Finding};

pub(super) fn other_crt(want: &Want<'_>, wanted: Crt, present: Crt) -> Finding {
    let file = want.file();
    let flag = if present == Crt::Ucrt { "-mcrtdll=ucrt" } else { "-mcrtdll=msvcrt-os" };
    Finding::error(Code::CrtMismatch, file, format!("{file} was compiled for {wanted}, but is linked with {present}"))
        .needs_rebuild("each runtime has its own heap, locale and `FILE`")
        .help(format!(
            "rebuild {file} with a toolchain for {present} (with GCC, {flag}), or link everything with {wanted}"
        ))
}

pub(super) fn other_toolchain(want: &Want<'_>, wanted: WindowsToolchain, consumer: &Unit<'_>) -> Finding {
    let (file, present) = (want.file(), if wanted == Mingw { Msvc } else { Mingw });
    let (theirs, ours) = (toolchain_name(wanted), toolchain_name(present));
    let flags = match wanted {
        Msvc => "for plain C, /GS- without /RTC or /guard removes most of these calls",
        Mingw => "for plain C, -mno-stack-arg-probe -D__USE_MINGW_ANSI_STDIO=0 removes most of these calls",
    };
    let message =
        format!("{file} calls {theirs}'s support routines, but {} is linked with {ours}'s runtime", consumer.file);
    Finding::error(Code::CrtMismatch, file, message)
        .needs_shim("the other runtime has no routines that do the same")
        .help(format!("make {file} a DLL with a C API, or rebuild it for {}", windows_triple(consumer, present)))
        .help(flags)
}
