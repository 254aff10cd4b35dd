//! One entry of a symbol, import or export table.

/// What `dllimport` puts before a name: the symbol is then a pointer that the loader fills in.
pub const IMPORT_PREFIX: &str = "__imp_";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// The name as the file spells it, without any version. An import or export that has only an ordinal is `#7`.
    pub name: &'a str,
    pub state: SymbolState,
    pub binding: Binding,
    pub visibility: Visibility,
    pub kind: SymbolKind,
    pub version: Option<SymbolVersion<'a>>,
    /// The library that an import comes from, or that a forwarded export leads to, where the file says.
    pub library: Option<&'a str>,
    /// Set for a DLL's export, and for an import by ordinal.
    pub ordinal: Option<u16>,
    /// Set for a variable in an ELF file. A program that uses the variable reserves that many bytes.
    pub size: Option<u32>,
    /// The name that this one stands for: a forwarder's or an alias's target, or the export behind an import member.
    pub stands_for: Option<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolState {
    Undefined,
    Defined,
    /// A tentative definition, which merges with any other.
    Common,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Strong,
    /// A reference that may stay unresolved, or a definition that a strong one overrides.
    Weak,
    /// One of several equal definitions, of which the linker keeps one.
    Comdat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Public,
    /// Shared among the objects of one link, and not exported from its output.
    Hidden,
    Local,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Code,
    Data,
    ThreadLocal,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SymbolVersion<'a> {
    pub name: &'a str,
    /// Whether a new link binds to this definition: `@@` and not `@`.
    pub is_default: bool,
}

impl<'a> Symbol<'a> {
    /// A strong, public symbol about which nothing else is known.
    pub fn new(name: &'a str, state: SymbolState) -> Self {
        Self {
            name,
            state,
            binding: Binding::Strong,
            visibility: Visibility::Public,
            kind: SymbolKind::Unknown,
            version: None,
            library: None,
            ordinal: None,
            size: None,
            stands_for: None,
        }
    }

    /// Such as `memcpy@GLIBC_2.14`.
    pub fn versioned_name(&self) -> String {
        self.version.map_or_else(|| self.name.to_owned(), |version| format!("{}@{}", self.name, version.name))
    }

    pub fn is_defined(&self) -> bool {
        self.state != SymbolState::Undefined
    }

    pub fn is_ordinal_only(&self) -> bool {
        self.ordinal.is_some() && self.name.starts_with('#')
    }
}
