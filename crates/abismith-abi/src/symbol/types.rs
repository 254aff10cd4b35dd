//! The types and template arguments inside a C++ name.

use std::sync::Arc;

use super::{CxxName, Path};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    Builtin(BuiltinType),
    /// A class, union or enumeration. Only Microsoft says which.
    Named(Option<Keyword>, Arc<Path>),
    Qualified(Qualifiers, Arc<Type>),
    Pointer(Arc<Type>),
    Reference(Reference, Arc<Type>),
    Array(Option<u64>, Arc<Type>),
    Function(Arc<Signature>),
    MemberPointer(Arc<Path>, Arc<Type>),
    /// A vector, a complex number or a vendor's qualifier, as the words that follow the inner type.
    Extended(Arc<str>, Arc<Type>),
    /// An integer as a template argument. Its type is left out, as Microsoft leaves it out.
    Value(i128),
    /// A function or variable as a template argument.
    Entity(Arc<CxxName>),
    /// A name such as `T::value_type`, which Itanium mangles as written and Microsoft as the type that it resolves to.
    Dependent(Arc<Path>),
    /// An expression, still mangled.
    Expression(Arc<str>),
    /// A template parameter with no known argument, as in a generic lambda.
    Parameter(usize),
    Pack(Arc<[Type]>),
}

impl Type {
    pub(super) fn qualified(self, added: Qualifiers) -> Self {
        match self {
            Self::Reference(..) => self,
            _ if added == Qualifiers::default() => self,
            Self::Array(length, element) => Self::Array(length, Arc::new((*element).clone().qualified(added))),
            Self::Qualified(own, inner) => {
                let is_const = own.is_const || added.is_const;
                Self::Qualified(Qualifiers { is_const, is_volatile: own.is_volatile || added.is_volatile }, inner)
            }
            _ => Self::Qualified(added, Arc::new(self)),
        }
    }

    /// A reference to this type. References to references collapse, as they do in C++.
    pub(super) fn referenced(self, kind: Reference) -> Self {
        match self {
            Self::Reference(Reference::Lvalue, _) => self,
            Self::Reference(Reference::Rvalue, inner) => Self::Reference(kind, inner),
            _ => Self::Reference(kind, Arc::new(self)),
        }
    }

    pub fn unqualified(&self) -> &Self {
        match self {
            Self::Qualified(_, inner) => inner,
            _ => self,
        }
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        match self {
            Self::Named(_, path) | Self::Dependent(path) => path.visit_types(visit),
            Self::Qualified(_, inner)
            | Self::Pointer(inner)
            | Self::Reference(_, inner)
            | Self::Array(_, inner)
            | Self::Extended(_, inner) => inner.visit(visit),
            Self::Function(signature) => signature.types().for_each(|inner| inner.visit(visit)),
            Self::MemberPointer(class, member) => {
                Self::Named(None, class.clone()).visit(visit);
                member.visit(visit);
            }
            Self::Entity(name) => name.visit_types(visit),
            Self::Pack(items) => items.iter().for_each(|item| item.visit(visit)),
            Self::Builtin(_) | Self::Value(_) | Self::Expression(_) | Self::Parameter(_) => {}
        }
    }
}

/// A fundamental type, by its spelling in C++, such as `unsigned long long`. `...` counts as one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BuiltinType(pub &'static str);

impl BuiltinType {
    pub const VOID: Self = Self("void");
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Class,
    Struct,
    Union,
    Enum,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    Lvalue,
    Rvalue,
}

/// Displays as its keyword, such as `__stdcall`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CallingConvention {
    Cdecl,
    Stdcall,
    Fastcall,
    Thiscall,
    Vectorcall,
    Regcall,
    Pascal,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Signature {
    /// Empty for `(void)`.
    pub parameters: Vec<Type>,
    /// Itanium mangles this only for templates and function types.
    pub returns: Option<Type>,
    pub this: Qualifiers,
    pub this_reference: Option<Reference>,
    /// An Itanium name has one only where i686 Windows decorates it.
    pub convention: Option<CallingConvention>,
    /// Mangled only in function types, and read only from Itanium names.
    pub is_noexcept: bool,
}

impl Signature {
    pub(super) fn types(&self) -> impl Iterator<Item = &Type> {
        self.returns.iter().chain(&self.parameters)
    }
}
