//! What one file asks of its loader that some systems refuse: `executable-stack`, `static-tls` and `page-alignment`.

use crate::binary::{Binary, BinaryFormat, BinaryKind, Cpu, Os};
use crate::diagnose::Finding;
use crate::diagnose::details::{Details, Hazard};
use crate::diagnose::runtime::Libc;

/// glibc keeps 1,664 bytes for all the libraries that are loaded late. A few words, as libGL has, always fit.
const HARMLESS_STATIC_TLS_BYTES: u64 = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadTime {
    AtStart,
    /// It may be opened with `dlopen`.
    Late,
}

/// All are warnings, as they depend on the system and on how the file is loaded.
pub fn of_file(file: &str, binary: &Binary<'_>, time: LoadTime) -> Vec<Finding> {
    let (demands, target) = (binary.loader_demands, &binary.target);
    if binary.format != BinaryFormat::Elf || !matches!(target.os, None | Some(Os::Linux | Os::Android)) {
        return Vec::new();
    }
    let is_late = time == LoadTime::Late && binary.kind == BinaryKind::SharedLibrary && target.os != Some(Os::Android);
    let is_musl = Libc::needed_by(binary) == Some(Libc::Musl);
    let largest_page = match target.cpu {
        Cpu::Aarch64 if target.os == Some(Os::Android) => 16 << 10,
        Cpu::Aarch64 => 64 << 10,
        Cpu::PowerPc if target.bits == 64 => 64 << 10,
        Cpu::LoongArch => 16 << 10,
        _ => 0,
    };
    let tls_limit = if is_musl { 0 } else { HARMLESS_STATIC_TLS_BYTES };
    let found = [
        (is_late && !is_musl && demands.has_executable_stack).then(|| executable_stack(file)),
        (is_late && demands.static_tls_bytes > tls_limit).then(|| static_tls(file, Some(demands.static_tls_bytes))),
        demands
            .page_size
            .filter(|size| *size < largest_page)
            .map(|size| page_alignment(file, Some(size), largest_page)),
    ];
    found.into_iter().flatten().map(Finding::warning).collect()
}

fn hazard(file: &str, hazard: Hazard) -> Finding {
    Finding::new(file, Details::Hazard(hazard)).with_fix(crate::diagnose::Fix::Rebuild)
}

pub(in crate::diagnose) fn executable_stack(file: &str) -> Finding {
    hazard(file, Hazard::ExecutableStack)
        .note("from version 2.41 on, glibc refuses to dlopen such a library")
        .help("link it with -Wl,-z,noexecstack; the usual cause is an assembly file with no .note.GNU-stack section")
        .help(
            "if it has nested functions of GNU C or Fortran, it really needs one: compile with -ftrampoline-impl=heap",
        )
}

pub(in crate::diagnose) fn static_tls(file: &str, bytes: Option<u64>) -> Finding {
    hazard(file, Hazard::StaticTls { bytes })
        .note("all the libraries that dlopen loads share about 1,600 bytes of that with glibc, and none with musl")
        .help("compile it with -ftls-model=global-dynamic, and with no `initial-exec` attribute")
        .help("or load it when the program starts, by linking to it or with LD_PRELOAD")
}

pub(in crate::diagnose) fn page_alignment(file: &str, bytes: Option<u64>, largest_page: u64) -> Finding {
    hazard(file, Hazard::PageAlignment { bytes })
        .note(format!("systems with this CPU have pages of up to {} KiB", largest_page >> 10))
        .help(format!("link it with -Wl,-z,max-page-size={largest_page}"))
}
