//! Versions of system libraries, such as glibc's 2.17.

use std::fmt;
use std::str::FromStr;

use abismith_common::{Error, serde_as_string};

/// Numbers separated by dots, ordered number by number.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DottedVersion(Vec<u32>);

impl DottedVersion {
    /// The number at `index`, where a missing one is 0.
    pub fn part(&self, index: usize) -> u32 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// Converts a Darwin kernel version, which triples use, to the macOS version that binaries record. macOS went from
    /// 15 to 26.
    pub fn macos_of_darwin(self) -> Self {
        Self(match self.part(0) {
            kernel @ ..20 => vec![10, kernel.saturating_sub(4)],
            kernel @ 20..25 => vec![kernel - 9, 0],
            kernel => vec![kernel.saturating_add(1), 0],
        })
    }
}

impl FromStr for DottedVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
        text.split('.').map(number).collect::<Option<_>>().map(Self).ok_or_else(|| {
            Error::input(format!("`{text}` is not a version")).help("write numbers and dots, such as \"2.28\"")
        })
    }
}

impl fmt::Display for DottedVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

serde_as_string!(DottedVersion);
#[cfg(feature = "schemars")]
abismith_common::schema_as_string!(DottedVersion);
