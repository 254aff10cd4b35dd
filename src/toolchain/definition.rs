//! The files in `platforms/`, each with the toolchains of a family of platforms.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::catalog::{Catalog, Location};
use crate::document::FormatVersion;
use crate::error::Result;
use crate::names::{InnerPath, Name, Variable};
use crate::platform::{DottedVersion, Platform};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Family {
    #[serde(default, rename = "format")]
    _format: FormatVersion,
    toolchain: BTreeMap<Platform, Definition>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Definition {
    pub(crate) description: String,
    pub(crate) c_library: String,
    pub(crate) cxx_library: String,
    /// Each is mounted at `/opt/NAME`.
    pub(super) packages: Vec<Name>,
    /// The package to mount at `/opt/sysroot` for each glibc floor. The lowest is the default.
    #[serde(default)]
    pub(crate) glibc: BTreeMap<DottedVersion, Name>,
    /// The newest `GLIBCXX_` version that a package may need, unless its triple has a tag for that.
    pub(crate) libstdcxx: Option<DottedVersion>,
    /// The oldest release of the system that a package must run on, unless its triple has one.
    pub(crate) os_version: Option<DottedVersion>,
    /// Commands, by the name that a build calls them.
    pub(super) tools: BTreeMap<Name, Vec<String>>,
    #[serde(default)]
    pub(super) flags: Flags,
    /// Where a program finds the compiler's own libraries when it runs.
    #[serde(default)]
    pub(super) runtime_path: Vec<String>,
    #[serde(default)]
    pub(super) cmake: IndexMap<Variable, String>,
    pub(super) runtime: Option<Runtime>,
    pub(super) msvc_sdk: Option<MsvcSdk>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Flags {
    /// For C++ only, and before `compile`.
    pub(super) cxx: Vec<String>,
    pub(super) compile: Vec<String>,
    pub(super) link: Vec<String>,
    /// Dropped from a build's own arguments.
    pub(super) ignored: Vec<String>,
}

impl Flags {
    pub(super) fn extend(&mut self, more: &Self) {
        self.cxx.extend_from_slice(&more.cxx);
        self.compile.extend_from_slice(&more.compile);
        self.link.extend_from_slice(&more.link);
        self.ignored.extend_from_slice(&more.ignored);
    }
}

/// Headers and libraries that a script makes once, for mounting at `/opt/runtime`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Runtime {
    /// Beside the platform's file. It holds `setup.sh`.
    pub(super) folder: InnerPath,
    #[serde(default)]
    pub(super) packages: Vec<Name>,
    #[serde(default)]
    pub(super) flags: Flags,
}

/// What takes the runtime's place when the user gives an SDK, which is mounted at `/opt/msvc-sdk`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct MsvcSdk {
    pub(super) description: String,
    pub(super) cxx_library: String,
    /// Folders that the SDK must have.
    pub(super) folders: Vec<InnerPath>,
    pub(super) flags: Flags,
}

/// Every platform that can be built, and the folder that defines it.
pub(crate) struct Definitions(pub(super) BTreeMap<Platform, (Definition, Location)>);

impl Definitions {
    pub(crate) fn load(catalog: &Catalog) -> Result<Self> {
        let mut all = BTreeMap::new();
        for folder in catalog.folders("platforms") {
            for name in folder.names().iter().filter(|name| name.ends_with(".toml")) {
                for (platform, definition) in folder.join(name).document()?.parse::<Family>()?.toolchain {
                    all.entry(platform).or_insert((definition, folder.clone()));
                }
            }
        }
        Ok(Self(all))
    }

    pub(crate) fn platforms(&self) -> impl Iterator<Item = &Platform> {
        self.0.keys()
    }

    /// Whether the platform has glibc sysroots, but none of this version.
    pub(crate) fn lacks_glibc(&self, platform: &Platform, floor: &DottedVersion) -> bool {
        self.get(platform)
            .is_some_and(|definition| !definition.glibc.is_empty() && !definition.glibc.contains_key(floor))
    }

    pub(crate) fn get(&self, platform: &Platform) -> Option<&Definition> {
        self.0.get(platform).map(|(definition, _)| definition)
    }
}
