//! The files in `platforms/`, each with the toolchains of a family of platforms.

use std::collections::BTreeMap;

use abismith_abi::diagnose::CLibrary;
use abismith_abi::symbol::StandardLibrary;
use abismith_common::Result;
use abismith_platform::{DottedVersion, Platform};
use indexmap::IndexMap;
use serde::Deserialize;

use super::template;
use crate::toolchain::CxxLibrary;
use crate::util::catalog::{Catalog, Location};
use crate::util::document::FormatVersion;
use crate::util::names::{InnerPath, Name, Variable};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolchainFile {
    #[serde(default, rename = "format")]
    _format: FormatVersion,
    #[serde(default)]
    toolchain: BTreeMap<Platform, ToolchainDefinition>,
    /// A second toolchain, for recipes that ask for what the first one lacks.
    #[serde(default)]
    alternative: BTreeMap<Platform, ToolchainDefinition>,
    /// Parts that any toolchain gets when a build system asks for them.
    #[serde(default)]
    part: BTreeMap<Name, RuntimeDefinition>,
    /// By architecture, then by the value of the `march` tag.
    #[serde(default)]
    march: BTreeMap<Name, Levels>,
}

pub(super) type Levels = IndexMap<Name, Level>;

/// A generation of an architecture's CPUs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Level {
    pub(super) flags: Vec<String>,
    /// What the build machine must list in `/proc/cpuinfo` to run the level's code itself.
    #[serde(default)]
    pub(super) cpu_features: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ToolchainDefinition {
    pub description: String,
    pub c_library: CLibrary,
    pub cxx_library: CxxLibrary,
    /// Each is mounted at `/opt/NAME`.
    pub(super) packages: Vec<Name>,
    /// The package to mount at `/opt/sysroot` for each glibc floor. The lowest is the default.
    #[serde(default)]
    pub glibc: BTreeMap<DottedVersion, Name>,
    /// The package to mount there when the C library is not glibc.
    pub(super) sysroot: Option<Name>,
    /// A runtime's folder with stubs of the C library. With it, only the audit and the tests use the sysroot.
    pub(super) stubs: Option<String>,
    /// The newest `GLIBCXX_` version that a package may need, unless its triple has a tag for that.
    pub libstdcxx: Option<DottedVersion>,
    /// The oldest release of the system that a package must run on, unless its triple has one.
    pub os_version: Option<DottedVersion>,
    /// Flags to add when the triple names a newer macOS, whose version replaces `{release}`.
    #[serde(default)]
    pub(super) newer_os_flags: Vec<String>,
    /// Commands, by the name that a build calls them.
    pub(super) tools: BTreeMap<Name, Vec<String>>,
    #[serde(default)]
    pub(super) flags: Flags,
    /// Where a program finds the compiler's own libraries when it runs.
    #[serde(default)]
    pub(super) runtime_path: Vec<String>,
    #[serde(default)]
    pub(super) cmake: IndexMap<Variable, String>,
    /// Variables for a build, besides those that name the tools.
    #[serde(default)]
    pub(super) env: BTreeMap<Variable, String>,
    /// Symbolic links in a build's sandbox, each with its target.
    #[serde(default)]
    pub(super) links: BTreeMap<String, String>,
    /// Whether it has an OpenMP runtime of its own.
    #[serde(default)]
    pub openmp: bool,
    pub(super) runtime: Option<RuntimeDefinition>,
    /// Further runtimes, each mounted at `/opt/parts/NAME`.
    #[serde(default)]
    pub(super) parts: IndexMap<Name, RuntimeDefinition>,
    pub(super) msvc_sdk: Option<MsvcSdk>,
    pub(super) macos_sdk: Option<MacosSdk>,
    pub(super) fortran: Option<Fortran>,
    pub(super) sycl: Option<SyclDefinition>,
}

impl ToolchainDefinition {
    pub fn uses_libstdcxx(&self) -> bool {
        self.cxx_library.kind == Some(StandardLibrary::Libstdcxx)
    }

    pub fn has_fortran(&self) -> bool {
        self.fortran.is_some()
    }
}

/// What the tag `libgfortran5` adds.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Fortran {
    pub(super) packages: Vec<Name>,
    pub(super) command: Vec<String>,
    #[serde(default)]
    pub(super) flags: Flags,
    #[serde(default)]
    pub(super) runtime_path: Vec<String>,
}

/// What a recipe's `[build.sycl]` adds.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SyclDefinition {
    pub(super) description: String,
    pub(super) packages: Vec<Name>,
    /// The lowest floor that the compiler and its runtime work on.
    pub(super) glibc: DottedVersion,
    pub(super) command: Vec<String>,
    #[serde(default)]
    pub(super) nvidia: SyclVendor,
}

/// What is added when a target is for a vendor's GPUs.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SyclVendor {
    pub(super) packages: Vec<Name>,
    pub(super) flags: Vec<String>,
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

/// Headers and libraries that a script makes once.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RuntimeDefinition {
    /// The folder that holds the script, beside the platform's file.
    pub(super) folder: InnerPath,
    /// The default is `setup.sh`.
    pub(super) script: Option<InnerPath>,
    /// Earlier parts, whose files and variables the script gets. A part always gets those of the main runtime.
    #[serde(default)]
    pub(super) needs: Vec<Name>,
    /// If given, the part is made only when a build first uses it.
    pub(super) on_demand: Option<Demand>,
    /// Further folders, which the script finds inside its own.
    #[serde(default)]
    pub(super) helpers: Vec<InnerPath>,
    #[serde(default)]
    pub(super) packages: Vec<Name>,
    /// Variables for the script.
    #[serde(default)]
    pub(super) env: BTreeMap<Variable, String>,
    /// If true, the script gets only these packages and no wrappers, so its result stays valid when the toolchain's
    /// flags change.
    #[serde(default)]
    pub(super) standalone: bool,
    #[serde(default)]
    pub(super) flags: Flags,
}

/// The signs that a build uses a part.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Demand {
    /// Compilers that need it for any input.
    pub(super) tools: Vec<Name>,
    /// Arguments of any compiler or linker, in which `*` stands for any text.
    pub(super) arguments: Vec<String>,
    /// Its shared libraries, which a dependency or the package may need.
    pub(super) libraries: Vec<String>,
    /// How a symbol starts that a static library among the dependencies would take from it.
    pub(super) symbol_prefixes: Vec<String>,
    /// Its archives. Empty ones stand in until it is made, so that a probe of the compiler need not wait.
    pub(super) placeholders: Vec<InnerPath>,
    /// Every link names its archives, so one that fails on the placeholders is run again with the part.
    pub(super) in_every_link: bool,
}

/// What takes the runtime's place when the user gives an SDK, which is mounted at `/opt/msvc-sdk`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct MsvcSdk {
    pub(super) description: String,
    pub(super) cxx_library: CxxLibrary,
    /// Folders that the SDK must have.
    pub(super) folders: Vec<InnerPath>,
    pub(super) flags: Flags,
}

/// What is added when the user gives an SDK, which is mounted at `/opt/macos-sdk`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MacosSdk {
    /// Folders that the SDK must have.
    pub(super) folders: Vec<InnerPath>,
    pub(super) flags: Flags,
    #[serde(default)]
    pub(super) cmake: IndexMap<Variable, String>,
}

/// Every platform that can be built.
#[derive(Default)]
pub struct Definitions {
    /// Each toolchain, with the folder that defines it.
    toolchains: BTreeMap<Platform, (ToolchainDefinition, Location)>,
    pub(super) alternatives: BTreeMap<Platform, (ToolchainDefinition, Location)>,
    pub(super) parts: BTreeMap<String, RuntimeDefinition>,
    pub(super) march: BTreeMap<String, Levels>,
}

impl Definitions {
    pub fn load(catalog: &Catalog) -> Result<Self> {
        let mut all = Self::default();
        for folder in catalog.folders("platforms") {
            for name in folder.names().iter().filter(|name| name.ends_with(".toml")) {
                let family: ToolchainFile = template::parse(&folder.join(name).document()?)?;
                for (platform, definition) in family.toolchain {
                    all.toolchains.entry(platform).or_insert((definition, folder.clone()));
                }
                for (platform, definition) in family.alternative {
                    all.alternatives.entry(platform).or_insert((definition, folder.clone()));
                }
                for (name, part) in family.part {
                    all.parts.entry(name.to_string()).or_insert(part);
                }
                for (arch, levels) in family.march {
                    let known = all.march.entry(arch.to_string()).or_default();
                    for (name, level) in levels {
                        known.entry(name).or_insert(level);
                    }
                }
            }
        }
        Ok(all)
    }

    pub fn platforms(&self) -> impl Iterator<Item = &Platform> {
        self.toolchains.keys()
    }

    /// Whether the platform has glibc sysroots, but none of this version.
    pub fn lacks_glibc(&self, platform: &Platform, floor: &DottedVersion) -> bool {
        self.get(platform)
            .is_some_and(|definition| !definition.glibc.is_empty() && !definition.glibc.contains_key(floor))
    }

    /// The platform's default toolchain, before its tags are applied.
    pub fn get(&self, platform: &Platform) -> Option<&ToolchainDefinition> {
        self.base(platform).map(|(_, definition, _)| definition)
    }

    /// Among the defined platforms that `platform` is a variant of, returns the one with the most tags.
    pub(super) fn base(&self, platform: &Platform) -> Option<(&Platform, &ToolchainDefinition, &Location)> {
        let bases = self.toolchains.iter().filter(|(base, _)| platform.is_variant_of(base));
        bases.max_by_key(|(base, _)| base.tags().len()).map(|(base, (definition, folder))| (base, definition, folder))
    }
}
