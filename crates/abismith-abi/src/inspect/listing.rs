//! A file's symbols, one by one.

use rayon::prelude::*;
use serde::Serialize;

use crate::binary::{Binding, Contents, Symbol, SymbolKind};
use crate::symbol::demangle;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ListedRole {
    Export,
    Import,
    /// Defined, but no other file can use it.
    Local,
}

#[derive(Serialize)]
pub struct ListedSymbol {
    pub role: ListedRole,
    pub kind: &'static str,
    pub weak: bool,
    /// As the file spells it.
    pub symbol: String,
    /// Demangled, or as it is if it does not parse.
    pub name: String,
    pub version: Option<String>,
    /// Whether a new link binds to this version.
    pub default_version: bool,
    pub library: Option<String>,
    pub ordinal: Option<u16>,
    pub member: Option<String>,
}

/// Enough to keep every core busy, and few enough that a caller who prints each batch needs little memory.
const BATCH: usize = 8192;

/// The symbols whose mangled or demangled name contains `filter`, in batches that are never empty.
pub fn symbols(contents: &Contents<'_>, roles: &[ListedRole], filter: &str) -> impl Iterator<Item = Vec<ListedSymbol>> {
    let mut all = Vec::new();
    for (member, binary) in contents.binaries() {
        // Every member of an import library is named after the DLL.
        let member = member.filter(|_| binary.soname.is_none());
        for &role in roles {
            let symbols: Box<dyn Iterator<Item = &Symbol<'_>>> = match role {
                ListedRole::Export => Box::new(binary.exports()),
                ListedRole::Import => Box::new(binary.imports()),
                ListedRole::Local => Box::new(binary.unexported()),
            };
            all.extend(symbols.map(|symbol| (symbol, role, member)));
        }
    }
    let starts = (0..all.len()).step_by(BATCH);
    let batch = move |start: usize| {
        let symbols = all[start..all.len().min(start + BATCH)].par_iter().with_min_len(256);
        let described = symbols.map(|&(symbol, role, member)| describe(symbol, role, member));
        described.filter(|listed| listed.symbol.contains(filter) || listed.name.contains(filter)).collect::<Vec<_>>()
    };
    starts.map(batch).filter(|batch| !batch.is_empty())
}

fn describe(symbol: &Symbol<'_>, role: ListedRole, member: Option<&str>) -> ListedSymbol {
    ListedSymbol {
        role,
        kind: match symbol.kind {
            SymbolKind::Code => "code",
            SymbolKind::Data => "data",
            SymbolKind::ThreadLocal => "tls",
            SymbolKind::Unknown => "-",
        },
        weak: symbol.binding == Binding::Weak,
        symbol: symbol.name.to_owned(),
        name: demangle(symbol.name),
        version: symbol.version.map(|version| version.name.to_owned()),
        default_version: symbol.is_defined() && symbol.version.is_some_and(|version| version.is_default),
        library: symbol.library.map(str::to_owned),
        ordinal: symbol.ordinal,
        member: member.map(str::to_owned),
    }
}
