//! What each section of an ELF object refers to, and how.

use std::collections::{HashMap, HashSet};

use goblin::elf::section_header::{SHF_ALLOC, SHN_ABS, SHN_LORESERVE};
use goblin::elf::{header, sym};

use super::elf;

const SHF_GNU_RETAIN: u64 = 0x20_0000;

pub struct ObjectSections<'a> {
    /// In the file's order. A section that is not loaded has no relocations here.
    pub sections: Vec<InputSection<'a>>,
    /// The section of each global symbol that the object defines.
    pub definitions: HashMap<&'a str, usize>,
    /// The symbols that it exports, and that no other library may replace.
    pub protected: Vec<&'a str>,
}

pub struct InputSection<'a> {
    pub name: &'a str,
    pub is_writable: bool,
    pub is_retained: bool,
    /// Without repeats.
    pub relocations: Vec<Relocation<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Relocation<'a> {
    pub target: RelocationTarget<'a>,
    /// Its name and kind, unless it suits every kind of output.
    pub addressing: Option<(&'static str, Addressing)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum RelocationTarget<'a> {
    Global(&'a str),
    Section(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// An address in a form that no loader can fill in.
    Absolute,
    /// A whole pointer. A loader can fill it in, if it may write to the section.
    Pointer,
    /// A distance, which is known only if the symbol is sure to be in the same output.
    Relative,
    /// A distance that a loader can fill in, if it may write to the section.
    RelativeWord,
    /// An offset in the thread-local storage of the program.
    LocalExecTls,
    /// The same, on the CPUs whose loaders can fill it in. Only GNU ld leaves it to them.
    LocalExecTlsWord,
}

/// The relocations that compilers emit only for code that is not position-independent, by ELF's number for the CPU.
#[rustfmt::skip]
const ADDRESSING: [(u16, u32, &str, Addressing); 44] = {
    use Addressing::{Absolute, LocalExecTls, LocalExecTlsWord, Pointer, Relative, RelativeWord};
    use header::{EM_386, EM_AARCH64, EM_ARM, EM_LOONGARCH, EM_MIPS, EM_PPC, EM_PPC64, EM_RISCV, EM_S390, EM_X86_64};
    [
        (EM_X86_64, 1, "R_X86_64_64", Pointer),
        (EM_X86_64, 2, "R_X86_64_PC32", Relative),
        (EM_X86_64, 10, "R_X86_64_32", Absolute),
        (EM_X86_64, 11, "R_X86_64_32S", Absolute),
        (EM_X86_64, 23, "R_X86_64_TPOFF32", LocalExecTls),
        (EM_386, 1, "R_386_32", Pointer),
        (EM_386, 2, "R_386_PC32", RelativeWord),
        (EM_386, 9, "R_386_GOTOFF", Relative),
        (EM_386, 17, "R_386_TLS_LE", LocalExecTlsWord),
        (EM_AARCH64, 257, "R_AARCH64_ABS64", Pointer),
        (EM_AARCH64, 258, "R_AARCH64_ABS32", Absolute),
        (EM_AARCH64, 264, "R_AARCH64_MOVW_UABS_G0_NC", Absolute),
        (EM_AARCH64, 274, "R_AARCH64_ADR_PREL_LO21", Relative),
        (EM_AARCH64, 275, "R_AARCH64_ADR_PREL_PG_HI21", Relative),
        (EM_AARCH64, 549, "R_AARCH64_TLSLE_ADD_TPREL_HI12", LocalExecTls),
        (EM_ARM, 2, "R_ARM_ABS32", Pointer),
        (EM_ARM, 3, "R_ARM_REL32", RelativeWord),
        (EM_ARM, 43, "R_ARM_MOVW_ABS_NC", Absolute),
        (EM_ARM, 47, "R_ARM_THM_MOVW_ABS_NC", Absolute),
        (EM_ARM, 108, "R_ARM_TLS_LE32", LocalExecTls),
        (EM_RISCV, 2, "R_RISCV_64", Pointer),
        (EM_RISCV, 23, "R_RISCV_PCREL_HI20", Relative),
        (EM_RISCV, 26, "R_RISCV_HI20", Absolute),
        (EM_RISCV, 29, "R_RISCV_TPREL_HI20", LocalExecTls),
        (EM_PPC, 1, "R_PPC_ADDR32", Pointer),
        (EM_PPC, 6, "R_PPC_ADDR16_HA", Pointer),
        (EM_PPC, 72, "R_PPC_TPREL16_HA", LocalExecTlsWord),
        (EM_PPC64, 72, "R_PPC64_TPREL16_HA", LocalExecTlsWord),
        (EM_PPC64, 38, "R_PPC64_ADDR64", Pointer),
        (EM_PPC64, 6, "R_PPC64_ADDR16_HA", Pointer),
        (EM_PPC64, 50, "R_PPC64_TOC16_HA", Relative),
        (EM_PPC64, 132, "R_PPC64_PCREL34", Relative),
        (EM_S390, 19, "R_390_PC32DBL", RelativeWord),
        (EM_S390, 22, "R_390_64", Pointer),
        (EM_S390, 51, "R_390_TLS_LE64", LocalExecTls),
        (EM_LOONGARCH, 2, "R_LARCH_64", Pointer),
        (EM_LOONGARCH, 67, "R_LARCH_ABS_HI20", Absolute),
        (EM_LOONGARCH, 71, "R_LARCH_PCALA_HI20", Relative),
        (EM_LOONGARCH, 83, "R_LARCH_TLS_LE_HI20", LocalExecTls),
        (EM_LOONGARCH, 121, "R_LARCH_TLS_LE_HI20_R", LocalExecTls),
        (EM_MIPS, 2, "R_MIPS_32", Pointer),
        (EM_MIPS, 4, "R_MIPS_26", Absolute),
        (EM_MIPS, 5, "R_MIPS_HI16", Absolute),
        (EM_MIPS, 49, "R_MIPS_TLS_TPREL_HI16", LocalExecTls),
    ]
};

/// `None` for anything but an ELF object whose symbols each name their section directly.
pub fn object_sections(data: &[u8]) -> Option<ObjectSections<'_>> {
    let elf = elf::open(data).ok().filter(|elf| elf.section_headers.len() < SHN_LORESERVE as usize)?;
    let machine = elf.header.e_machine;
    let known: Vec<_> = ADDRESSING.iter().filter(|(listed, ..)| *listed == machine).collect();
    let mut sections: Vec<_> = (elf.section_headers.iter())
        .map(|header| InputSection {
            name: elf.shdr_strtab.get_at(header.sh_name).unwrap_or_default(),
            is_writable: header.is_writable(),
            is_retained: header.sh_flags & SHF_GNU_RETAIN != 0,
            relocations: Vec::new(),
        })
        .collect();
    let global_name = |symbol: &sym::Sym| {
        let name = elf.strtab.get_at(symbol.st_name).filter(|_| symbol.st_bind() != sym::STB_LOCAL)?;
        name.split('@').next()
    };
    // A damaged file may aim many tables at one section, which must not multiply the work.
    let mut relocated = HashSet::new();
    for (table, entries) in &elf.shdr_relocs {
        let index = elf.section_headers.get(*table)?.sh_info as usize;
        if elf.section_headers.get(index)?.sh_flags & u64::from(SHF_ALLOC) == 0 || !relocated.insert(index) {
            continue;
        }
        let mut seen = HashSet::new();
        let relocations = entries.iter().filter_map(|entry| {
            let symbol = elf.syms.get(entry.r_sym).filter(|it| entry.r_sym != 0 && it.st_shndx != SHN_ABS as usize)?;
            let target =
                global_name(&symbol).map_or(RelocationTarget::Section(symbol.st_shndx), RelocationTarget::Global);
            let listed = known.iter().find(|(_, number, ..)| *number == entry.r_type);
            // On x32 an address has 32 bits.
            let is_x32_pointer = |name: &str| !elf.is_64 && name == "R_X86_64_32";
            let addressing =
                listed.map(|&&(.., name, kind)| (name, if is_x32_pointer(name) { Addressing::Pointer } else { kind }));
            Some(Relocation { target, addressing })
        });
        sections[index].relocations = relocations.filter(|relocation| seen.insert(*relocation)).collect();
    }
    let defined = elf.syms.iter().filter(|symbol| (1..sections.len()).contains(&symbol.st_shndx));
    let definitions = defined.filter_map(|symbol| Some((global_name(&symbol)?, symbol.st_shndx))).collect();
    let protected = elf.syms.iter().filter(|symbol| symbol.st_visibility() == sym::STV_PROTECTED);
    Some(ObjectSections {
        protected: protected.filter_map(|symbol| global_name(&symbol)).collect(),
        sections,
        definitions,
    })
}
