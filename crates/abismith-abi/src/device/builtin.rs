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
    /// `None` for a C name. In SPIR-V, the type of an individual parameter may be unknown.
    pub(super) parameters: Option<Vec<Option<ParameterType>>>,
}

/// A scalar or a vector. If `space` is set, a pointer to one.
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

/// How to compare the address spaces of two pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SpaceMatch {
    Exact,
    AnySpace,
}

impl AddressSpace {
    const ALL: [Self; 5] = [Self::Private, Self::Global, Self::Constant, Self::Local, Self::Generic];

    /// SPIR has `AS1` where a CPU has `CLglobal`.
    fn from_qualifier(qualifier: &str) -> Option<Self> {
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

/// The function's name in a symbol, including any library prefix. Cheap enough to run on a whole library.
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
    pub(super) fn from_symbol(symbol: &str) -> Self {
        let signature = CxxName::parse(symbol).and_then(|name| name.signature);
        let parameters =
            signature.map(|it| it.parameters.iter().map(|parameter| Some(parameter_type(parameter))).collect());
        Self { name: identifier(symbol).to_owned(), parameters }
    }

    /// Whether this overload could be an OpenCL C builtin. A `length` that takes a program's own class could not.
    pub(super) fn is_standard(&self) -> bool {
        let name = without_prefix(&self.name);
        let is_number = |parameter: &ParameterType| !matches!(parameter.scalar, Scalar::Other(_));
        let fits =
            |all: &Vec<Option<ParameterType>>| !opencl::takes_only_numbers(name) || all.iter().flatten().all(is_number);
        opencl::is_builtin(name) && self.parameters.as_ref().is_some_and(fits)
    }

    /// Whether the two functions have the same parameter types. An unknown type matches any type.
    pub(super) fn parameters_match(&self, other: &Self, space_match: SpaceMatch) -> bool {
        let alike = |pair: (&Option<ParameterType>, &Option<ParameterType>)| {
            let (Some(ours), Some(theirs)) = pair else { return true };
            let spaces = ours.space == theirs.space
                || space_match == SpaceMatch::AnySpace && ours.space.is_some() && theirs.space.is_some();
            spaces && ours.lanes == theirs.lanes && ours.scalar.may_equal(&theirs.scalar)
        };
        match (&self.parameters, &other.parameters) {
            (Some(ours), Some(theirs)) => ours.len() == theirs.len() && ours.iter().zip(theirs).all(alike),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        }
    }

    pub(super) fn spaces(&self) -> impl Iterator<Item = AddressSpace> {
        self.parameters.iter().flatten().flatten().filter_map(|parameter| parameter.space)
    }

    /// The symbol as SPIR mangles it, or the bare name if a parameter's type is unknown.
    pub(super) fn mangled(&self) -> String {
        let mangled = || {
            let (mut text, mut vectors) = (format!("_Z{}{}", self.name.len(), self.name), Vec::new());
            for parameter in self.parameters.as_ref()? {
                let parameter = parameter.as_ref()?;
                if let Some(space) = parameter.space {
                    text += &format!(
                        "P{}",
                        if space == AddressSpace::Private { String::new() } else { format!("U3AS{}", space as u8) }
                    );
                    text += if self.name.starts_with("atom") { "V" } else { "" };
                    text += if self.name.starts_with("vload") || self.name == "prefetch" { "K" } else { "" };
                }
                let scalar = parameter.scalar.mangled()?;
                let vector = format!("Dv{}_{scalar}", parameter.lanes);
                // No builtin repeats a vector that follows a pointer, so pointers need no place among the substitutions.
                match vectors.iter().position(|earlier| *earlier == vector) {
                    _ if parameter.lanes == 1 => text += &scalar,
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
    fn may_equal(&self, other: &Self) -> bool {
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

fn parameter_type(parameter: &Type) -> ParameterType {
    let plain = |scalar| ParameterType { scalar, lanes: 1, space: None };
    let other = || plain(Scalar::Other(format!("{:?}", parameter.unqualified())));
    match parameter.unqualified() {
        Type::Pointer(pointee) => match pointee.unqualified() {
            Type::Extended(qualifier, inner) if AddressSpace::from_qualifier(qualifier).is_some() => {
                ParameterType { space: AddressSpace::from_qualifier(qualifier), ..parameter_type(inner) }
            }
            inner => ParameterType { space: Some(AddressSpace::Private), ..parameter_type(inner) },
        },
        Type::Extended(words, element) => {
            let lanes = words.strip_prefix("__vector(").and_then(|rest| rest.trim_end_matches(')').parse().ok());
            lanes.map_or_else(other, |lanes| ParameterType { lanes, ..parameter_type(element) })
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
