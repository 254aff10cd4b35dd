//! A recipe's `[build.sycl]` table: the targets of Intel's compiler, and the device libraries to make with it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use abismith_abi::device::{SyclTarget, library_files};
use abismith_common::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::Recipe;
use crate::util::names::{InnerPath, Name};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Table")]
pub(super) struct SyclTable {
    /// What to compile kernels for, in any order. The default is `spir64`.
    #[schemars(with = "Option<Vec<SyclTarget>>")]
    targets: Option<Spanned<BTreeSet<SyclTarget>>>,
    /// Device libraries by name. Each gives `lib/NAME.spv` and the fat object `lib/NAME.o`.
    #[serde(default)]
    #[schemars(with = "BTreeMap<Name, DeviceLibrary>")]
    libraries: BTreeMap<Spanned<Name>, DeviceLibrary>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeviceLibrary {
    /// C++ files or patterns such as `math/*.cpp`, from the folder that the build starts in.
    pub sources: Vec<InnerPath>,
    /// More arguments for the compiler.
    #[serde(default)]
    pub flags: Vec<String>,
    /// Functions that each output must define, by symbol or by qualified name.
    #[serde(default)]
    pub exports: Vec<String>,
}

pub struct SyclSettings {
    pub targets: BTreeSet<SyclTarget>,
    pub libraries: BTreeMap<Name, DeviceLibrary>,
    pub span: Range<usize>,
}

impl SyclSettings {
    pub(super) fn installed_files(&self) -> Result<Vec<InnerPath>> {
        self.libraries.keys().flat_map(|name| library_files(name)).map(|path| path.parse()).collect()
    }
}

impl Recipe {
    pub(super) fn sycl(&self, tables: &[&SyclTable], fallback: Range<usize>) -> Result<Option<SyclSettings>> {
        if tables.is_empty() {
            return Ok(None);
        }
        let listed = super::resolve::last(tables, |table| &table.targets);
        if let Some(empty) = listed.filter(|targets| targets.get_ref().is_empty()) {
            return Err(self.refuse(empty.span(), "SYCL needs a target", "write [\"spir64\"], which is the default"));
        }
        let (mut libraries, mut span) = (BTreeMap::new(), fallback);
        for (name, library) in tables.iter().flat_map(|table| &table.libraries) {
            if library.sources.is_empty() {
                return Err(self.refuse(name.span(), "a device library needs sources", "list its .cpp files"));
            }
            libraries.insert(name.get_ref().clone(), library.clone());
            span = name.span();
        }
        let targets = listed.map_or_else(|| [SyclTarget::Spirv].into(), |targets| targets.get_ref().clone());
        Ok(Some(SyclSettings { targets, libraries, span: listed.map_or(span, Spanned::span) }))
    }
}
