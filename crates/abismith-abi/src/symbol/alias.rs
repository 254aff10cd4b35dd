//! Whether a call compiled for one C++ ABI could simply be sent to the other ABI's symbol.

use std::fmt;

use super::compare::NameComparison;
use super::standard_library::standard_member;
use super::{
    BuiltinType, CallingConvention, CxxName, Identifier, Keyword, Mangling, SignatureDifference, SymbolRole, Type,
};

/// Why an alias would not be safe. Displays as a clause that can follow "an alias would not be safe: ".
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AliasHazard {
    /// A vtable, type information, a guard, a thunk.
    CompilerData,
    ConstructorOrDestructor,
    ReturnsClass(Type),
    This,
    TakesClass(Type),
    /// A standard library object, behind a pointer or reference.
    StandardType(Type),
    VariableOfClass(Type),
    LongDouble,
    MemberPointer,
    /// `__int128`, a vector, a complex number, or a type that the name does not give.
    UnknownPassing(Type),
    CallingConvention(CallingConvention),
    /// The two declarations differ, if only in `long` against `long long`.
    Signature(SignatureDifference),
    Unrelated,
}

/// The reasons, visible in the names, why an alias between an Itanium and a Microsoft symbol would be unsafe. The most
/// serious comes first.
///
/// Empty means that the call itself is safe. No name shows whether it throws, or how a class behind a pointer is
/// laid out.
pub fn alias_hazards(wanted: &CxxName, offered: &CxxName) -> Vec<AliasHazard> {
    let Some(comparison) = NameComparison::new(wanted, offered) else { return vec![AliasHazard::Unrelated] };
    if !matches!(wanted.role, SymbolRole::Function | SymbolRole::Data) {
        return vec![AliasHazard::CompilerData];
    }
    // The Microsoft name has the return type, and tells classes from enumerations and namespaces.
    let name = if wanted.mangling == Mangling::Microsoft { wanted } else { offered };
    let mut hazards = Vec::new();
    if matches!(name.path.identifier, Identifier::Constructor | Identifier::Destructor) {
        hazards.push(AliasHazard::ConstructorOrDestructor);
    }
    if let Some(signature) = &name.signature {
        hazards.extend(signature.returns.iter().filter_map(|ty| hazard_by_value(ty, AliasHazard::ReturnsClass)));
        hazards.extend((name.takes_this() == Some(true)).then_some(AliasHazard::This));
        hazards.extend(signature.parameters.iter().filter_map(|ty| hazard_by_value(ty, AliasHazard::TakesClass)));
        // MinGW decorates its names for the other conventions, so an undecorated name is cdecl or thiscall.
        let conventions = [wanted, offered].map(|name| {
            let convention = name.signature.as_ref().and_then(|signature| signature.convention);
            convention.filter(|own| !matches!(own, CallingConvention::Cdecl | CallingConvention::Thiscall))
        });
        if conventions[0] != conventions[1] {
            hazards.extend(conventions[0].or(conventions[1]).map(AliasHazard::CallingConvention));
        }
    }
    hazards.extend(name.data_type.iter().filter_map(|ty| hazard_by_value(ty, AliasHazard::VariableOfClass)));
    hazards.extend(comparison.signature.into_iter().map(AliasHazard::Signature));
    let mut distinct = Vec::new();
    for hazard in hazards {
        if !distinct.contains(&hazard) {
            distinct.push(hazard);
        }
    }
    distinct
}

fn hazard_by_value(ty: &Type, as_class: fn(Type) -> AliasHazard) -> Option<AliasHazard> {
    match ty.unqualified() {
        Type::Named(Some(Keyword::Enum), _) => None,
        class @ Type::Named(..) => Some(as_class(class.clone())),
        Type::Builtin(BuiltinType("__int128" | "unsigned __int128" | "auto" | "decltype(auto)"))
        | Type::Extended(..)
        | Type::Dependent(_)
        | Type::Expression(_)
        | Type::Parameter(_) => Some(AliasHazard::UnknownPassing(ty.clone())),
        other => hazard_in_memory(other),
    }
}

fn hazard_in_memory(ty: &Type) -> Option<AliasHazard> {
    match ty {
        Type::Builtin(BuiltinType("long double")) => Some(AliasHazard::LongDouble),
        Type::MemberPointer(..) => Some(AliasHazard::MemberPointer),
        Type::Named(keyword, path) if *keyword != Some(Keyword::Enum) && standard_member(path).is_some() => {
            Some(AliasHazard::StandardType(ty.clone()))
        }
        Type::Named(_, path) => path.arguments.iter().flatten().find_map(hazard_in_memory),
        Type::Qualified(_, inner) | Type::Pointer(inner) | Type::Reference(_, inner) | Type::Array(_, inner) => {
            hazard_in_memory(inner)
        }
        Type::Function(callback) => callback.types().find_map(|ty| hazard_by_value(ty, AliasHazard::TakesClass)),
        _ => None,
    }
}

impl fmt::Display for AliasHazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ON_CLASSES: &str = "and the ABIs differ on classes";
        match self {
            Self::CompilerData => f.write_str("the compiler makes this symbol, in a form that each ABI defines"),
            Self::ConstructorOrDestructor => f.write_str("the ABIs call constructors and destructors differently"),
            Self::ReturnsClass(class) => write!(f, "this returns the class {class}, {ON_CLASSES}"),
            Self::This => write!(f, "this is a method, so it takes `this`, {ON_CLASSES}"),
            Self::TakesClass(class) => write!(f, "this passes the class {class} by value, {ON_CLASSES}"),
            Self::StandardType(class) => {
                write!(f, "this uses {class}, which each standard library lays out its own way")
            }
            Self::VariableOfClass(class) => write!(f, "this is an object of the class {class}, {ON_CLASSES}"),
            Self::LongDouble => f.write_str("this uses `long double`, which Microsoft makes no wider than `double`"),
            Self::MemberPointer => f.write_str("this uses a pointer to a member, and the ABIs differ on those"),
            Self::UnknownPassing(ty) => write!(f, "this uses `{ty}`, which the ABIs may pass differently"),
            Self::CallingConvention(convention) => write!(f, "only one side uses {convention}"),
            Self::Signature(difference) => write!(f, "{difference}"),
            Self::Unrelated => f.write_str("the two names are not the same entity"),
        }
    }
}
