//! Mach-O's export trie. goblin walks it by recursion, which a trie with a loop would overflow.

use std::collections::HashSet;

use super::{Binding, FileStore, NeededLibrary, ParseResult, Symbol, SymbolKind, SymbolState, bytes, format_error};

const KIND: u64 = 3;
const THREAD_LOCAL: u64 = 1;
const WEAK: u64 = 4;
const REEXPORT: u64 = 8;

pub(super) fn read<'a>(
    store: &'a FileStore,
    trie: &'a [u8],
    needed: &[NeededLibrary<'a>],
) -> ParseResult<Vec<Symbol<'a>>> {
    let mut exports = Vec::new();
    let mut visited = HashSet::new();
    let mut pending = if trie.is_empty() { Vec::new() } else { vec![(0, Vec::new())] };
    while let Some((offset, prefix)) = pending.pop() {
        if !visited.insert(offset) {
            return Err(format_error("its export trie has a loop"));
        }
        let mut node = bytes::slice(trie, offset, (trie.len() as u64).saturating_sub(offset))?;
        let length = bytes::take_uleb(&mut node)?;
        let export = bytes::slice(node, 0, length)?;
        if !export.is_empty() {
            let name = store.keep(String::from_utf8_lossy(&prefix).into_owned());
            exports.push(store.charge_symbol(read_export(store, name, export, needed)?)?);
        }
        let [children] = bytes::array(node, length)?;
        let mut edges = &node[export.len() + 1..];
        for _ in 0..children {
            let name = [&prefix, bytes::take_string(&mut edges)?].concat();
            store.charge(size_of::<(u64, Vec<u8>)>() + name.len())?;
            pending.push((bytes::take_uleb(&mut edges)?, name));
        }
    }
    Ok(exports)
}

fn read_export<'a>(
    store: &'a FileStore,
    name: &'a str,
    mut export: &'a [u8],
    needed: &[NeededLibrary<'a>],
) -> ParseResult<Symbol<'a>> {
    let mut symbol = Symbol::new(name, SymbolState::Defined);
    let flags = bytes::take_uleb(&mut export)?;
    if flags & KIND == THREAD_LOCAL {
        symbol.kind = SymbolKind::ThreadLocal;
    }
    if flags & WEAK != 0 {
        symbol.binding = Binding::Weak;
    }
    if flags & REEXPORT != 0 {
        let ordinal = usize::try_from(bytes::take_uleb(&mut export)?)?;
        symbol.library = needed.get(ordinal.wrapping_sub(1)).map(|library| library.name);
        let original = bytes::take_string(&mut export)?;
        symbol.stands_for = Some(if original.is_empty() { name } else { store.text(original) });
    }
    Ok(symbol)
}
