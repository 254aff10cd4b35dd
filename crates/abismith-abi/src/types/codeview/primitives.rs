//! The types that CodeView numbers in advance.

use crate::types::model::{DebugType, ScalarClass, TypeRef};

pub(super) const VOID: u64 = 0x03;

#[rustfmt::skip]
const SCALARS: [(u64, &str, ScalarClass, u64); 31] = {
    use ScalarClass::{Complex, Float, Integer};
    [
        (0x08, "HRESULT", Integer, 4),
        (0x10, "signed char", Integer, 1), (0x11, "short", Integer, 2), (0x12, "long", Integer, 4),
        (0x13, "long long", Integer, 8), (0x14, "__int128", Integer, 16),
        (0x20, "unsigned char", Integer, 1), (0x21, "unsigned short", Integer, 2), (0x22, "unsigned long", Integer, 4),
        (0x23, "unsigned long long", Integer, 8), (0x24, "unsigned __int128", Integer, 16),
        (0x30, "bool", Integer, 1),
        (0x40, "float", Float, 4), (0x41, "double", Float, 8), (0x46, "_Float16", Float, 2),
        (0x50, "complex float", Complex, 8), (0x51, "complex double", Complex, 16),
        (0x68, "int8_t", Integer, 1), (0x69, "uint8_t", Integer, 1), (0x70, "char", Integer, 1),
        (0x71, "wchar_t", Integer, 2), (0x72, "int16_t", Integer, 2), (0x73, "uint16_t", Integer, 2),
        (0x74, "int", Integer, 4), (0x75, "unsigned int", Integer, 4), (0x76, "int64_t", Integer, 8),
        (0x77, "uint64_t", Integer, 8), (0x7a, "char16_t", Integer, 2), (0x7b, "char32_t", Integer, 4),
        (0x7c, "char8_t", Integer, 1), (0x78, "__int128", Integer, 16),
    ]
};

/// The low byte is the type, and the bits above it say whether this is a pointer to that.
pub(super) fn convert(id: TypeRef) -> DebugType {
    let target = TypeRef(id.0 & 0xff);
    match (id.0 >> 8, SCALARS.iter().find(|(number, ..)| *number == target.0)) {
        (0, _) if target.0 == VOID => DebugType::Void,
        (0, Some(&(_, name, class, size))) => DebugType::Scalar { name: name.into(), class, size },
        (4, _) => DebugType::Pointer { target, size: 4 },
        (6, _) => DebugType::Pointer { target, size: 8 },
        _ => DebugType::Unknown,
    }
}
