//! Compares two types part by part, and records where they are different spellings of the same type.

use super::key::{stable_parts, versioned_namespaces};
use super::standard_library::{library_of, standard_member, string_abi_of};
use super::{BuiltinType, CallingConvention, Identifier, Keyword, Mangling, Path, Signature, StandardLibrary, Type};

/// How two types differ, from the slightest difference to the largest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeDifference {
    /// `long` against `long long` or `int`, as one typedef comes out under two data models.
    IntegerSpelling,
    ClassOrStruct,
    /// `wchar_t` against `unsigned short`, as `/Zc:wchar_t-` makes it.
    WideChar,
    /// `char8_t` against `char`, as `u8` literals changed in C++20.
    Char8,
    /// In a function type, where it counts since C++17.
    Noexcept,
    /// In a function type.
    CallingConvention,
    /// `const` or `volatile`.
    Const,
    Other,
}

/// `None` if two types are the same apart from the differences that a [`TypeComparison`] records.
pub(super) type TypeVerdict = Option<TypeDifference>;

const OTHER: TypeVerdict = Some(TypeDifference::Other);

fn differs_unless(same: bool, difference: TypeDifference) -> TypeVerdict {
    (!same).then_some(difference)
}

/// The differences ignored so far in order to match two names. Each pair is the wanted side, then the offered side.
#[derive(Clone)]
pub(super) struct TypeComparison {
    manglings: (Mangling, Mangling),
    pub(super) libraries_differ: bool,
    pub(super) string_abis_differ: bool,
    pub(super) namespaces: Option<(String, String)>,
    pub(super) abi_tags: Option<(String, String)>,
    /// How many types were taken to match because they could not be compared.
    pub(super) guesses: usize,
    /// How many integers were spelled in two ways.
    pub(super) respellings: usize,
}

/// What to do when one template has more arguments than the other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ExtraArguments {
    Reject,
    /// Each standard library adds defaulted parameters of its own.
    IgnoreDefaults,
}

impl TypeComparison {
    pub(super) fn new(wanted: Mangling, offered: Mangling) -> Self {
        Self {
            manglings: (wanted, offered),
            libraries_differ: false,
            string_abis_differ: false,
            namespaces: None,
            abi_tags: None,
            guesses: 0,
            respellings: 0,
        }
    }

    pub(super) fn crosses_abis(&self) -> bool {
        self.manglings.0 != self.manglings.1
    }

    /// Compares types at the top of a signature, where only Microsoft mangles qualifiers.
    pub(super) fn declared_types(&mut self, a: &Type, b: &Type) -> TypeVerdict {
        if self.crosses_abis() { self.types(a.unqualified(), b.unqualified()) } else { self.types(a, b) }
    }

    fn types(&mut self, a: &Type, b: &Type) -> TypeVerdict {
        let is_opaque = |ty: &Type| matches!(ty, Type::Dependent(_) | Type::Expression(_) | Type::Parameter(_));
        if self.crosses_abis() && (is_opaque(a.unqualified()) || is_opaque(b.unqualified())) {
            self.guesses += 1;
            return None;
        }
        match (a, b) {
            (Type::Builtin(a), Type::Builtin(b)) => self.builtins(*a, *b),
            (Type::Named(x, a), Type::Named(y, b)) => self.paths(a, b).max(keywords(*x, *y)),
            (Type::Dependent(a), Type::Dependent(b)) => self.paths(a, b),
            (Type::Qualified(x, a), Type::Qualified(y, b)) => {
                self.types(a, b).max(differs_unless(x == y, TypeDifference::Const))
            }
            (Type::Qualified(..), _) | (_, Type::Qualified(..)) => {
                self.types(a.unqualified(), b.unqualified()).max(Some(TypeDifference::Const))
            }
            (Type::Pointer(a), Type::Pointer(b)) => self.types(a, b),
            (Type::Reference(x, a), Type::Reference(y, b)) if x == y => self.types(a, b),
            (Type::Array(x, a), Type::Array(y, b)) if x == y => self.types(a, b),
            (Type::Function(a), Type::Function(b)) => self.function_types(a, b),
            (Type::MemberPointer(x, a), Type::MemberPointer(y, b)) => self.paths(x, y).max(self.types(a, b)),
            (Type::Entity(a), Type::Entity(b)) => self.paths(&a.path, &b.path),
            // msvc-demangler keeps the low 32 bits of a value.
            (Type::Value(a), Type::Value(b)) if self.crosses_abis() && *a as i32 == *b as i32 => None,
            _ => differs_unless(a == b, TypeDifference::Other),
        }
    }

    fn builtins(&mut self, a: BuiltinType, b: BuiltinType) -> TypeVerdict {
        match (a.0.min(b.0), a.0.max(b.0)) {
            _ if a == b => None,
            ("long", "long long")
            | ("unsigned long", "unsigned long long")
            | ("int", "long")
            | ("unsigned int", "unsigned long") => {
                // A 64-bit typedef is far more often the cause than a 32-bit one.
                self.respellings += if a.0.ends_with("int") || b.0.ends_with("int") { 4 } else { 1 };
                Some(TypeDifference::IntegerSpelling)
            }
            ("unsigned short", "wchar_t") => Some(TypeDifference::WideChar),
            ("char", "char8_t") => Some(TypeDifference::Char8),
            _ => OTHER,
        }
    }

    fn function_types(&mut self, a: &Signature, b: &Signature) -> TypeVerdict {
        if a.types().count() != b.types().count() || a.this_reference != b.this_reference {
            return OTHER;
        }
        let convention = |signature: &Signature| signature.convention.unwrap_or(CallingConvention::Cdecl);
        let types = a.types().zip(b.types()).map(|(a, b)| self.declared_types(a, b)).max().flatten();
        types
            .max(differs_unless(a.this == b.this, TypeDifference::Const))
            .max(differs_unless(self.crosses_abis() || a.is_noexcept == b.is_noexcept, TypeDifference::Noexcept))
            .max(differs_unless(
                self.crosses_abis() || convention(a) == convention(b),
                TypeDifference::CallingConvention,
            ))
    }

    pub(super) fn paths(&mut self, a: &Path, b: &Path) -> TypeVerdict {
        if is_c_stream(a) && is_c_stream(b) && self.crosses_abis() {
            return None;
        }
        if !stable_parts(a).map(|(_, name)| name).eq(stable_parts(b).map(|(_, name)| name)) {
            return OTHER;
        }
        let is_standard = standard_member(a).is_some();
        let libraries = (library_of(a, self.manglings.0), library_of(b, self.manglings.1));
        let extra = if is_standard && libraries.0 != libraries.1 {
            ExtraArguments::IgnoreDefaults
        } else {
            ExtraArguments::Reject
        };
        self.note_versions(a, b, libraries);
        let compare = |((a, _), (b, _)): ((&Path, _), (&Path, _))| {
            let identifiers = self.identifiers(&a.identifier, &b.identifier);
            identifiers.max(self.arguments(a, b, extra))
        };
        stable_parts(a).zip(stable_parts(b)).map(compare).max().flatten()
    }

    fn note_versions(&mut self, a: &Path, b: &Path, libraries: (Option<StandardLibrary>, Option<StandardLibrary>)) {
        let libraries_differ = libraries.0 != libraries.1;
        if libraries_differ {
            self.libraries_differ = true;
        } else if string_abi_of(a) != string_abi_of(b) && !self.crosses_abis() {
            self.string_abis_differ = true;
        }
        if libraries_differ && standard_member(a).is_some() {
            return;
        }
        let differing =
            |a: Vec<&str>, b: Vec<&str>, separator| (a != b).then(|| (a.join(separator), b.join(separator)));
        self.namespaces =
            self.namespaces.take().or_else(|| differing(versioned_namespaces(a), versioned_namespaces(b), "::"));
        self.abi_tags = self.abi_tags.take().or_else(|| differing(abi_tags(a), abi_tags(b), ", "));
    }

    fn identifiers(&mut self, a: &Identifier, b: &Identifier) -> TypeVerdict {
        match (a, b) {
            (Identifier::Source(_), Identifier::Source(_)) => None,
            (Identifier::Conversion(a), Identifier::Conversion(b)) | (Identifier::Type(a), Identifier::Type(b)) => {
                self.types(a, b)
            }
            (Identifier::Enclosing(a), Identifier::Enclosing(b)) => {
                let (x, y) = (a.signature.iter(), b.signature.iter());
                let parameters = x.zip(y).map(|(x, y)| self.lists(&x.parameters, &y.parameters)).max().flatten();
                self.paths(&a.path, &b.path).max(parameters)
            }
            // Each compiler numbers them in its own way.
            (Identifier::Lambda(_), Identifier::Lambda(_)) if self.crosses_abis() => None,
            _ => differs_unless(a == b, TypeDifference::Other),
        }
    }

    /// Compares the template arguments of two parts of a path.
    fn arguments(&mut self, a: &Path, b: &Path, extra: ExtraArguments) -> TypeVerdict {
        let (a, b) = match (&a.arguments, &b.arguments) {
            (Some(a), Some(b)) => (a, b),
            (None, None) => return None,
            _ => return OTHER,
        };
        let shared = a.len().min(b.len());
        let is_filler = |argument: &Type| matches!(argument, Type::Builtin(BuiltinType::VOID) | Type::Value(0));
        if extra == ExtraArguments::IgnoreDefaults
            && a.len() != b.len()
            && a[shared..].iter().chain(&b[shared..]).all(is_filler)
        {
            self.guesses += 1;
            return self.lists(&a[..shared], &b[..shared]);
        }
        self.lists(a, b)
    }

    fn lists(&mut self, a: &[Type], b: &[Type]) -> TypeVerdict {
        if a.len() == b.len() { a.iter().zip(b).map(|(a, b)| self.types(a, b)).max().flatten() } else { OTHER }
    }
}

fn keywords(a: Option<Keyword>, b: Option<Keyword>) -> TypeVerdict {
    match a.zip(b)? {
        (Keyword::Class, Keyword::Struct) | (Keyword::Struct, Keyword::Class) => Some(TypeDifference::ClassOrStruct),
        (a, b) => differs_unless(a == b, TypeDifference::Other),
    }
}

fn abi_tags(path: &Path) -> Vec<&str> {
    path.ancestry().flat_map(|part| &part.abi_tags).map(|tag| &**tag).collect()
}

/// Whether this is `FILE`, as one of the C libraries names it.
fn is_c_stream(path: &Path) -> bool {
    path.scope.is_none() && matches!(path.identifier.as_str(), Some("_IO_FILE" | "_iobuf" | "__sFILE"))
}
