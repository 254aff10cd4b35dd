//! Mach-O objects, programs and libraries.

use std::collections::HashSet;

use goblin::mach::constants::cputype;
use goblin::mach::load_command::CommandVariant as Command;
use goblin::mach::symbols::{self, Nlist};
use goblin::mach::{MachO, constants, header};

use super::target::version;
use super::{
    Binary, BinaryFormat, BinaryKind, Binding, Cpu, Directive, FileStore, NeedKind, NeededLibrary, Os, ParseResult,
    Symbol, SymbolKind, SymbolState, Target, Visibility, bytes, format_error, macho_exports,
};

pub(super) fn recognises(data: &[u8]) -> bool {
    let magics = [header::MH_MAGIC, header::MH_MAGIC_64, header::MH_CIGAM, header::MH_CIGAM_64];
    bytes::u32_le(data, 0).is_ok_and(|magic| magics.contains(&magic))
}

pub(super) fn parse<'a>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Binary<'a>> {
    let macho = MachO::parse(data, 0)?;
    let kind = match macho.header.filetype {
        header::MH_OBJECT => BinaryKind::Object,
        header::MH_EXECUTE | header::MH_DYLINKER => BinaryKind::Program,
        header::MH_DYLIB | header::MH_DYLIB_STUB | header::MH_BUNDLE | header::MH_KEXT_BUNDLE => {
            BinaryKind::SharedLibrary
        }
        other => return Err(format_error(format!("Mach-O type {other} is not an object, a program or a library"))),
    };
    let cpu = match macho.header.cputype {
        cputype::CPU_TYPE_X86 => Cpu::X86,
        cputype::CPU_TYPE_X86_64 => Cpu::X86_64,
        cputype::CPU_TYPE_ARM => Cpu::Arm(None),
        cputype::CPU_TYPE_ARM64 | cputype::CPU_TYPE_ARM64_32 => Cpu::Aarch64,
        cputype::CPU_TYPE_POWERPC | cputype::CPU_TYPE_POWERPC64 => Cpu::PowerPc,
        other => Cpu::Other(other),
    };
    let target = Target { big_endian: !macho.little_endian, ..Target::new(cpu, if macho.is_64 { 64 } else { 32 }) };
    let mut binary = Binary::new(BinaryFormat::MachO, kind, target);
    (binary.soname, binary.rpath) = (macho.name, macho.rpaths.clone());

    for section in macho.segments.iter().flatten() {
        let (section, data) = section?;
        store.charge(data.len())?;
        binary.code.extend((section.flags & constants::S_ATTR_PURE_INSTRUCTIONS != 0).then_some(data));
    }

    let trie = read_commands(store, &macho, data, &mut binary)?;
    binary.symbols = read_symbols(store, &macho, &binary.needed)?;
    // If there is an export trie, the loader binds only to the symbols in it.
    if let Some(trie) = trie {
        let mut exports = macho_exports::read(store, trie, &binary.needed)?;
        let exported: HashSet<&str> = exports.iter().map(|symbol| symbol.name).collect();
        let code = binary.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Code);
        let code: HashSet<&str> = code.map(|symbol| symbol.name).collect();
        let known: HashSet<&str> = binary.exports().map(|symbol| symbol.name).collect();
        for export in exports.iter_mut().filter(|export| export.kind == SymbolKind::Unknown) {
            if known.contains(export.name) {
                export.kind = if code.contains(export.name) { SymbolKind::Code } else { SymbolKind::Data };
            }
        }
        binary.symbols.retain(|symbol| !symbol.is_defined() || !exported.contains(symbol.name));
        for symbol in binary.symbols.iter_mut().filter(|symbol| symbol.is_defined()) {
            symbol.visibility = Visibility::Local;
        }
        binary.symbols.extend(exports);
    }
    Ok(binary)
}

/// Returns the export trie, if there is one.
fn read_commands<'a>(
    store: &'a FileStore,
    macho: &MachO<'a>,
    data: &'a [u8],
    binary: &mut Binary<'a>,
) -> ParseResult<Option<&'a [u8]>> {
    let mut trie = None;
    for command in &macho.load_commands {
        let command_bytes = bytes::slice(data, command.offset as u64, command.command.cmdsize() as u64)?;
        let text = |offset: u32| bytes::string_at(command_bytes, offset as usize).map(|text| store.text(text));
        let mut needs = |name: u32, need| text(name).map(|name| binary.needed.push(NeededLibrary::new(name, need)));
        // Before `LC_BUILD_VERSION`, only the CPU told a simulator from a device.
        let is_simulator = matches!(binary.target.cpu, Cpu::X86 | Cpu::X86_64);
        let target = &mut binary.target;
        match &command.command {
            Command::LoadDylib(load) | Command::LoadUpwardDylib(load) => needs(load.dylib.name, NeedKind::Required)?,
            Command::LoadWeakDylib(load) => needs(load.dylib.name, NeedKind::Optional)?,
            Command::LazyLoadDylib(load) => needs(load.dylib.name, NeedKind::Delayed)?,
            Command::ReexportDylib(load) => needs(load.dylib.name, NeedKind::Reexported)?,
            Command::LoadDylinker(loader) => binary.interpreter = Some(text(loader.name)?),
            // A library for both macOS and Catalyst lists macOS first.
            Command::BuildVersion(build) if target.os.is_none() => set_platform(target, build.platform, build.minos),
            Command::VersionMinMacosx(min) => set_platform(target, 1, min.version),
            Command::VersionMinIphoneos(min) => set_platform(target, if is_simulator { 7 } else { 2 }, min.version),
            Command::VersionMinTvos(min) => set_platform(target, if is_simulator { 8 } else { 3 }, min.version),
            Command::VersionMinWatchos(min) => set_platform(target, if is_simulator { 9 } else { 4 }, min.version),
            Command::DyldInfo(info) | Command::DyldInfoOnly(info) => {
                trie = Some(bytes::slice(data, info.export_off.into(), info.export_size.into())?);
            }
            Command::DyldExportsTrie(table) => {
                trie = Some(bytes::slice(data, table.dataoff.into(), table.datasize.into())?);
            }
            Command::LinkerOption(_) => {
                let option = text(12)?;
                binary
                    .directives
                    .push(option.strip_prefix("-l").map_or(Directive::Other(option), Directive::DefaultLibrary));
            }
            _ => {}
        }
    }
    Ok(trie)
}

fn set_platform(target: &mut Target, platform: u32, packed: u32) {
    let parts = [packed >> 16, (packed >> 8) & 0xff, packed & 0xff];
    target.os = Some(Os::Apple(platform));
    target.os_version = version(if parts[2] == 0 { &parts[..2] } else { &parts });
}

fn read_symbols<'a>(
    store: &FileStore,
    macho: &MachO<'a>,
    needed: &[NeededLibrary<'a>],
) -> ParseResult<Vec<Symbol<'a>>> {
    let mut section_kinds = vec![SymbolKind::Unknown];
    for section in macho.segments.iter().flatten() {
        let flags = section?.0.flags;
        section_kinds.push(match flags & constants::SECTION_TYPE {
            constants::S_THREAD_LOCAL_VARIABLES => SymbolKind::ThreadLocal,
            _ if flags & constants::S_ATTR_PURE_INSTRUCTIONS != 0 => SymbolKind::Code,
            _ => SymbolKind::Data,
        });
    }
    let names_libraries = macho.header.flags & header::MH_TWOLEVEL != 0;
    let mut symbols = Vec::new();
    for entry in macho.symbols() {
        let (name, entry) = entry?;
        store.charge(name.len())?;
        if entry.is_stab() || name.is_empty() {
            continue;
        }
        let mut symbol = convert(name, &entry);
        symbol.kind = section_kinds.get(entry.n_sect).copied().unwrap_or(SymbolKind::Unknown);
        if names_libraries && !symbol.is_defined() {
            symbol.library = needed.get(usize::from(entry.n_desc >> 8).wrapping_sub(1)).map(|library| library.name);
        }
        symbols.push(store.charge_symbol(symbol)?);
    }
    Ok(symbols)
}

fn convert<'a>(name: &'a str, entry: &Nlist) -> Symbol<'a> {
    let (state, weak_flag) = match (entry.get_type(), entry.n_value) {
        (symbols::N_UNDF, 0) | (symbols::N_PBUD, _) => (SymbolState::Undefined, symbols::N_WEAK_REF),
        (symbols::N_UNDF, _) => (SymbolState::Common, 0),
        _ => (SymbolState::Defined, symbols::N_WEAK_DEF),
    };
    let binding = if entry.n_desc & weak_flag == 0 { Binding::Strong } else { Binding::Weak };
    let visibility = match (entry.is_global(), entry.n_type & symbols::N_PEXT != 0) {
        (true, false) => Visibility::Public,
        (true, true) => Visibility::Hidden,
        (false, _) => Visibility::Local,
    };
    Symbol { binding, visibility, ..Symbol::new(name, state) }
}
