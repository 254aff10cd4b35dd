//! Lets a DLL stand in for its import library.

use std::rc::Rc;

use super::unit::Unit;
use crate::binary::{Binary, BinaryFormat, BinaryKind, FileStore, IMPORT_PREFIX, Symbol, SymbolKind};

/// Replaces a DLL by its import library, for a link of `consumer`. Any other unit is returned unchanged.
pub(super) fn as_linked<'a>(store: &'a FileStore, consumer: &Unit<'a>, unit: &Rc<Unit<'a>>) -> Rc<Unit<'a>> {
    let is_dll = unit.binary.format == BinaryFormat::Coff && unit.binary.is_linked();
    if is_dll { as_import_library(store, consumer, unit) } else { Rc::clone(unit) }
}

/// Builds the import library that this DLL would have. A DLL's exports lack the leading underscore of object files.
fn as_import_library<'a>(store: &'a FileStore, consumer: &Unit<'a>, dll: &Unit<'a>) -> Rc<Unit<'a>> {
    let mut binary = Binary { kind: BinaryKind::Import, symbols: Vec::new(), needed: Vec::new(), ..dll.binary.clone() };
    let referenced: Vec<&str> = consumer.binary.imports().map(|symbol| symbol.name).collect();
    for symbol in dll.binary.symbols.iter().filter(|symbol| symbol.is_defined()) {
        let is_decorated = symbol.name.starts_with(['?', '@']) || symbol.name.contains("@@");
        let mut names = vec![symbol.name];
        if binary.prefixes_underscore() && !is_decorated {
            // Microsoft exports stdcall functions with the underscore, and system DLLs without the suffix.
            names.retain(|name| name.starts_with('_') && name.contains('@'));
            names.push(store.keep(format!("_{}", symbol.name)));
            let stdcall = referenced.iter().map(|name| name.trim_start_matches(IMPORT_PREFIX));
            names.extend(stdcall.filter(|name| name.contains('@') && consumer.c_name(name).identifier == symbol.name));
        }
        for name in names {
            binary.symbols.push(Symbol { name: store.keep(format!("{IMPORT_PREFIX}{name}")), ..*symbol });
            binary.symbols.extend((symbol.kind != SymbolKind::Data).then_some(Symbol { name, ..*symbol }));
        }
    }
    Unit::new(dll.path.clone(), None, binary)
}
