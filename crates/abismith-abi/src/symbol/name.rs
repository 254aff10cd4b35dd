//! What a mangled C++ name says, whichever compiler mangled it.

use std::sync::Arc;

use super::limits::{Extent, MAX_LENGTH};
use super::{Signature, Type, itanium, microsoft, strip_import};

/// A compiler ABI's way to spell C++ names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mangling {
    Itanium,
    Microsoft,
}

impl Mangling {
    /// The mangling that `symbol` starts like, whether or not it parses. `None` for a C name.
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        Self::split(symbol).map(|(mangling, _)| mangling)
    }

    /// The mangling and the mangled name, without the prefixes that the object format added.
    pub(super) fn split(symbol: &str) -> Option<(Self, &str)> {
        let (symbol, _) = strip_import(symbol);
        if symbol.starts_with('?') {
            return Some((Self::Microsoft, symbol));
        }
        let unprefixed = symbol.strip_prefix(['_', '@']).filter(|rest| rest.starts_with("_Z"));
        let mangled = unprefixed.unwrap_or(symbol);
        // Mach-O puts an underscore before a C name, so `ZSTD_compress` and `ZLIB_VERSION` start with `_Z` too.
        let opens_a_name = match mangled.strip_prefix("_Z")?.as_bytes() {
            [b'S' | b'L', next, ..] => !next.is_ascii_uppercase() && *next != b'_',
            [b'D', next, ..] => *next == b'C',
            [first, ..] => first.is_ascii_digit() || first.is_ascii_lowercase() || b"NZSLTGWD".contains(first),
            [] => false,
        };
        opens_a_name.then_some((Self::Itanium, mangled))
    }
}

/// A C++ symbol. `{}` renders it the same way from either mangling, and `{:#}` adds all else that is known.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CxxName {
    pub mangling: Mangling,
    pub role: SymbolRole,
    /// The function or variable; for a vtable or type information, the class.
    pub path: Arc<Path>,
    pub signature: Option<Signature>,
    /// Only Microsoft mangles the type of a variable.
    pub data_type: Option<Type>,
    /// Only Microsoft tells a member of a class from one of a namespace.
    pub member: Option<MemberInfo>,
    pub variant: Option<Variant>,
}

impl CxxName {
    /// Reads a symbol as an object file has it: `__imp_`, a leading underscore, a stdcall suffix and an ELF version
    /// are all allowed. `None` for a C name, a malformed one, and one beyond the bounds in [`super::limits`].
    pub fn parse(symbol: &str) -> Option<Self> {
        let name = match Mangling::split(symbol).filter(|_| symbol.len() <= MAX_LENGTH)? {
            (Mangling::Itanium, mangled) => itanium::parse(mangled, symbol)?,
            (Mangling::Microsoft, mangled) => microsoft::parse(mangled)?,
        };
        Extent::of_name(&name).is_allowed().then_some(name)
    }

    pub(super) fn new(mangling: Mangling, role: SymbolRole, path: Arc<Path>) -> Self {
        Self { mangling, role, path, signature: None, data_type: None, member: None, variant: None }
    }

    /// The name that `extern "C"` would give this function or variable. `None` for what cannot have one:
    /// a known member, a template, an operator, a local. Namespaces are dropped, as `extern "C"` drops them.
    pub fn c_identifier(&self) -> Option<&str> {
        let plain = self.path.ancestry().all(|part| part.arguments.is_none() && part.identifier.as_str().is_some());
        let free = matches!(self.role, SymbolRole::Function | SymbolRole::Data) && self.takes_this() != Some(true);
        self.path.identifier.as_str().filter(|_| plain && free && self.member.is_none())
    }

    /// The class that a vtable or a piece of type information describes.
    pub fn described_class(&self) -> Option<&Path> {
        let is_class = !matches!(self.path.identifier, Identifier::Type(_));
        (self.role.describes_a_type() && is_class).then_some(&self.path)
    }

    /// Whether the function has a `this`. `None` where an Itanium name leaves it open.
    pub fn takes_this(&self) -> Option<bool> {
        let Some(signature) = &self.signature else { return Some(false) };
        if self.mangling == Mangling::Microsoft {
            return Some(self.member.is_some_and(|member| member.dispatch != Dispatch::Static));
        }
        let must_be_member = matches!(
            self.path.identifier,
            Identifier::Constructor
                | Identifier::Destructor
                | Identifier::Conversion(_)
                | Identifier::Operator("=" | "->" | "()" | "[]")
        );
        if must_be_member || signature.this != Default::default() || signature.this_reference.is_some() {
            return Some(true);
        }
        self.path.scope.is_none().then_some(false)
    }

    /// Calls `visit` on every type in the name, outer ones first.
    pub fn visit_types(&self, visit: &mut dyn FnMut(&Type)) {
        self.path.visit_types(visit);
        let signature = self.signature.iter().flat_map(Signature::types);
        signature.chain(&self.data_type).for_each(|inner| inner.visit(visit));
    }
}

/// How a symbol relates to the entity that it names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SymbolRole {
    Function,
    Data,
    Guard,
    Thunk,
    Vtable,
    TypeInfo,
    TypeInfoName,
    /// Another table of a class, which only one ABI has, such as `"VTT"`.
    ClassTable(&'static str),
    /// Anything else that a compiler makes for an entity, such as `"TLS wrapper function"`.
    Helper(&'static str),
}

impl SymbolRole {
    pub fn describes_a_type(self) -> bool {
        matches!(self, Self::Vtable | Self::TypeInfo | Self::TypeInfoName | Self::ClassTable(_))
    }
}

/// Which variant of a constructor or destructor a symbol is. Compilers emit several for one definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Variant {
    Complete,
    Base,
    Deleting,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemberInfo {
    pub access: Access,
    pub dispatch: Dispatch,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Public,
    Protected,
    Private,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Static,
    Virtual,
}

/// A qualified name, held by its last part so that the names in one symbol share their scopes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path {
    pub scope: Option<Arc<Path>>,
    pub identifier: Identifier,
    /// Template arguments, with packs expanded. `None` if this is not a template.
    pub arguments: Option<Vec<Type>>,
    pub abi_tags: Vec<Arc<str>>,
    pub(super) extent: Extent,
}

impl Path {
    pub(super) fn new(
        scope: Option<Arc<Self>>,
        identifier: Identifier,
        arguments: Option<Vec<Type>>,
        abi_tags: Vec<Arc<str>>,
    ) -> Option<Arc<Self>> {
        let extent = Extent::of_path(scope.as_deref(), &identifier, arguments.as_deref(), &abi_tags);
        extent.is_allowed().then(|| Arc::new(Self { scope, identifier, arguments, abi_tags, extent }))
    }

    pub(super) fn plain(scope: Option<Arc<Self>>, identifier: Identifier) -> Option<Arc<Self>> {
        Self::new(scope, identifier, None, Vec::new())
    }

    /// The path for a type: a class's own path, or else a path that wraps the type.
    pub(super) fn of_type(ty: Type) -> Option<Arc<Self>> {
        match ty {
            Type::Named(_, path) | Type::Dependent(path) => Some(path),
            other => Self::plain(None, Identifier::Type(other)),
        }
    }

    pub(super) fn with_arguments(&self, arguments: Vec<Type>) -> Option<Arc<Self>> {
        Self::new(self.scope.clone(), self.identifier.clone(), Some(arguments), self.abi_tags.clone())
    }

    /// This part, then each scope around it.
    pub fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |part| part.scope.as_deref())
    }

    pub(super) fn visit_types(&self, visit: &mut dyn FnMut(&Type)) {
        for part in self.ancestry() {
            match &part.identifier {
                Identifier::Conversion(inner) | Identifier::Type(inner) => inner.visit(visit),
                Identifier::Enclosing(function) => function.visit_types(visit),
                _ => {}
            }
            part.arguments.iter().flatten().for_each(|argument| argument.visit(visit));
        }
    }
}

/// One part of a qualified name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Identifier {
    Source(Arc<str>),
    Constructor,
    Destructor,
    /// What follows the word `operator`.
    Operator(&'static str),
    LiteralOperator(Arc<str>),
    Conversion(Type),
    AnonymousNamespace,
    /// With the compiler's number or hash for it.
    Lambda(Arc<str>),
    /// A description of an entity that has no name in the source.
    Unnamed(Arc<str>),
    /// The function around a local name.
    Enclosing(Arc<CxxName>),
    /// A type that is not a class, as in the type information for `int*`.
    Type(Type),
}

impl Identifier {
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Source(name) => Some(name),
            _ => None,
        }
    }
}
