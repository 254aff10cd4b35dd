//! COFF objects, ordinary and big. goblin reads neither big objects nor every CPU's, so this uses `object`.

use object::read::coff::{CoffHeader, SectionTable, Symbol as _, SymbolTable};
use object::{LittleEndian as LE, pe};

use super::{
    Binary, BinaryFormat, BinaryKind, Binding, Compiler, Cpu, Directive, FileStore, Lto, Os, ParseResult, Symbol,
    SymbolKind, SymbolState, Target, Visibility, WindowsToolchain, bytes, directives, format_error, gcc_lto, import,
};

/// Big objects, `/GL` objects and import members all start with this. A version and a class ID tell them apart.
pub(super) const ANONYMOUS: &[u8] = &[0, 0, 0xff, 0xff];

pub(super) struct CoffSection<'a> {
    pub(super) name: &'a str,
    pub(super) data: &'a [u8],
}

/// COFF has no magic number, so it is recognised by a known machine type and the lack of an optional header.
pub(super) fn recognises(data: &[u8]) -> bool {
    let is_known = |machine| !matches!(target(machine).cpu, Cpu::Other(_) | Cpu::Any);
    data.starts_with(ANONYMOUS)
        || (machine_at(data, 0).is_ok_and(is_known) || data.starts_with(&[0, 0]) && ends_with_string_table(data))
            && data.get(16..18).is_none_or(|size| size == [0, 0])
}

/// A machine-independent object starts with zeros, but so do many other files. The string table tells them apart.
fn ends_with_string_table(data: &[u8]) -> bool {
    let word = |at| bytes::u32_le(data, at).map(u64::from);
    let (Ok(symbols), Ok(count @ 1..)) = (word(8), word(12)) else { return false };
    let strings = symbols + count * pe::IMAGE_SIZEOF_SYMBOL as u64;
    word(strings).is_ok_and(|length| strings + length == data.len() as u64)
}

pub(super) fn machine_at(data: &[u8], offset: u64) -> ParseResult<pe::Machine> {
    Ok(pe::Machine(u16::from_le_bytes(bytes::array(data, offset)?)))
}

pub(super) fn target(machine: pe::Machine) -> Target {
    let (cpu, bits) = match machine {
        pe::IMAGE_FILE_MACHINE_I386 => (Cpu::X86, 32),
        pe::IMAGE_FILE_MACHINE_AMD64 => (Cpu::X86_64, 64),
        pe::IMAGE_FILE_MACHINE_ARM | pe::IMAGE_FILE_MACHINE_ARMNT => (Cpu::Arm(Some(7)), 32),
        pe::IMAGE_FILE_MACHINE_ARM64 | pe::IMAGE_FILE_MACHINE_ARM64X => (Cpu::Aarch64, 64),
        pe::IMAGE_FILE_MACHINE_ARM64EC => (Cpu::Arm64Ec, 64),
        pe::IMAGE_FILE_MACHINE_UNKNOWN => (Cpu::Any, 64),
        other => (Cpu::Other(other.0.into()), 64),
    };
    Target { os: Some(Os::Windows), ..Target::new(cpu, bits) }
}

pub(super) fn parse<'a>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Binary<'a>> {
    if !data.starts_with(ANONYMOUS) {
        return parse_with::<pe::ImageFileHeader>(store, data);
    }
    if object::read::coff::anon_object_class_id(data)? == pe::ANON_OBJECT_HEADER_BIGOBJ_CLASS_ID {
        return parse_with::<pe::AnonObjectHeaderBigobj>(store, data);
    }
    Ok(Binary {
        compiler: Some(Compiler::Msvc),
        windows_toolchain: Some(WindowsToolchain::Msvc),
        lto: Some(Lto::Msvc),
        not_inspected: Some("it was compiled with /GL, whose format only Microsoft's linker reads"),
        ..Binary::new(BinaryFormat::Coff, BinaryKind::Object, target(machine_at(data, 6)?))
    })
}

fn parse_with<'a, Header: CoffHeader>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Binary<'a>> {
    let mut offset = 0;
    let header = Header::parse(data, &mut offset)?;
    let (section_table, symbol_table) = (header.sections(data, offset)?, header.symbols(data)?);
    let mut binary = Binary::new(BinaryFormat::Coff, BinaryKind::Object, target(header.machine()));
    binary.symbols = read_symbols(store, &symbol_table, &section_table)?;

    let mut sections = Vec::new();
    for section in section_table.iter() {
        let name = store.text(section.name(symbol_table.strings())?);
        let data = section.coff_data(data).map_err(|()| format_error(format!("section {name} lies past its end")))?;
        store.charge(name.len() + data.len())?;
        if name == ".drectve" {
            store.charge(data.len() * size_of::<Directive<'_>>() / 2)?;
            binary.directives.extend(directives::parse(store, store.text(data)));
        }
        if name == ".rdata$zzz" {
            binary.compiler_banner = bytes::string_at(data, 0).ok().map(|banner| store.text(banner));
        }
        if section.characteristics.get(LE).0 & pe::IMAGE_SCN_CNT_CODE.0 != 0 {
            binary.code.push(data);
        }
        sections.push(CoffSection { name, data });
    }
    identify_toolchain(&mut binary, &sections);
    binary.has_dwarf_unwind_tables = sections.iter().any(|section| section.name.starts_with(".eh_frame"));
    binary.symbols.retain(|symbol| !is_compiler_generated(symbol.name));
    import::recognise_long(store, &mut binary, &sections);
    let tables = sections.iter().filter(|section| gcc_lto::is_symbol_table(section.name));
    gcc_lto::apply(store, &mut binary, tables.map(|section| Ok(section.data)))?;
    Ok(binary)
}

/// Names that compilers make up, and that no source can refer to.
pub(super) fn is_compiler_generated(name: &str) -> bool {
    // A source may start a name with `$` too.
    let is_label = name
        .strip_prefix('$')
        .is_some_and(|rest| rest.contains('$') || ["LN", "LL", "SG"].iter().any(|start| rest.starts_with(start)));
    name.starts_with('.') || is_label || matches!(name, "@feat.00" | "@comp.id" | "@vol.md")
}

pub(super) fn read_symbols<'a, Header: CoffHeader>(
    store: &'a FileStore,
    table: &SymbolTable<'a, &'a [u8], Header>,
    sections: &SectionTable<'a>,
) -> ParseResult<Vec<Symbol<'a>>> {
    let mut symbols = Vec::new();
    let mut unique_comdats = std::collections::HashSet::new();
    for (index, entry) in table.iter() {
        let class = entry.storage_class();
        if entry.has_aux_section() {
            if table.aux_section(index)?.selection == pe::IMAGE_COMDAT_SELECT_NODUPLICATES {
                unique_comdats.insert(entry.section());
            }
            continue;
        }
        let is_weak = entry.has_aux_weak_external();
        if !is_weak && class != pe::IMAGE_SYM_CLASS_EXTERNAL && class != pe::IMAGE_SYM_CLASS_STATIC {
            continue;
        }
        let mut symbol = Symbol::new(store.text(entry.name(table.strings())?), SymbolState::Defined);
        if class == pe::IMAGE_SYM_CLASS_STATIC {
            symbol.visibility = Visibility::Local;
        }
        // A weak external takes its meaning from its default: a definition, an absolute zero, or another name.
        let entry = if is_weak { table.symbol(table.aux_weak_external(index)?.default_symbol())? } else { entry };
        if let Some(section) = entry.section() {
            let flags = sections.section(section)?.characteristics.get(LE).0;
            let is_code = flags & pe::IMAGE_SCN_MEM_EXECUTE.0 != 0;
            symbol.kind = if is_code { SymbolKind::Code } else { SymbolKind::Data };
            if flags & pe::IMAGE_SCN_LNK_COMDAT.0 != 0 && !unique_comdats.contains(&Some(section)) {
                symbol.binding = Binding::Comdat;
            }
        } else if entry.section_number() == pe::IMAGE_SYM_ABSOLUTE {
            // Linkers accept an absolute symbol twice if its value is the same.
            symbol.binding = Binding::Comdat;
            symbol.state = if is_weak { SymbolState::Undefined } else { SymbolState::Defined };
        } else if is_weak {
            symbol.stands_for = Some(store.text(entry.name(table.strings())?));
        } else if entry.value() != 0 {
            (symbol.state, symbol.kind) = (SymbolState::Common, SymbolKind::Data);
        } else {
            symbol.state = SymbolState::Undefined;
            if entry.derived_type() == pe::IMAGE_SYM_DTYPE_FUNCTION {
                symbol.kind = SymbolKind::Code;
            }
        }
        if is_weak {
            symbol.binding = Binding::Weak;
        }
        symbols.push(store.charge_symbol(symbol)?);
    }
    Ok(symbols)
}

/// No field names the toolchain, but each toolchain leaves traces. The most reliable ones are checked first.
fn identify_toolchain(binary: &mut Binary<'_>, sections: &[CoffSection<'_>]) {
    let has_section = |name: &str| sections.iter().any(|section| section.name == name);
    let has_symbol = |test: &dyn Fn(&str) -> bool| binary.symbols.iter().any(|symbol| test(symbol.name));
    let undecorated_starts_with = |name: &str, start: &str| {
        name.trim_start_matches(super::IMPORT_PREFIX).trim_start_matches('_').starts_with(start)
    };
    let is_itanium = |name: &str| name.starts_with('_') && name.contains("_Z") && undecorated_starts_with(name, "Z");
    let is_mingw_helper = |name: &str| name.starts_with(".refptr.") || name.ends_with("__main");

    let compiler = if has_section(".rdata$zzz") {
        Some(Compiler::Gcc)
    } else if has_section(".llvm_addrsig") {
        Some(Compiler::Clang)
    } else {
        has_symbol(&|name| name == "@comp.id").then_some(Compiler::Msvc)
    };
    let toolchain = match compiler {
        Some(Compiler::Gcc) => Some(WindowsToolchain::Mingw),
        Some(Compiler::Msvc) => Some(WindowsToolchain::Msvc),
        _ if has_symbol(&|name| undecorated_starts_with(name, "?")) => Some(WindowsToolchain::Msvc),
        _ if has_symbol(&is_itanium) || has_symbol(&is_mingw_helper) => Some(WindowsToolchain::Mingw),
        // MinGW's compilers make `main` call `__main`.
        Some(Compiler::Clang) if has_symbol(&|name| matches!(name, "main" | "_main")) => Some(WindowsToolchain::Msvc),
        _ if has_section(".debug$S") => Some(WindowsToolchain::Msvc),
        _ if binary.directives.iter().any(|directive| matches!(directive, Directive::DefaultLibrary(_))) => {
            Some(WindowsToolchain::Msvc)
        }
        _ => None,
    };
    (binary.compiler, binary.windows_toolchain) = (compiler, toolchain);
}
