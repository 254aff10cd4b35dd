//! Bounds on a name, so that all code over the model may recurse freely.
//!
//! Back-references let a short symbol stand for a huge or deep tree, so the bounds apply to the expanded tree.

use std::sync::Arc;

use super::{CxxName, Identifier, Path, Signature, Type};

/// The longest symbol that is parsed, in bytes.
pub(super) const MAX_LENGTH: usize = 1 << 16;
/// The most levels of scopes, pointers and template arguments.
pub(super) const MAX_DEPTH: usize = 128;
/// The largest name with its back-references written out, as nodes plus bytes of identifiers.
pub(super) const MAX_SIZE: usize = 1 << 19;

/// How large and deep a tree is when written out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Extent {
    pub(super) size: usize,
    depth: usize,
}

impl Extent {
    pub(super) fn is_allowed(self) -> bool {
        self.size <= MAX_SIZE && self.depth <= MAX_DEPTH
    }

    fn leaf(text: &str) -> Self {
        Self { size: 1 + text.len(), depth: 1 }
    }

    fn parent_of(children: impl IntoIterator<Item = Self>) -> Self {
        children.into_iter().fold(Self::leaf(""), |all, child| Self {
            size: all.size.saturating_add(child.size),
            depth: all.depth.max(child.depth + 1),
        })
    }

    pub(super) fn of_name(name: &CxxName) -> Self {
        let types = name.signature.iter().flat_map(Signature::types).chain(&name.data_type);
        Self::parent_of(types.map(Self::of_type).chain([name.path.extent]))
    }

    pub(super) fn of_path(
        scope: Option<&Path>,
        identifier: &Identifier,
        arguments: Option<&[Type]>,
        abi_tags: &[Arc<str>],
    ) -> Self {
        let own = match identifier {
            Identifier::Source(text)
            | Identifier::LiteralOperator(text)
            | Identifier::Lambda(text)
            | Identifier::Unnamed(text) => Self::leaf(text),
            Identifier::Conversion(inner) | Identifier::Type(inner) => Self::of_type(inner),
            Identifier::Enclosing(function) => Self::of_name(function),
            _ => Self::default(),
        };
        let arguments = arguments.into_iter().flatten().map(Self::of_type);
        let tags = abi_tags.iter().map(|tag| Self::leaf(tag));
        Self::parent_of(arguments.chain(tags).chain(scope.map(|scope| scope.extent)).chain([own]))
    }

    pub(super) fn of_type(ty: &Type) -> Self {
        match ty {
            Type::Named(_, path) | Type::Dependent(path) => path.extent,
            Type::Qualified(_, inner) | Type::Pointer(inner) | Type::Reference(_, inner) | Type::Array(_, inner) => {
                Self::parent_of([Self::of_type(inner)])
            }
            Type::Extended(words, inner) => Self::parent_of([Self::leaf(words), Self::of_type(inner)]),
            Type::Function(signature) => Self::parent_of(signature.types().map(Self::of_type)),
            Type::MemberPointer(class, member) => Self::parent_of([class.extent, Self::of_type(member)]),
            Type::Entity(name) => Self::of_name(name),
            Type::Pack(items) => Self::parent_of(items.iter().map(Self::of_type)),
            Type::Expression(text) => Self::leaf(text),
            Type::Builtin(_) | Type::Value(_) | Type::Parameter(_) => Self::leaf(""),
        }
    }
}
