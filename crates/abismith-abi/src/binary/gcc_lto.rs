//! The symbols of a slim GCC LTO object, which are kept apart from its ordinary symbol table.

use super::{Binary, Binding, Compiler, FileStore, Lto, ParseResult, Symbol, SymbolState, Visibility, bytes};

pub(super) fn is_symbol_table(section: &str) -> bool {
    section.starts_with(".gnu.lto_.symtab")
}

/// If `binary` has no machine code, replaces its symbols with those of `tables`.
pub(super) fn apply<'a>(
    store: &'a FileStore,
    binary: &mut Binary<'a>,
    tables: impl Iterator<Item = ParseResult<&'a [u8]>>,
) -> ParseResult<()> {
    if !binary.symbols.iter().any(|symbol| symbol.name.ends_with("__gnu_lto_slim")) {
        return Ok(());
    }
    (binary.lto, binary.compiler) = (Some(Lto::Gcc), Some(Compiler::Gcc));
    binary.symbols.clear();
    for table in tables {
        let mut rest = table?;
        store.charge(rest.len())?;
        // COFF pads a section with zeros.
        while rest.first().is_some_and(|&byte| byte != 0) {
            let name = store.text(bytes::take_string(&mut rest)?);
            let in_comdat = !bytes::take_string(&mut rest)?.is_empty();
            // A size and a slot follow, which nothing here needs.
            let entry @ [kind, visibility, ..] = bytes::array::<14>(rest, 0)?;
            rest = &rest[entry.len()..];
            let (state, binding) = match kind {
                0 if in_comdat => (SymbolState::Defined, Binding::Comdat),
                0 => (SymbolState::Defined, Binding::Strong),
                1 => (SymbolState::Defined, Binding::Weak),
                2 => (SymbolState::Undefined, Binding::Strong),
                3 => (SymbolState::Undefined, Binding::Weak),
                _ => (SymbolState::Common, Binding::Strong),
            };
            let visibility = if visibility >= 2 { Visibility::Hidden } else { Visibility::Public };
            binary.symbols.push(store.charge_symbol(Symbol { binding, visibility, ..Symbol::new(name, state) })?);
        }
    }
    Ok(())
}
