//! The C library of a binary or a toolchain.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use super::{Crt, Libc};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum CLibrary {
    Glibc,
    Musl,
    LibSystem,
    Ucrt,
    /// The UCRT, as requested by an object that was compiled with this option.
    UcrtWith(CrtOption),
    Msvcrt,
    /// A C library that is known only by its name, such as `msvcr120`.
    Other(String),
}

/// The option with which MSVC chooses a runtime.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CrtOption {
    Dynamic,
    DynamicDebug,
    Static,
    StaticDebug,
}

impl CrtOption {
    /// `stem` is the default library's name in lower case, without `.lib`.
    pub(in crate::diagnose) fn of_default_library(stem: &str) -> Option<Self> {
        match stem {
            "msvcrt" => Some(Self::Dynamic),
            "msvcrtd" => Some(Self::DynamicDebug),
            "libcmt" => Some(Self::Static),
            "libcmtd" => Some(Self::StaticDebug),
            _ => None,
        }
    }
}

impl From<Libc> for CLibrary {
    fn from(libc: Libc) -> Self {
        match libc {
            Libc::Glibc => Self::Glibc,
            Libc::Musl => Self::Musl,
        }
    }
}

impl From<Crt> for CLibrary {
    fn from(crt: Crt) -> Self {
        match crt {
            Crt::Ucrt => Self::Ucrt,
            Crt::Msvcrt => Self::Msvcrt,
        }
    }
}

/// Reads the `c-library` of a platform file or a manifest.
impl FromStr for CLibrary {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        let known = [Self::Glibc, Self::Musl, Self::LibSystem, Self::Ucrt, Self::Msvcrt];
        Ok(known.into_iter().find(|it| it.to_string() == name).unwrap_or_else(|| Self::Other(name.to_owned())))
    }
}

abismith_common::serde_as_string!(CLibrary);

impl fmt::Display for CLibrary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Glibc => "glibc",
            Self::Musl => "musl",
            Self::LibSystem => "libSystem",
            Self::Ucrt => "UCRT",
            Self::UcrtWith(option) => return write!(formatter, "UCRT ({option})"),
            Self::Msvcrt => "msvcrt",
            Self::Other(name) => name,
        })
    }
}

impl fmt::Display for CrtOption {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Dynamic => "/MD",
            Self::DynamicDebug => "/MDd",
            Self::Static => "/MT",
            Self::StaticDebug => "/MTd",
        })
    }
}
