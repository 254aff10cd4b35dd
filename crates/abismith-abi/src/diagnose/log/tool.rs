//! What a log reveals about the link or load that produced it.

use abismith_platform::Arch;

use crate::binary::{BinaryFormat, Target, WindowsToolchain};
use crate::diagnose::command::Linker;
use crate::diagnose::runtime::Libc;

/// A field is `None` if the log does not show it.
pub(super) struct Tool {
    pub(super) format: Option<BinaryFormat>,
    pub(super) toolchain: Option<WindowsToolchain>,
    pub(super) target: Option<Target>,
    pub(super) libc: Option<Libc>,
    pub(super) linker: Option<Linker>,
}

impl Tool {
    pub(super) fn from_log(log: &str) -> Self {
        let has = |marks: &[&str]| marks.iter().any(|mark| log.contains(mark));
        let toolchain = if has(&["lld-link", "error LNK", "LNK2019", "LNK2001"]) {
            Some(WindowsToolchain::Msvc)
        } else {
            has(&["mingw32-ld", "mingw32/bin/ld", "ld.exe", "reference to `__imp_", "reference to `_imp__"])
                .then_some(WindowsToolchain::Mingw)
        };
        let is_apple_tool = has(&["Undefined symbols for architecture", "ld: Undefined symbols", "ld64.lld", "dyld"]);
        let is_for =
            |cpu: &&str| has(&[&format!("{cpu}-w64-mingw32"), &format!("Undefined symbols for architecture {cpu}:")]);
        // MinGW and Apple print these spellings.
        let mut cpus = Arch::ALL.into_iter().flat_map(|arch| [Some(arch.name()), arch.names().apple]).flatten();
        Self {
            format: toolchain.map(|_| BinaryFormat::Coff).or(is_apple_tool.then_some(BinaryFormat::MachO)),
            toolchain,
            linker: linker_of(log),
            target: cpus.find(is_for).map(Target::for_cpu_named),
            libc: has(&["Error relocating ", "-linux-musl"]).then_some(Libc::Musl),
        }
    }
}

/// GNU ld and lld word an undefined symbol differently.
pub(in crate::diagnose) fn linker_of(log: &str) -> Option<Linker> {
    let is_lld = log.contains("error: undefined symbol") || log.contains("lld: error");
    log.contains("undefined reference to").then_some(Linker::GnuLd).or(is_lld.then_some(Linker::Lld))
}
