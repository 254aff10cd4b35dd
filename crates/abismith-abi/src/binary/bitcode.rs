//! LLVM bitcode objects, through the symbol table that LLVM adds to them for linkers.

use super::{
    Binary, BinaryFormat, BinaryKind, Binding, Compiler, Cpu, FileStore, Lto, Os, ParseResult, Symbol, SymbolKind,
    SymbolState, Target, Visibility, WindowsToolchain, bytes, directives, format_error,
};

const MAGIC: &[u8] = b"BC\xc0\xde";
const APPLE_WRAPPER: &[u8] = b"\xde\xc0\x17\x0b";
const STRING_TABLE_BLOCK: u32 = 23;
const SYMBOL_TABLE_BLOCK: u32 = 25;

/// Offsets in the symbol table's header.
const SYMBOLS: u64 = 28;
const TRIPLE: u64 = 44;
const LINKER_OPTIONS: u64 = 60;
const SYMBOL_SIZE: usize = 24;

mod flag {
    pub(super) const HIDDEN: u32 = 1;
    pub(super) const UNDEFINED: u32 = 1 << 3;
    pub(super) const WEAK: u32 = 1 << 4;
    pub(super) const COMMON: u32 = 1 << 5;
    pub(super) const THREAD_LOCAL: u32 = 1 << 8;
    pub(super) const GLOBAL: u32 = 1 << 10;
    pub(super) const INTRINSIC: u32 = 1 << 11;
    pub(super) const EXECUTABLE: u32 = 1 << 12;
}

pub fn recognises(data: &[u8]) -> bool {
    data.starts_with(MAGIC) || data.starts_with(APPLE_WRAPPER)
}

/// The bitcode without the header that Apple's targets put before it.
pub fn without_wrapper(data: &[u8]) -> ParseResult<&[u8]> {
    if !data.starts_with(APPLE_WRAPPER) {
        return Ok(data);
    }
    bytes::slice(data, bytes::u32_le(data, 8)?.into(), bytes::u32_le(data, 12)?.into())
}

pub(super) fn parse<'a>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Binary<'a>> {
    let data = without_wrapper(data)?;
    let mut binary = Binary::new(BinaryFormat::Elf, BinaryKind::Object, Target::new(Cpu::Any, 64));
    (binary.lto, binary.compiler) = (Some(Lto::Llvm), Some(Compiler::Clang));
    let table = blob(data, SYMBOL_TABLE_BLOCK)?.filter(|table| matches!(bytes::u32_le(table, 0), Ok(2..=4)));
    let Some((table, strings)) = table.zip(blob(data, STRING_TABLE_BLOCK)?) else {
        binary.not_inspected = Some("it is LLVM bitcode with no symbol table of a known version");
        return Ok(binary);
    };
    let string = |from: &[u8], at: u64| -> ParseResult<&'a str> {
        Ok(store.text(bytes::slice(strings, bytes::u32_le(from, at)?.into(), bytes::u32_le(from, at + 4)?.into())?))
    };
    read_triple(string(table, TRIPLE)?, &mut binary);
    binary.directives = directives::parse(store, string(table, LINKER_OPTIONS)?);

    let length = u64::from(bytes::u32_le(table, SYMBOLS + 4)?) * SYMBOL_SIZE as u64;
    for entry in bytes::slice(table, bytes::u32_le(table, SYMBOLS)?.into(), length)?.chunks_exact(SYMBOL_SIZE) {
        let flags = bytes::u32_le(entry, 20)?;
        if flags & flag::INTRINSIC == 0 {
            let symbol = convert(string(entry, 0)?, flags, bytes::u32_le(entry, 16)? != u32::MAX);
            binary.symbols.push(store.charge_symbol(symbol)?);
        }
    }
    Ok(binary)
}

fn convert(name: &str, flags: u32, in_comdat: bool) -> Symbol<'_> {
    let has = |flag: u32| flags & flag != 0;
    let mut symbol =
        Symbol::new(name, if has(flag::UNDEFINED) { SymbolState::Undefined } else { SymbolState::Defined });
    if has(flag::COMMON) {
        symbol.state = SymbolState::Common;
    }
    if has(flag::WEAK) {
        symbol.binding = Binding::Weak;
    } else if in_comdat {
        symbol.binding = Binding::Comdat;
    }
    if !has(flag::GLOBAL) {
        symbol.visibility = Visibility::Local;
    } else if has(flag::HIDDEN) {
        symbol.visibility = Visibility::Hidden;
    }
    symbol.kind = match (has(flag::EXECUTABLE), has(flag::THREAD_LOCAL)) {
        (true, _) => SymbolKind::Code,
        (_, true) => SymbolKind::ThreadLocal,
        _ => SymbolKind::Data,
    };
    symbol
}

fn read_triple(triple: &str, binary: &mut Binary<'_>) {
    binary.target = Target::for_cpu_named(triple.split('-').next().unwrap_or_default());
    if triple.contains("-windows") {
        (binary.format, binary.target.os) = (BinaryFormat::Coff, Some(Os::Windows));
        let is_msvc = triple.contains("-msvc");
        binary.windows_toolchain = Some(if is_msvc { WindowsToolchain::Msvc } else { WindowsToolchain::Mingw });
    } else if triple.contains("-apple-") {
        binary.format = BinaryFormat::MachO;
    }
}

/// The contents of a top-level block that holds a single blob.
fn blob(data: &[u8], wanted_block: u32) -> ParseResult<Option<&[u8]>> {
    const ENTER_BLOCK: u32 = 1;
    let mut offset = MAGIC.len() as u64;
    while let Ok(opening) = bytes::u32_le(data, offset)
        && opening & 3 == ENTER_BLOCK
    {
        let block = bytes::slice(data, offset + 8, u64::from(bytes::u32_le(data, offset + 4)?) * 4)?;
        if (opening >> 2) & 0xff == wanted_block {
            return only_blob(block).map(Some);
        }
        offset += 8 + block.len() as u64;
    }
    Ok(None)
}

/// The block has 24 bits of abbreviation, then the length as a 6-bit VBR, then the bytes from the next word on.
fn only_blob(block: &[u8]) -> ParseResult<&[u8]> {
    let bits = u64::from_le_bytes(bytes::array(block, 0)?) >> 24;
    let mut length = 0;
    for group in 0..6 {
        let chunk = bits >> (6 * group);
        length |= (chunk & 0x1f) << (5 * group);
        if chunk & 0x20 == 0 {
            return bytes::slice(block, if group == 0 { 4 } else { 8 }, length);
        }
    }
    Err(format_error("a bitcode table is too long"))
}
