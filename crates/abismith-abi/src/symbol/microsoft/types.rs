//! Turns msvc-demangler's types into the model's.

use std::sync::Arc;

use msvc_demangler::{self as ms, CallingConv, StorageClass};

use super::path;
use crate::symbol::{BuiltinType, CallingConvention, Keyword, Qualifiers, Reference, Signature, Type};

pub(super) fn convert(ty: &ms::Type<'_>) -> Option<Type> {
    use ms::Type as Ms;
    let named = |keyword, symbol| {
        let path = path(symbol)?;
        Some(match path.identifier.as_str() {
            Some("<auto>") => Type::Builtin(BuiltinType("auto")),
            Some("<decltype-auto>") => Type::Builtin(BuiltinType("decltype(auto)")),
            _ => Type::Named(keyword, path),
        })
    };
    let function = |convention: &CallingConv, parameters, this: &StorageClass, returns| {
        Some(Type::Function(Arc::new(signature(*convention, parameters, *this, returns)?)))
    };
    let (plain, storage) = match ty {
        Ms::Class(symbol, storage) => (named(Some(Keyword::Class), symbol), storage),
        Ms::Struct(symbol, storage) => (named(Some(Keyword::Struct), symbol), storage),
        Ms::Union(symbol, storage) => (named(Some(Keyword::Union), symbol), storage),
        Ms::Enum(symbol, storage) => (named(Some(Keyword::Enum), symbol), storage),
        Ms::Alias(symbol, storage) => (named(None, symbol), storage),
        Ms::Ptr(inner, storage) => (convert(inner).map(|inner| Type::Pointer(Arc::new(inner))), storage),
        Ms::Array(length, inner, storage) => {
            let length = u64::try_from(*length).ok().filter(|length| *length > 0);
            (convert(inner).map(|inner| Type::Array(length, Arc::new(inner))), storage)
        }
        Ms::Ref(inner, _) => return Some(convert(inner)?.referenced(Reference::Lvalue)),
        Ms::RValueRef(inner, _) => return Some(convert(inner)?.referenced(Reference::Rvalue)),
        Ms::NonMemberFunction(convention, parameters, this, returns) => {
            return function(convention, parameters, this, returns);
        }
        Ms::MemberFunctionPointer(class, _, convention, parameters, this, returns) => {
            return Some(Type::MemberPointer(path(class)?, Arc::new(function(convention, parameters, this, returns)?)));
        }
        Ms::Constant(value) => return Some(Type::Value((*value).into())),
        Ms::Nullptr => return Some(Type::Builtin(BuiltinType("std::nullptr_t"))),
        Ms::VarArgs => return Some(Type::Builtin(BuiltinType("..."))),
        other => builtin(other).map(|(name, storage)| (Some(Type::Builtin(BuiltinType(name))), storage))?,
    };
    Some(plain?.qualified(qualifiers(*storage)))
}

#[rustfmt::skip]
fn builtin<'a>(ty: &'a ms::Type<'_>) -> Option<(&'static str, &'a StorageClass)> {
    use ms::Type::*;
    Some(match ty {
        Void(s) => ("void", s), Bool(s) => ("bool", s), Char(s) => ("char", s), Schar(s) => ("signed char", s),
        Uchar(s) => ("unsigned char", s), Short(s) => ("short", s), Ushort(s) => ("unsigned short", s),
        Int(s) => ("int", s), Uint(s) => ("unsigned int", s), Long(s) => ("long", s), Ulong(s) => ("unsigned long", s),
        Int64(s) => ("long long", s), Uint64(s) => ("unsigned long long", s), Int128(s) => ("__int128", s),
        Uint128(s) => ("unsigned __int128", s), Wchar(s) => ("wchar_t", s), Char8(s) => ("char8_t", s),
        Char16(s) => ("char16_t", s), Char32(s) => ("char32_t", s), Float(s) => ("float", s),
        Double(s) => ("double", s), Ldouble(s) => ("long double", s),
        _ => return Option::None,
    })
}

pub(super) fn list(list: &ms::Params<'_>) -> Option<Vec<Type>> {
    list.types.iter().filter(|item| !matches!(item, ms::Type::EmptyParameterPack)).map(convert).collect()
}

pub(super) fn qualifiers(storage: StorageClass) -> Qualifiers {
    Qualifiers {
        is_const: storage.contains(StorageClass::CONST),
        is_volatile: storage.contains(StorageClass::VOLATILE),
    }
}

pub(super) fn signature(
    convention: CallingConv,
    parameters: &ms::Params<'_>,
    this: StorageClass,
    returns: &ms::Type<'_>,
) -> Option<Signature> {
    let mut parameters = list(parameters)?;
    parameters.retain(|parameter| *parameter != Type::Builtin(BuiltinType::VOID));
    let references = [(StorageClass::LVALUE_QUAL, Reference::Lvalue), (StorageClass::RVALUE_QUAL, Reference::Rvalue)];
    Some(Signature {
        parameters,
        returns: Some(convert(returns)?),
        this: qualifiers(this),
        this_reference: references.into_iter().find(|(flag, _)| this.contains(*flag)).map(|(_, kind)| kind),
        convention: Some(match convention {
            CallingConv::Cdecl => CallingConvention::Cdecl,
            CallingConv::Pascal => CallingConvention::Pascal,
            CallingConv::Thiscall => CallingConvention::Thiscall,
            CallingConv::Stdcall => CallingConvention::Stdcall,
            CallingConv::Fastcall => CallingConvention::Fastcall,
            CallingConv::_Regcall => CallingConvention::Regcall,
        }),
        is_noexcept: false,
    })
}
