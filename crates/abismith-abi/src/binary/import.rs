//! Members of import libraries: Microsoft's short form, and MinGW's long form, which is a small object.

use std::collections::HashMap;

use object::read::coff::{ImportFile, ImportName, ImportType};

use super::coff::{self, CoffSection};
use super::{
    ArchiveMember, Binary, BinaryFormat, BinaryKind, FileStore, IMPORT_PREFIX, ParseResult, Symbol, SymbolKind,
    SymbolState, bytes,
};

pub(super) fn recognises(data: &[u8]) -> bool {
    data.strip_prefix(coff::ANONYMOUS).is_some_and(|rest| rest.starts_with(&[0, 0]))
}

pub(super) fn parse_short<'a>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Binary<'a>> {
    let import = ImportFile::parse(data)?;
    let is_code = import.import_type() == ImportType::Code;
    let mut plain = Symbol::new(store.text(import.symbol()), SymbolState::Defined);
    plain.kind = if is_code { SymbolKind::Code } else { SymbolKind::Data };
    plain.library = Some(store.text(import.dll()));
    match import.import() {
        ImportName::Ordinal(ordinal) => plain.ordinal = Some(ordinal),
        ImportName::Name(name) => plain.stands_for = Some(store.text(name)),
    }
    let mut binary = Binary::new(BinaryFormat::Coff, BinaryKind::Import, coff::target(coff::machine_at(data, 6)?));
    binary.soname = plain.library;
    binary.symbols.push(Symbol { name: store.keep(format!("{IMPORT_PREFIX}{}", plain.name)), ..plain });
    // Data has no thunk, so it is reachable only through the pointer.
    if import.import_type() != ImportType::Data {
        binary.symbols.push(plain);
    }
    Ok(binary)
}

/// Marks an object that is a piece of an import table. [`assign_dll_names`] completes it.
pub(super) fn recognise_long<'a>(store: &'a FileStore, binary: &mut Binary<'a>, sections: &[CoffSection<'a>]) {
    let section = |name: &str| sections.iter().find(|section| section.name == name).map(|section| section.data);
    let is_table =
        |section: &CoffSection<'_>| section.name.starts_with(".idata$") || section.name.starts_with(".didat$");
    if !sections.iter().any(is_table) {
        return;
    }
    let Some(export) = binary.exports().find_map(|symbol| symbol.name.strip_prefix(IMPORT_PREFIX)) else {
        binary.kind = BinaryKind::ImportTable;
        let name = section(".idata$7").and_then(|data| bytes::string_at(data, 0).ok());
        binary.soname = name.filter(|name| !name.is_empty()).map(|name| store.text(name));
        return;
    };
    let has_thunk = binary.exports().any(|symbol| symbol.name == export);
    let (ordinal, name) = match section(".idata$5") {
        Some([low, high, .., 0x80]) => (Some(u16::from_le_bytes([*low, *high])), None),
        _ => (None, section(".idata$6").and_then(|hint_and_name| bytes::string_at(hint_and_name, 2).ok())),
    };
    (binary.kind, binary.windows_toolchain) = (BinaryKind::Import, Some(super::WindowsToolchain::Mingw));
    binary.symbols.retain(|symbol| !symbol.name.starts_with("__nm_"));
    for symbol in binary.symbols.iter_mut().filter(|symbol| symbol.is_defined()) {
        symbol.kind = if has_thunk { SymbolKind::Code } else { SymbolKind::Data };
        (symbol.ordinal, symbol.stands_for) = (ordinal, name.map(|name| store.text(name)));
    }
}

/// Finds the DLL of each member. A long-form import refers to its table's head, and the head refers to a tail that has
/// the DLL's name.
pub(super) fn assign_dll_names<'a>(members: &mut [ArchiveMember<'a>]) {
    let mut library_of: HashMap<&'a str, &'a str> = HashMap::new();
    for _tails_then_heads in 0..2 {
        for ArchiveMember { binary, .. } in
            members.iter_mut().filter(|member| member.binary.kind == BinaryKind::ImportTable)
        {
            binary.soname = binary.soname.or_else(|| referenced_library(binary, &library_of));
            let Some(library) = binary.soname else { continue };
            let defined = binary.symbols.iter().filter(|symbol| symbol.is_defined());
            library_of.extend(defined.map(|symbol| (symbol.name, library)));
        }
    }
    for ArchiveMember { binary, .. } in members.iter_mut().filter(|member| member.binary.kind == BinaryKind::Import) {
        binary.soname = binary.soname.or_else(|| referenced_library(binary, &library_of));
        binary.symbols.retain(Symbol::is_defined);
        for symbol in &mut binary.symbols {
            symbol.library = binary.soname;
        }
    }
}

fn referenced_library<'a>(binary: &Binary<'a>, library_of: &HashMap<&'a str, &'a str>) -> Option<&'a str> {
    binary.imports().find_map(|symbol| library_of.get(symbol.name).copied())
}
