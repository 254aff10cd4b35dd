//! A recipe's `[audit]` table, and the table form of a library product.

use std::collections::BTreeMap;
use std::fmt;

use abismith_abi::device::{Backend, SyclTarget};
use abismith_abi::diagnose::Code;
use abismith_common::{Error, Result};
use abismith_platform::DottedVersion;
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::Recipe;
use super::SyclSettings;
use crate::toolchain::Definitions;
use crate::util::names::{Glob, Name};
use crate::util::string_types::checked_string;
use abismith_platform::Platform;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "Table")]
pub(super) struct AuditTable {
    /// What the user's machine supplies: `level-zero`, `opencl`, `cuda`, or a library's file name.
    system_libraries: Option<Vec<Name>>,
    /// The newest `GLIBCXX_` version that the package may need.
    libstdcxx: Option<DottedVersion>,
    /// Backends that must get an image for every kernel.
    backends: Option<Vec<Backend>>,
    /// Findings that do no harm here, each with its reason.
    allow: Option<Vec<Allowance>>,
}

/// The table as it is for one platform. The manifest keeps it, so that a tarball can be audited again.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AuditSettings {
    /// Drivers or file names of libraries that the user's machine supplies.
    pub system_libraries: Vec<Name>,
    pub libstdcxx: Option<DottedVersion>,
    /// The library products that export no C++ name.
    pub c_abi: Vec<Name>,
    pub allow: Vec<Allowance>,
    #[serde(skip_serializing_if = "DeviceSettings::is_empty")]
    pub devices: DeviceSettings,
    /// BinaryBuilder's recipes need no import libraries, as MinGW can link a DLL itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub links_dlls_directly: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceSettings {
    pub backends: Vec<Backend>,
    /// Each file with SYCL images has one for each of these.
    pub targets: Vec<SyclTarget>,
    /// The declared exports of each device library.
    pub libraries: BTreeMap<Name, Vec<String>>,
}

impl DeviceSettings {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl AuditSettings {
    pub(super) fn merge(tables: &[&AuditTable], libraries: &[Library], sycl: Option<&SyclSettings>) -> Self {
        use super::resolve::last;
        let in_c = libraries.iter().filter(|library| library.abi == Some(DeclaredAbi::C));
        let device_libraries = sycl.iter().flat_map(|sycl| &sycl.libraries);
        Self {
            system_libraries: last(tables, |table| &table.system_libraries).cloned().unwrap_or_default(),
            libstdcxx: last(tables, |table| &table.libstdcxx).cloned(),
            c_abi: in_c.map(|library| library.name.clone()).collect(),
            allow: last(tables, |table| &table.allow).cloned().unwrap_or_default(),
            links_dlls_directly: false,
            devices: DeviceSettings {
                backends: last(tables, |table| &table.backends).cloned().unwrap_or_default(),
                targets: sycl.iter().flat_map(|sycl| sycl.targets.clone()).collect(),
                libraries: device_libraries.map(|(name, library)| (name.clone(), library.exports.clone())).collect(),
            },
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    #[serde(deserialize_with = "allowable")]
    pub code: Code,
    pub path: Glob,
    /// Allows only the symbols that match this pattern, mangled or demangled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<Glob>,
    /// For `untested-std-type`: allows only this type, such as `std::map`.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub std_type: Option<String>,
    pub reason: Reason,
}

fn allowable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Code, D::Error> {
    match Code::deserialize(deserializer)? {
        Code::MissingProduct => Err(D::Error::custom(
            Error::input("a missing product cannot be allowed").help("take it out of [products]").with_help_lines(),
        )),
        code => Ok(code),
    }
}

checked_string!(Reason, |text: &str| match text.trim() {
    "" => Err(Error::input("an allowance needs a reason").help("say why this finding does no harm here")),
    text => Ok(text.to_owned()),
});

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DeclaredAbi {
    C,
}

/// `"one"`, or `{ name = "one", abi = "c" }`.
#[derive(Clone, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub(super) struct Library {
    pub(super) name: Name,
    abi: Option<DeclaredAbi>,
}

impl<'de> Deserialize<'de> for Library {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;
        impl<'de> Visitor<'de> for NameOrTable {
            type Value = Library;
            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a name in quotes, or { name = \"one\", abi = \"c\" }")
            }
            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Library, E> {
                let name = text.parse().map_err(|error: Error| E::custom(error.with_help_lines()))?;
                Ok(Library { name, abi: None })
            }
            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Library, A::Error> {
                Library::deserialize(MapAccessDeserializer::new(table))
            }
        }
        deserializer.deserialize_any(NameOrTable)
    }
}

impl Recipe {
    /// Every build that gets its allowances from the same list as `platform`.
    pub fn builds_with_allowances_of(&self, platform: &Platform, definitions: &Definitions) -> Result<Vec<Platform>> {
        let list_of = |platform: &Platform| {
            self.layers_for(platform).into_iter().rev().find_map(|layer| layer.audit.as_ref()?.allow.as_ref())
        };
        let all = definitions.platforms().map(|base| self.variants(base, definitions)).collect::<Result<Vec<_>>>()?;
        let is_same = |other: &Platform| list_of(other).zip(list_of(platform)).is_some_and(|(a, b)| std::ptr::eq(a, b));
        Ok(all.concat().into_iter().filter(is_same).collect())
    }
}
