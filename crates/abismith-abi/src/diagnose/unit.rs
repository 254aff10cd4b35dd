//! A binary together with the names that findings use for it, and the symbols in such a binary.

use std::cell::OnceCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::rc::Rc;

use super::Evidence;
use crate::binary::{Binary, BinaryKind, Symbol};
use crate::symbol::{CName, CxxName, Mangling, Prefixing, readable};

/// An object, an archive member, a program or a shared library.
pub(super) struct Unit<'a> {
    pub(super) path: PathBuf,
    /// The path, for messages.
    pub(super) file: String,
    pub(super) member: Option<&'a str>,
    pub(super) binary: Binary<'a>,
    /// The hash of each export's name, with the export's position in the symbol list, sorted.
    exports: OnceCell<Vec<(u64, usize)>>,
}

impl<'a> Unit<'a> {
    pub(super) fn new(path: PathBuf, member: Option<&'a str>, binary: Binary<'a>) -> Rc<Self> {
        Rc::new(Self { file: path.display().to_string(), path, member, binary, exports: OnceCell::new() })
    }

    /// The file, with the archive member if the member's name is informative.
    pub(super) fn label(&self) -> String {
        match self.member {
            Some(member) if self.binary.kind != BinaryKind::Import => format!("{}({member})", self.file),
            _ => self.file.clone(),
        }
    }

    pub(super) fn file_name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// Every version of an export. A DLL's exports are also known by ordinal, as `#7`.
    pub(super) fn exports_named(&self, name: &str) -> Vec<&Symbol<'a>> {
        if let Some(Ok(ordinal)) = name.strip_prefix('#').map(str::parse) {
            return self.binary.exports().filter(|symbol| symbol.ordinal == Some(ordinal)).collect();
        }
        let hash = |name: &str| BuildHasherDefault::<DefaultHasher>::default().hash_one(name);
        let index = self.exports.get_or_init(|| {
            let exports = self.binary.symbols.iter().enumerate().filter(|(_, symbol)| self.binary.is_export(symbol));
            let mut index: Vec<_> = exports.map(|(position, symbol)| (hash(symbol.name), position)).collect();
            index.sort_unstable();
            index
        });
        let wanted = hash(name);
        let alike =
            index[index.partition_point(|(hash, _)| *hash < wanted)..].iter().take_while(|(hash, _)| *hash == wanted);
        alike.map(|&(_, position)| &self.binary.symbols[position]).filter(|symbol| symbol.name == name).collect()
    }

    pub(super) fn c_name<'n>(&self, symbol: &'n str) -> CName<'n> {
        CName::parse(symbol, if self.binary.prefixes_underscore() { Prefixing::Underscore } else { Prefixing::None })
    }

    /// The C identifiers of this unit's imports.
    pub(super) fn imported_identifiers(&self) -> impl Iterator<Item = &'a str> {
        self.binary.imports().map(|symbol| self.c_name(symbol.name).identifier)
    }
}

/// A reference or a definition, with the unit that has it.
#[derive(Clone)]
pub(super) struct SymbolInUnit<'a> {
    pub(super) unit: Rc<Unit<'a>>,
    pub(super) symbol: Symbol<'a>,
}

impl<'a> SymbolInUnit<'a> {
    pub(super) fn new(unit: &Rc<Unit<'a>>, symbol: &Symbol<'a>) -> Self {
        Self { unit: Rc::clone(unit), symbol: *symbol }
    }

    pub(super) fn file(&self) -> &str {
        &self.unit.file
    }

    pub(super) fn c_name(&self) -> CName<'a> {
        self.unit.c_name(self.symbol.name)
    }

    pub(super) fn is_mangled(&self) -> bool {
        Mangling::from_symbol(self.symbol.name).is_some()
    }

    /// Evidence with this symbol as the wanted one, and `definition` as the offered one.
    pub(super) fn evidence(&self, definition: Option<&SymbolInUnit<'_>>) -> Evidence {
        Evidence {
            wanted: self.symbol.versioned_name(),
            wanted_by: self.unit.label(),
            name: if self.is_mangled() { readable(self.symbol.name) } else { self.c_name().identifier.to_owned() },
            offered: definition.map(|definition| definition.symbol.versioned_name()),
            offered_by: definition.map(|definition| definition.unit.label()),
            difference: None,
        }
    }
}

/// A reference that nothing satisfies.
pub(super) struct UndefinedReference<'a> {
    pub(super) site: SymbolInUnit<'a>,
    pub(super) name: Option<CxxName>,
}

impl<'a> UndefinedReference<'a> {
    pub(super) fn new(site: SymbolInUnit<'a>) -> Self {
        Self { name: CxxName::parse(site.symbol.name), site }
    }

    /// Unlike a [`SymbolInUnit`], this may be C++ that came as demangled text.
    pub(super) fn is_mangled(&self) -> bool {
        self.name.is_some() || self.site.is_mangled()
    }

    /// The outermost namespace or class of a C++ name.
    pub(super) fn outermost_scope(&self) -> Option<&str> {
        self.name.as_ref()?.path.ancestry().last()?.identifier.as_str()
    }
}

impl<'a> std::ops::Deref for UndefinedReference<'a> {
    type Target = SymbolInUnit<'a>;

    fn deref(&self) -> &SymbolInUnit<'a> {
        &self.site
    }
}
