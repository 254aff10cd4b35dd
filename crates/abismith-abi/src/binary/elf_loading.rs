//! What an ELF program or library asks of its loader, beyond libraries and symbols.

use std::collections::HashSet;

use goblin::elf::dynamic::{DF_STATIC_TLS, DF_SYMBOLIC, DT_SYMBOLIC};
use goblin::elf::program_header::{PF_X, PT_GNU_STACK, PT_LOAD, PT_TLS};
use goblin::elf::{Elf, header, reloc, sym};

use super::elf;

#[derive(Debug, Clone, Copy, Default)]
pub struct LoaderDemands {
    pub has_executable_stack: bool,
    /// The size of its thread-local storage, if its code finds that at a fixed offset from the thread pointer.
    pub static_tls_bytes: u64,
    /// The smallest alignment of a loaded segment, which is the largest page size that the file works with.
    pub page_size: Option<u64>,
}

pub(super) fn demands(elf: &Elf<'_>) -> LoaderDemands {
    let segments = |kind| elf.program_headers.iter().filter(move |segment| segment.p_type == kind);
    // glibc gives a file that does not say an executable stack on the CPUs that are older than the header.
    let is_executable_by_default =
        matches!(elf.header.e_machine, header::EM_386 | header::EM_X86_64 | header::EM_ARM | header::EM_S390);
    LoaderDemands {
        has_executable_stack: segments(PT_GNU_STACK)
            .next()
            .map_or(is_executable_by_default, |it| it.p_flags & PF_X != 0),
        static_tls_bytes: segments(PT_TLS).next().filter(|_| has_own_static_tls(elf)).map_or(0, |it| it.p_memsz),
        page_size: segments(PT_LOAD).map(|segment| segment.p_align).min(),
    }
}

/// The flag alone is not enough: it is also set for another library's variable, and AArch64's linkers leave it off.
fn has_own_static_tls(elf: &Elf<'_>) -> bool {
    const R_PPC_TPREL: u32 = 73;
    const R_390_TLS_TPOFF: u32 = 56;
    const R_LARCH_TLS_TPREL64: u32 = 11;
    let is_flagged = elf.dynamic.as_ref().is_some_and(|table| table.info.flags & DF_STATIC_TLS != 0);
    let fixed_offset = match elf.header.e_machine {
        header::EM_AARCH64 => reloc::R_AARCH64_TLS_TPREL,
        _ if !is_flagged => return false,
        header::EM_X86_64 => reloc::R_X86_64_TPOFF64,
        header::EM_386 => reloc::R_386_TLS_TPOFF,
        header::EM_ARM => reloc::R_ARM_TLS_TPOFF32,
        header::EM_RISCV if elf.is_64 => reloc::R_RISCV_TLS_TPREL64,
        header::EM_PPC | header::EM_PPC64 => R_PPC_TPREL,
        header::EM_S390 => R_390_TLS_TPOFF,
        header::EM_LOONGARCH => R_LARCH_TLS_TPREL64,
        _ => return true,
    };
    let is_own = |index| index == 0 || elf.dynsyms.get(index).is_some_and(|symbol| symbol.st_shndx != 0);
    elf.dynrelas.iter().chain(&elf.dynrels).any(|entry| entry.r_type == fixed_offset && is_own(entry.r_sym))
}

/// The library's own definitions that it reaches through the loader, so that an earlier library's would replace them.
pub fn interposable_symbols(data: &[u8]) -> HashSet<&str> {
    let Ok(elf) = elf::open(data) else { return HashSet::new() };
    let binds_to_itself = elf.dynamic.as_ref().is_some_and(|table| {
        table.info.flags & DF_SYMBOLIC != 0 || table.dyns.iter().any(|entry| entry.d_tag == DT_SYMBOLIC)
    });
    let relocations = elf.dynrelas.iter().chain(&elf.dynrels).chain(&elf.pltrelocs).filter(|_| !binds_to_itself);
    (relocations.filter(|entry| entry.r_sym != 0).filter_map(|entry| elf.dynsyms.get(entry.r_sym)))
        .filter(|symbol| symbol.st_shndx != 0 && symbol.st_visibility() == sym::STV_DEFAULT)
        .filter_map(|symbol| elf.dynstrtab.get_at(symbol.st_name))
        .collect()
}
