//! Types as demanglers print them.

use std::sync::Arc;

use super::{DemangledParser, MAX_TEXT_DEPTH};
use crate::symbol::{BuiltinType, CallingConvention, Keyword, Mangling, Path, Qualifiers, Reference, Signature, Type};

/// A spelling comes before any shorter one that is a prefix of it.
#[rustfmt::skip]
const BUILTINS: [(&str, &str); 30] = [
    ("unsigned long long", "unsigned long long"), ("unsigned __int64", "unsigned long long"),
    ("unsigned __int128", "unsigned __int128"), ("unsigned long", "unsigned long"), ("unsigned int", "unsigned int"),
    ("unsigned short", "unsigned short"), ("unsigned char", "unsigned char"), ("signed char", "signed char"),
    ("long long", "long long"), ("__int64", "long long"), ("long double", "long double"), ("long", "long"),
    ("int", "int"), ("short", "short"), ("char", "char"), ("bool", "bool"), ("void", "void"), ("float", "float"),
    ("double", "double"), ("wchar_t", "wchar_t"), ("char8_t", "char8_t"), ("char16_t", "char16_t"),
    ("char32_t", "char32_t"), ("__int128", "__int128"), ("__float128", "__float128"), ("_Float16", "_Float16"),
    ("auto", "auto"), ("decltype(nullptr)", "std::nullptr_t"), ("std::nullptr_t", "std::nullptr_t"), ("...", "..."),
];

/// One step from a type to a pointer or reference to it.
enum Indirection {
    Pointer(Qualifiers),
    Member(Arc<Path>, Qualifiers),
    Reference(Reference),
}

impl Indirection {
    fn to(self, inner: Type) -> Type {
        match self {
            Self::Pointer(qualifiers) => Type::Pointer(Arc::new(inner)).qualified(qualifiers),
            Self::Member(class, qualifiers) => Type::MemberPointer(class, Arc::new(inner)).qualified(qualifiers),
            Self::Reference(kind) => inner.referenced(kind),
        }
    }
}

impl DemangledParser<'_> {
    pub(super) fn convention(&mut self) -> Option<CallingConvention> {
        use CallingConvention::{Cdecl, Fastcall, Stdcall, Thiscall, Vectorcall};
        self.one_of(&[
            ("__cdecl", Cdecl),
            ("__stdcall", Stdcall),
            ("__fastcall", Fastcall),
            ("__thiscall", Thiscall),
            ("__vectorcall", Vectorcall),
        ])
    }

    fn qualifiers(&mut self) -> Qualifiers {
        let mut found = Qualifiers::default();
        loop {
            if self.eat("const") {
                found.is_const = true;
            } else if self.eat("volatile") {
                found.is_volatile = true;
            } else if !["__ptr64", "__restrict", "restrict"].iter().any(|ignored| self.eat(ignored)) {
                return found;
            }
        }
    }

    fn reference(&mut self) -> Option<Reference> {
        self.one_of(&[("&&", Reference::Rvalue), ("&", Reference::Lvalue)])
    }

    fn indirections(&mut self) -> Option<Vec<Indirection>> {
        let mut steps = Vec::new();
        while steps.len() <= MAX_TEXT_DEPTH {
            steps.push(if self.eat("*") {
                Indirection::Pointer(self.qualifiers())
            } else if let Some(kind) = self.reference() {
                self.qualifiers();
                Indirection::Reference(kind)
            } else if let Some(class) = self.member_pointer_class() {
                Indirection::Member(class, self.qualifiers())
            } else {
                return Some(steps);
            });
        }
        None
    }

    /// The look ahead keeps a parameter list from being read twice, which nesting would make exponential.
    fn member_pointer_class(&mut self) -> Option<Arc<Path>> {
        let mut depth = 0usize;
        let end = self.rest.find(|c| {
            depth += usize::from(c == '<');
            let is_outside = depth == 0 && "*&,()>".contains(c);
            depth -= usize::from(c == '>' && depth > 0);
            is_outside
        })?;
        self.rest[..end].ends_with("::").then(|| self.attempt(|reader| reader.path().filter(|_| reader.eat("::*"))))?
    }

    /// A type with its pointers and references, but with no parentheses or brackets after it.
    pub(super) fn pointed_to_type(&mut self) -> Option<Type> {
        let leading = self.qualifiers();
        let base = match self.one_of(&BUILTINS) {
            Some(name) => Type::Builtin(BuiltinType(name)),
            None => {
                let keywords = [
                    ("class", Keyword::Class),
                    ("struct", Keyword::Struct),
                    ("union", Keyword::Union),
                    ("enum", Keyword::Enum),
                ];
                Type::Named(self.one_of(&keywords), self.path()?)
            }
        };
        let base = if self.eat("_Complex") { Type::Extended("_Complex".into(), Arc::new(base)) } else { base };
        let qualified = base.qualified(leading).qualified(self.qualifiers());
        Some(self.indirections()?.into_iter().fold(qualified, |inner, step| step.to(inner)))
    }

    pub(super) fn any_type(&mut self) -> Option<Type> {
        let mut inner = self.pointed_to_type()?;
        // In `int (*)(char)`, what is in the first parentheses applies last.
        let grouped = self.attempt(|reader| {
            reader.expect("(")?;
            let (convention, steps) = (reader.convention(), reader.indirections()?);
            (!steps.is_empty() && reader.eat(")")).then_some((convention, steps))
        });
        let (convention, steps) = grouped.unwrap_or_else(|| (self.convention(), Vec::new()));
        if self.rest.trim_start().starts_with('(') {
            inner = Type::Function(Arc::new(self.signature(Some(inner), convention)?));
        }
        let mut lengths = Vec::new();
        while lengths.len() < MAX_TEXT_DEPTH && self.eat("[") {
            lengths.push(self.word().and_then(|length| length.parse().ok()));
            self.expect("]")?;
        }
        inner = lengths.into_iter().rev().fold(inner, |element, length| Type::Array(length, Arc::new(element)));
        Some(steps.into_iter().fold(inner, |inner, step| step.to(inner)))
    }

    pub(super) fn signature(
        &mut self,
        returns: Option<Type>,
        convention: Option<CallingConvention>,
    ) -> Option<Signature> {
        self.expect("(")?;
        let mut parameters = self.list(")", Self::any_type)?;
        parameters.retain(|parameter| *parameter != Type::Builtin(BuiltinType::VOID));
        let (this, this_reference) = (self.qualifiers(), self.reference());
        let is_noexcept = self.eat("noexcept") && self.mangling == Mangling::Itanium;
        Some(Signature { parameters, returns, this, this_reference, convention, is_noexcept })
    }

    pub(super) fn template_argument(&mut self) -> Option<Type> {
        self.attempt(Self::value).map(Type::Value).or_else(|| self.any_type())
    }

    /// Such as `4ul`, `-1`, `true` or `(Colour)2`.
    fn value(&mut self) -> Option<i128> {
        if let Some(truth) = self.one_of(&[("true", 1), ("false", 0)]) {
            return Some(truth);
        }
        if self.eat("(") {
            self.pointed_to_type()?;
            self.expect(")")?;
        }
        let sign = if self.eat("-") { -1 } else { 1 };
        Some(sign * self.word()?.trim_end_matches(['u', 'l']).parse::<i128>().ok()?)
    }
}
