//! The CPU, float ABI and system of an ELF file, from its header, notes and ARM attributes.

use goblin::elf::{Elf, header};

use super::elf::section_data;
use super::target::version;
use super::{Cpu, FloatAbi, Os, ParseResult, Target, bytes};

const SHT_ARM_ATTRIBUTES: u32 = 0x7000_0003;
const EF_ARM_ABI_FLOAT_SOFT: u32 = 0x200;
const EF_ARM_ABI_FLOAT_HARD: u32 = 0x400;
const EF_RISCV_FLOAT_ABI: u32 = 0x6;

pub(super) fn read(elf: &Elf<'_>, data: &[u8]) -> Target {
    let cpu = match elf.header.e_machine {
        header::EM_386 => Cpu::X86,
        header::EM_X86_64 => Cpu::X86_64,
        header::EM_ARM => Cpu::Arm(None),
        header::EM_AARCH64 => Cpu::Aarch64,
        header::EM_PPC | header::EM_PPC64 => Cpu::PowerPc,
        header::EM_RISCV => Cpu::RiscV,
        header::EM_S390 => Cpu::S390,
        header::EM_MIPS => Cpu::Mips,
        header::EM_LOONGARCH => Cpu::LoongArch,
        other => Cpu::Other(other.into()),
    };
    let mut target = Target { big_endian: !elf.little_endian, ..Target::new(cpu, if elf.is_64 { 64 } else { 32 }) };
    let flags = elf.header.e_flags;
    target.float_abi = match (cpu, flags & EF_RISCV_FLOAT_ABI) {
        (Cpu::Arm(_), _) if flags & EF_ARM_ABI_FLOAT_HARD != 0 => Some(FloatAbi::Hard),
        (Cpu::Arm(_), _) if flags & EF_ARM_ABI_FLOAT_SOFT != 0 => Some(FloatAbi::Soft),
        (Cpu::RiscV, 0) => Some(FloatAbi::Soft),
        (Cpu::RiscV, 2) => Some(FloatAbi::Single),
        (Cpu::RiscV, _) => Some(FloatAbi::Hard),
        _ => None,
    };
    if cpu == Cpu::Arm(None)
        && let Some(section) = elf.section_headers.iter().find(|section| section.sh_type == SHT_ARM_ATTRIBUTES)
    {
        // Attributes only refine the header, so unreadable ones are ignored.
        let _ = section_data(section, data).and_then(|attributes| read_arm_attributes(attributes, &mut target));
    }
    read_system(elf, data, &mut target);
    target
}

fn word(data: &[u8], offset: u64, big_endian: bool) -> ParseResult<u32> {
    if big_endian { bytes::u32_be(data, offset) } else { bytes::u32_le(data, offset) }
}

fn read_system(elf: &Elf<'_>, data: &[u8], target: &mut Target) {
    target.os = match elf.header.e_ident[header::EI_OSABI] {
        header::ELFOSABI_NETBSD => Some(Os::NetBsd),
        header::ELFOSABI_FREEBSD => Some(Os::FreeBsd),
        header::ELFOSABI_OPENBSD => Some(Os::OpenBsd),
        _ => None,
    };
    for note in elf.iter_note_headers(data).into_iter().flatten().map_while(Result::ok) {
        let words: Vec<u32> = (0..4).map_while(|index| word(note.desc, index * 4, target.big_endian).ok()).collect();
        (target.os, target.os_version) = match (note.name, note.n_type, words.as_slice()) {
            ("GNU", 1, [0, kernel @ ..]) => (Some(Os::Linux), version(kernel)),
            ("Android", 1, [level, ..]) => (Some(Os::Android), version(&[*level])),
            ("FreeBSD", 1, [date, ..]) => (Some(Os::FreeBsd), version(&[date / 100_000, date / 1000 % 100])),
            ("NetBSD", 1, _) => (Some(Os::NetBsd), None),
            ("OpenBSD", 1, _) => (Some(Os::OpenBsd), None),
            _ => continue,
        };
    }
}

/// An object's header does not give its float ABI. The attributes for the whole file do.
fn read_arm_attributes(section: &[u8], target: &mut Target) -> ParseResult<()> {
    const CPU_ARCH: u64 = 6;
    const FP_NUMBER_MODEL: u64 = 23;
    const VFP_ARGS: u64 = 28;
    const COMPATIBILITY: u64 = 32;
    if bytes::slice(section, 5, 7)? != b"aeabi\0\x01" {
        return Ok(());
    }
    let length = word(section, 12, target.big_endian)?.saturating_sub(5);
    let mut rest = bytes::slice(section, 16, length.into())?;
    let (mut uses_floats, mut passing) = (false, Some(FloatAbi::Soft));
    while !rest.is_empty() {
        let tag = bytes::take_uleb(&mut rest)?;
        let is_text = matches!(tag, 4 | 5) || (tag > COMPATIBILITY && tag % 2 == 1);
        let value = if is_text { 0 } else { bytes::take_uleb(&mut rest)? };
        if is_text || tag == COMPATIBILITY {
            bytes::take_string(&mut rest)?;
        }
        match (tag, value) {
            (CPU_ARCH, 1..=2) => target.cpu = Cpu::Arm(Some(4)),
            (CPU_ARCH, 3..=5) => target.cpu = Cpu::Arm(Some(5)),
            (CPU_ARCH, 6..=9 | 11 | 12) => target.cpu = Cpu::Arm(Some(6)),
            (CPU_ARCH, 10 | 13) => target.cpu = Cpu::Arm(Some(7)),
            (CPU_ARCH, 14..) => target.cpu = Cpu::Arm(Some(8)),
            (FP_NUMBER_MODEL, 1..) => uses_floats = true,
            (VFP_ARGS, 1) => passing = Some(FloatAbi::Hard),
            (VFP_ARGS, 2..) => passing = None,
            _ => {}
        }
    }
    target.float_abi = target.float_abi.or(passing.filter(|_| uses_floats));
    Ok(())
}
