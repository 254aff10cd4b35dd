//! A device function's name and parameters, apart from how a target mangles them.

use std::fmt;

use super::module::opencl;
use crate::symbol::{CxxName, Type};

/// What libraries put before a builtin's name.
const PREFIXES: [&str; 5] = ["_cl_", "__clc_", "__spirv_ocl_s_", "__spirv_ocl_u_", "__spirv_ocl_"];

/// Each integer of OpenCL C: its spelling in C++, its bits, its sign and its mangling.
const INTEGERS: [(&str, u32, bool, char); 9] = [
    ("char", 8, true, 'c'),
    ("signed char", 8, true, 'a'),
    ("unsigned char", 8, false, 'h'),
    ("short", 16, true, 's'),
    ("unsigned short", 16, false, 't'),
    ("int", 32, true, 'i'),
    ("unsigned int", 32, false, 'j'),
    ("long", 64, true, 'l'),
    ("unsigned long", 64, false, 'm'),
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct DeviceBuiltin {
    pub(super) name: String,
    /// Absent for a C name. SPIR-V may leave a single one unknown.
    pub(super) parameters: Option<Vec<Option<ParameterType>>>,
}

/// A number or a vector, or with a space, a pointer to one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ParameterType {
    pub(super) scalar: Scalar,
    pub(super) lanes: u64,
    pub(super) space: Option<AddressSpace>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    /// SPIR-V's types have no sign.
    Integer {
        bits: u32,
        is_signed: Option<bool>,
    },
    Float {
        bits: u32,
    },
    Other(String),
}

/// In the order of SPIR's numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl AddressSpace {
    const ALL: [Self; 5] = [Self::Private, Self::Global, Self::Constant, Self::Local, Self::Generic];

    /// SPIR has `AS1` where a CPU has `CLglobal`.
    fn mangled_as(qualifier: &str) -> Option<Self> {
        let (number, name) =
            (qualifier.strip_prefix("AS").and_then(|it| it.parse().ok()), qualifier.strip_prefix("CL"));
        Self::ALL.into_iter().find(|space| number == Some(*space as u8) || name == Some(&space.to_string()))
    }

    pub(super) fn is_named_in(symbol: &str) -> bool {
        Self::ALL.iter().any(|space| symbol.contains(&format!("CL{space}")))
    }
}

impl fmt::Display for AddressSpace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["private", "global", "constant", "local", "generic"][*self as usize])
    }
}

/// The name of the function that a symbol stands for, with any library's prefix. Cheap enough for a whole library.
pub(super) fn identifier(symbol: &str) -> &str {
    let unscoped = || {
        let rest = symbol.strip_prefix("_Z")?;
        let digits = rest.find(|c: char| !c.is_ascii_digit())?;
        rest[digits..].get(..rest[..digits].parse().ok()?)
    };
    unscoped().unwrap_or(symbol)
}

pub(super) fn without_prefix(identifier: &str) -> &str {
    PREFIXES.iter().find_map(|prefix| identifier.strip_prefix(prefix)).unwrap_or(identifier)
}

impl DeviceBuiltin {
    pub(super) fn of(symbol: &str) -> Self {
        let signature = CxxName::parse(symbol).and_then(|name| name.signature);
        let parameters = signature.map(|it| it.parameters.iter().map(|parameter| Some(shape(parameter))).collect());
        Self { name: identifier(symbol).to_owned(), parameters }
    }

    /// Whether OpenCL C could have this overload, as it has no `length` of a program's own class.
    pub(super) fn is_standard(&self) -> bool {
        let name = without_prefix(&self.name);
        let is_number = |shape: &ParameterType| !matches!(shape.scalar, Scalar::Other(_));
        let fits =
            |all: &Vec<Option<ParameterType>>| !opencl::takes_only_numbers(name) || all.iter().flatten().all(is_number);
        opencl::is_builtin(name) && self.parameters.as_ref().is_some_and(fits)
    }

    /// Whether the two take the same, or with `in_any_space`, differ at most in where pointers point.
    pub(super) fn takes_as(&self, other: &Self, in_any_space: bool) -> bool {
        let alike = |pair: (&Option<ParameterType>, &Option<ParameterType>)| {
            let (Some(ours), Some(theirs)) = pair else { return true };
            let spaces = ours.space == theirs.space || in_any_space && ours.space.is_some() && theirs.space.is_some();
            spaces && ours.lanes == theirs.lanes && ours.scalar.may_be(&theirs.scalar)
        };
        match (&self.parameters, &other.parameters) {
            (Some(ours), Some(theirs)) => ours.len() == theirs.len() && ours.iter().zip(theirs).all(alike),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }

    pub(super) fn spaces(&self) -> impl Iterator<Item = AddressSpace> {
        self.parameters.iter().flatten().flatten().filter_map(|shape| shape.space)
    }

    /// The symbol that SPIR has for it, or the bare name if a parameter is unknown.
    pub(super) fn mangled(&self) -> String {
        let mangled = || {
            let (mut text, mut vectors) = (format!("_Z{}{}", self.name.len(), self.name), Vec::new());
            for shape in self.parameters.as_ref()? {
                let shape = shape.as_ref()?;
                if let Some(space) = shape.space {
                    text += &format!(
                        "P{}",
                        if space == AddressSpace::Private { String::new() } else { format!("U3AS{}", space as u8) }
                    );
                    text += if self.name.starts_with("atom") { "V" } else { "" };
                    text += if self.name.starts_with("vload") || self.name == "prefetch" { "K" } else { "" };
                }
                let scalar = shape.scalar.mangled()?;
                let vector = format!("Dv{}_{scalar}", shape.lanes);
                // No builtin repeats a vector that follows a pointer, so pointers need no place among the substitutions.
                match vectors.iter().position(|earlier| *earlier == vector) {
                    _ if shape.lanes == 1 => text += &scalar,
                    Some(0) => text += "S_",
                    Some(later) => text += &format!("S{}_", later - 1),
                    None => {
                        text += &vector;
                        vectors.push(vector);
                    }
                }
            }
            Some(text)
        };
        mangled().unwrap_or_else(|| self.name.clone())
    }
}

impl Scalar {
    fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Integer { bits, is_signed }, Self::Integer { bits: theirs, is_signed: their_sign }) => {
                bits == theirs && is_signed.zip(*their_sign).is_none_or(|(ours, theirs)| ours == theirs)
            }
            _ => self == other,
        }
    }

    fn mangled(&self) -> Option<String> {
        Some(match self {
            Self::Integer { bits, is_signed } => {
                INTEGERS.iter().find(|(_, size, sign, _)| size == bits && *sign == is_signed.unwrap_or(true))?.3.into()
            }
            Self::Float { bits: 16 } => "Dh".to_owned(),
            Self::Float { bits: 32 } => "f".to_owned(),
            Self::Float { bits: 64 } => "d".to_owned(),
            Self::Float { .. } | Self::Other(_) => return None,
        })
    }
}

fn shape(parameter: &Type) -> ParameterType {
    let plain = |scalar| ParameterType { scalar, lanes: 1, space: None };
    let other = || plain(Scalar::Other(format!("{:?}", parameter.unqualified())));
    match parameter.unqualified() {
        Type::Pointer(pointee) => match pointee.unqualified() {
            Type::Extended(qualifier, inner) if AddressSpace::mangled_as(qualifier).is_some() => {
                ParameterType { space: AddressSpace::mangled_as(qualifier), ..shape(inner) }
            }
            inner => ParameterType { space: Some(AddressSpace::Private), ..shape(inner) },
        },
        Type::Extended(words, element) => {
            let lanes = words.strip_prefix("__vector(").and_then(|rest| rest.trim_end_matches(')').parse().ok());
            lanes.map_or_else(other, |lanes| ParameterType { lanes, ..shape(element) })
        }
        Type::Builtin(builtin) => match builtin.0 {
            "half" | "_Float16" => plain(Scalar::Float { bits: 16 }),
            "float" => plain(Scalar::Float { bits: 32 }),
            "double" => plain(Scalar::Float { bits: 64 }),
            name => {
                INTEGERS.iter().find(|(spelling, ..)| *spelling == name).map_or_else(other, |(_, bits, sign, _)| {
                    plain(Scalar::Integer { bits: *bits, is_signed: Some(*sign) })
                })
            }
        },
        _ => other(),
    }
}
