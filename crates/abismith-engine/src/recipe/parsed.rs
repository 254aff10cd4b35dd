//! A recipe as it is written, with spans for the values that a later error may have to point at.

use std::num::NonZeroU32;

use abismith_common::Error;
use abismith_platform::{DottedVersion, Platform, Selector};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;

use super::variants::Variants;
use super::{audit, sycl};
use crate::fetch::conda::Spec;
use crate::fetch::git::{Checkout, Commit};
use crate::fetch::{Addresses, Origin};
use crate::util::digest::Sha256;
use crate::util::document::FormatVersion;
use crate::util::names::{Constraint, Glob, InnerPath, Name, Variable, Version};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "File")]
pub(super) struct RecipeFile {
    #[serde(default, rename = "format")]
    _format: FormatVersion,
    #[schemars(with = "PackageTable")]
    pub(super) package: Spanned<PackageTable>,
    /// The tags that each platform is built with.
    #[serde(default)]
    variants: Variants,
    // These repeat the fields of `SettingsLayer`, as serde cannot reject unknown keys beside a flattened table.
    /// Where the sources come from. They are laid over each other in order.
    #[schemars(with = "Option<Vec<SourceTable>>")]
    source: Option<Vec<Spanned<SourceTable>>>,
    /// Recipes and artifacts needed to build, test and run, each with a version constraint.
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    dependencies: Option<DependencyTable>,
    /// Dependencies needed only to build.
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    build_dependencies: Option<DependencyTable>,
    /// Dependencies that are built for the build machine, and whose programs the build runs.
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    host_dependencies: Option<DependencyTable>,
    /// Dependencies needed to test and run, but not to build.
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    run_dependencies: Option<DependencyTable>,
    /// Dependencies needed only by tests.
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    test_dependencies: Option<DependencyTable>,
    /// How to compile and install.
    build: Option<BuildTable>,
    /// What the build must install.
    products: Option<ProductsTable>,
    /// What the audit assumes, and which findings it allows.
    audit: Option<audit::AuditTable>,
    /// More tarballs to split the build into, by name.
    outputs: Option<IndexMap<Name, OutputTable>>,
    /// Programs that must pass on the packed result.
    #[schemars(with = "Option<Vec<TestTable>>")]
    test: Option<Vec<Spanned<TestTable>>>,
    /// Settings for the platforms that a selector picks, such as `windows` or `linux && !musl`.
    #[serde(default)]
    target: IndexMap<Selector, SettingsLayer>,
}

impl RecipeFile {
    /// The package, its variants, the settings for every platform, and the overrides.
    pub(super) fn into_parts(
        self,
    ) -> (Spanned<PackageTable>, Variants, SettingsLayer, IndexMap<Selector, SettingsLayer>) {
        let Self {
            source,
            dependencies,
            build_dependencies,
            host_dependencies,
            run_dependencies,
            test_dependencies,
            build,
            products,
            audit,
            outputs,
            test,
            ..
        } = self;
        let base = SettingsLayer {
            source,
            dependencies,
            build_dependencies,
            host_dependencies,
            run_dependencies,
            test_dependencies,
            build,
            products,
            audit,
            outputs,
            test,
        };
        (self.package, self.variants, base, self.target)
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "Package")]
pub struct PackageTable {
    /// The first part of each tarball's name.
    pub name: Name,
    /// Upstream's version.
    pub version: Version,
    /// Raised when the recipe changes and the version does not.
    #[serde(default)]
    pub revision: u32,
    pub description: Option<String>,
    /// An SPDX expression.
    pub license: String,
    /// Files of the source tree to pack under `share/licenses`.
    #[serde(default)]
    pub license_files: Vec<InnerPath>,
    /// Selectors or triples. The default is all.
    pub(super) platforms: Option<Vec<Selector>>,
    /// Whether it holds no machine code, so that one build suits every platform.
    #[serde(default)]
    pub any_platform: bool,
    /// Platforms that are left out, each with its reason.
    #[serde(default)]
    pub(super) unsupported: IndexMap<Selector, String>,
    /// The names that `export julia` gives to the package and to its products.
    #[serde(default)]
    pub julia: super::JuliaNames,
}

/// The settings that a `[target]` table can override.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "Layer")]
pub(super) struct SettingsLayer {
    #[schemars(with = "Option<Vec<SourceTable>>")]
    pub(super) source: Option<Vec<Spanned<SourceTable>>>,
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    pub(super) dependencies: Option<DependencyTable>,
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    pub(super) build_dependencies: Option<DependencyTable>,
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    pub(super) host_dependencies: Option<DependencyTable>,
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    pub(super) run_dependencies: Option<DependencyTable>,
    #[schemars(with = "Option<IndexMap<Name, DependencyValue>>")]
    pub(super) test_dependencies: Option<DependencyTable>,
    pub(super) build: Option<BuildTable>,
    pub(super) products: Option<ProductsTable>,
    pub(super) audit: Option<audit::AuditTable>,
    pub(super) outputs: Option<IndexMap<Name, OutputTable>>,
    #[schemars(with = "Option<Vec<TestTable>>")]
    pub(super) test: Option<Vec<Spanned<TestTable>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Source")]
pub(super) struct SourceTable {
    /// A folder beside the recipe.
    #[schemars(with = "Option<InnerPath>")]
    pub(super) path: Option<Spanned<InnerPath>>,
    /// Another recipe, beside which `path` is to be found.
    #[schemars(with = "Option<Name>")]
    pub(super) recipe: Option<Spanned<Name>>,
    /// The address of an archive or a single file, or a list to try in order.
    #[schemars(with = "Option<Addresses>")]
    pub(super) url: Option<Spanned<Addresses>>,
    /// The same file's path in Debian's pool.
    #[schemars(with = "Option<InnerPath>")]
    pub(super) debian: Option<Spanned<InnerPath>>,
    /// The download's hash.
    #[schemars(with = "Option<Sha256>")]
    pub(super) sha256: Option<Spanned<Sha256>>,
    /// The address of a Git repository, or a list to try in order.
    pub(super) git: Option<Addresses>,
    /// The full hash of the commit to check out.
    #[schemars(with = "Option<Commit>")]
    pub(super) commit: Option<Spanned<Commit>>,
    /// Whether to take the commit's submodules too. The default is true.
    pub(super) submodules: Option<bool>,
    /// Keeps a download as one file of this name, even if it is an archive.
    #[schemars(with = "Option<InnerPath>")]
    pub(super) file: Option<Spanned<InnerPath>>,
    /// The folder of the source tree to put it in.
    pub(super) into: Option<InnerPath>,
    /// Files beside the recipe, applied in order with `patch -p1`.
    #[serde(default)]
    #[schemars(with = "Vec<InnerPath>")]
    pub(super) patches: Vec<Spanned<InnerPath>>,
}

impl SourceTable {
    pub(super) fn origin(&self) -> Option<Origin> {
        let url = self.url.clone().map(Spanned::into_inner).unwrap_or_default();
        let debian = self.debian.clone().map(Spanned::into_inner);
        (!url.0.is_empty() || debian.is_some()).then_some(Origin::Upstream { url, debian })
    }

    pub(super) fn checkout(&self) -> Option<Checkout> {
        let (url, commit) = (self.git.clone()?, self.commit.clone()?.into_inner());
        Some(Checkout { url, commit, submodules: self.submodules.unwrap_or(true) })
    }

    pub(super) fn address_span(&self) -> Option<std::ops::Range<usize>> {
        self.url.as_ref().map(Spanned::span).or(self.debian.as_ref().map(Spanned::span))
    }
}

pub(super) type DependencyTable = IndexMap<Spanned<Name>, DependencyValue>;

/// A constraint, or `false` to drop a dependency on some platforms.
pub(super) struct DependencyValue(pub(super) Option<Constraint>);

impl<'de> Deserialize<'de> for DependencyValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::Boolean(false) => Ok(Self(None)),
            toml::Value::String(text) => text.parse().map(|constraint| Self(Some(constraint))),
            _ => {
                Err(Error::input("expected a version constraint")
                    .help("write one in quotes, such as \">=1.2\" or \"*\""))
            }
        }
        .map_err(|error| D::Error::custom(error.with_help_lines()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Build")]
pub(super) struct BuildTable {
    /// The build system to configure, run and install with.
    #[schemars(with = "Option<BuildSystem>")]
    pub(super) system: Option<Spanned<BuildSystem>>,
    /// A script for `bash -e`, in place of a system.
    #[schemars(with = "Option<String>")]
    pub(super) script: Option<Spanned<String>>,
    /// A script to run first, in the same shell.
    pub(super) before: Option<String>,
    /// A script to run once the build has installed its files.
    pub(super) after: Option<String>,
    /// The folder of the source tree to start in.
    pub(super) folder: Option<InnerPath>,
    /// The build system's own settings.
    #[serde(default)]
    #[schemars(with = "IndexMap<Name, OptionValue>")]
    pub(super) options: IndexMap<Spanned<Name>, OptionValue>,
    /// Extra environment variables for the build.
    #[serde(default)]
    pub(super) env: IndexMap<Variable, String>,
    /// conda-forge packages to run on the build machine. `abismith lock` pins them beside the recipe.
    #[schemars(with = "Option<Vec<Spec>>")]
    pub(super) tools: Option<Spanned<Vec<Spec>>>,
    /// What a script needs of the build systems' tools.
    pub(super) uses: Option<Vec<ScriptTool>>,
    /// Gives the script the layout, commands and variables of another tool.
    #[schemars(with = "Option<BuildMode>")]
    pub(super) mode: Option<Spanned<BuildMode>>,
    /// In BinaryBuilder's mode, the major version of GCC whose default language standards and leniency to use.
    #[serde(rename = "gcc-era")]
    #[schemars(with = "Option<u32>")]
    pub(super) gcc_era: Option<Spanned<u32>>,
    /// Whether the build needs gfortran. This adds the tag `libgfortran5`.
    pub(super) fortran: Option<bool>,
    /// Whether the build needs OpenMP.
    pub(super) openmp: Option<bool>,
    /// On Linux and MinGW, `libstdc++` builds with GCC's C++ library, in a version that Julia has.
    #[serde(rename = "cxx-library")]
    pub(super) cxx_library: Option<CxxLibraryChoice>,
    /// On MinGW, the C runtime. The default is the UCRT, and Julia's is msvcrt.
    pub(super) crt: Option<CrtChoice>,
    /// Makes Intel's `icpx -fsycl` the C++ compiler.
    pub(super) sycl: Option<sycl::SyclTable>,
    /// The seconds after which the build is stopped. The default is no limit.
    pub(super) timeout: Option<NonZeroU32>,
    /// The oldest glibc to run on.
    #[schemars(with = "Option<DottedVersion>")]
    pub(super) glibc: Option<Spanned<DottedVersion>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[schemars(rename = "CxxLibrary")]
pub(super) enum CxxLibraryChoice {
    /// The library of the platform's default toolchain.
    #[serde(rename = "default")]
    Default,
    #[serde(rename = "libstdc++")]
    Libstdcxx,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Crt")]
pub(super) enum CrtChoice {
    Ucrt,
    Msvcrt,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "System")]
pub(super) enum BuildSystem {
    Cmake,
    Meson,
    Autotools,
    Make,
    Cargo,
    Go,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScriptTool {
    /// A compiler for the build machine.
    HostCompiler,
    Meson,
    Autotools,
    Cargo,
    Go,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BuildMode {
    BinaryBuilder,
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum OptionValue {
    Switch(bool),
    Text(String),
    List(Vec<String>),
}

impl<'de> Deserialize<'de> for OptionValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = |value| match value {
            toml::Value::String(text) => Some(text),
            toml::Value::Integer(number) => Some(number.to_string()),
            _ => None,
        };
        match toml::Value::deserialize(deserializer)? {
            toml::Value::Boolean(on) => Some(Self::Switch(on)),
            toml::Value::Array(items) => items.into_iter().map(text).collect::<Option<_>>().map(Self::List),
            other => text(other).map(Self::Text),
        }
        .ok_or_else(|| {
            let error = Error::input("an option is true, false, a whole number, a string or a list of strings");
            D::Error::custom(error.help("put anything else in double quotes").with_help_lines())
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Products")]
pub(super) struct ProductsTable {
    /// Shared libraries, without `lib` or an extension.
    pub(super) libraries: Option<Vec<audit::Library>>,
    /// Programs in `bin`, without `.exe`.
    pub(super) executables: Option<Vec<Name>>,
    /// Other files and folders of the prefix.
    pub(super) files: Option<Vec<InnerPath>>,
    /// Where else to look for a product, by its entry in the lists.
    #[serde(default)]
    #[schemars(with = "IndexMap<InnerPath, ProductSearch>")]
    pub(super) find: IndexMap<Spanned<InnerPath>, ProductSearch>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProductSearch {
    /// Other file names, with any `lib` in front and without an extension. For an entry of `files`, other paths.
    pub names: Vec<String>,
    /// Other folders of the prefix.
    pub folders: Vec<InnerPath>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Test")]
pub(super) struct TestTable {
    /// A C or C++ file beside the recipe, which is linked with the libraries.
    #[schemars(with = "Option<InnerPath>")]
    pub(super) source: Option<Spanned<InnerPath>>,
    /// A product to run, in place of a source.
    #[schemars(with = "Option<Name>")]
    pub(super) executable: Option<Spanned<Name>>,
    /// A different platform, of the same system and CPU, to compile the test for.
    #[schemars(with = "Option<Platform>")]
    pub(super) platform: Option<Spanned<Platform>>,
    #[serde(default)]
    pub(super) flags: Vec<String>,
    #[serde(default)]
    pub(super) args: Vec<String>,
    #[serde(default)]
    pub(super) env: IndexMap<Variable, String>,
    /// In seconds. The default is 300.
    pub(super) timeout: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "Output")]
pub struct OutputTable {
    /// Patterns for the paths that go in this tarball, such as `include/**`.
    pub files: Vec<Glob>,
    /// Whether to compile with debug information, and move it into this tarball.
    pub debug_symbols: bool,
}
