//! A recipe as it is written, with the places of the values that a later check may have to point at.

use indexmap::IndexMap;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use toml::Spanned;

use super::audit;
use super::variants::Variants;
use crate::digest::Sha256;
use crate::document::FormatVersion;
use crate::error::Error;
use crate::fetch::conda::Spec;
use crate::fetch::git::Commit;
use crate::fetch::{Addresses, Origin};
use crate::names::{Constraint, InnerPath, Name, Variable, Version};
use crate::platform::{DottedVersion, Platform, Selector};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct File {
    #[serde(default, rename = "format")]
    _format: FormatVersion,
    pub(super) package: Spanned<Package>,
    /// The tags that each platform is built with.
    #[serde(default)]
    variants: Variants,
    // A `Layer` again, as serde cannot refuse unknown keys beside a flattened table.
    source: Option<Vec<Spanned<Source>>>,
    dependencies: Option<Dependencies>,
    build_dependencies: Option<Dependencies>,
    test_dependencies: Option<Dependencies>,
    build: Option<Build>,
    products: Option<Products>,
    audit: Option<audit::Table>,
    test: Option<Vec<Spanned<Test>>>,
    #[serde(default)]
    target: IndexMap<Selector, Layer>,
}

impl File {
    /// The package, its variants, the settings for every platform, and the overrides.
    pub(super) fn into_parts(self) -> (Spanned<Package>, Variants, Layer, IndexMap<Selector, Layer>) {
        let Self { source, dependencies, build_dependencies, test_dependencies, build, products, audit, test, .. } =
            self;
        let base = Layer { source, dependencies, build_dependencies, test_dependencies, build, products, audit, test };
        (self.package, self.variants, base, self.target)
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Package {
    pub(crate) name: Name,
    pub(crate) version: Version,
    #[serde(default)]
    pub(crate) revision: u32,
    pub(crate) description: Option<String>,
    pub(crate) license: String,
    #[serde(default)]
    pub(crate) license_files: Vec<InnerPath>,
    pub(super) platforms: Option<Vec<Selector>>,
    /// Platforms that are left out, each with its reason.
    #[serde(default)]
    pub(super) unsupported: IndexMap<Selector, String>,
}

/// The settings that a `[target]` table can override.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Layer {
    pub(super) source: Option<Vec<Spanned<Source>>>,
    pub(super) dependencies: Option<Dependencies>,
    pub(super) build_dependencies: Option<Dependencies>,
    pub(super) test_dependencies: Option<Dependencies>,
    pub(super) build: Option<Build>,
    pub(super) products: Option<Products>,
    pub(super) audit: Option<audit::Table>,
    pub(super) test: Option<Vec<Spanned<Test>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    /// A folder beside the recipe.
    pub(super) path: Option<Spanned<InnerPath>>,
    /// The address of an archive or a single file, or a list to try in order.
    pub(super) url: Option<Spanned<Addresses>>,
    /// The same file's path in Debian's pool.
    pub(super) debian: Option<Spanned<InnerPath>>,
    /// The download's hash.
    pub(super) sha256: Option<Sha256>,
    /// The address of a Git repository, or a list to try in order.
    pub(super) git: Option<Addresses>,
    /// The whole hash of the commit to take from it.
    pub(super) commit: Option<Commit>,
    /// Whether to take the commit's submodules too. The default is true.
    pub(super) submodules: Option<bool>,
    /// The folder of the source tree to put it in.
    pub(super) into: Option<InnerPath>,
    /// Files beside the recipe, applied in order with `patch -p1`.
    #[serde(default)]
    pub(super) patches: Vec<Spanned<InnerPath>>,
}

impl Source {
    pub(super) fn origin(&self) -> Option<Origin> {
        let url = self.url.clone().map(Spanned::into_inner).unwrap_or_default();
        let debian = self.debian.clone().map(Spanned::into_inner);
        (!url.0.is_empty() || debian.is_some()).then_some(Origin::Upstream { url, debian })
    }

    pub(super) fn address_span(&self) -> Option<std::ops::Range<usize>> {
        self.url.as_ref().map(Spanned::span).or(self.debian.as_ref().map(Spanned::span))
    }
}

pub(super) type Dependencies = IndexMap<Spanned<Name>, Wanted>;

/// A constraint, or `false` to drop a dependency on some platforms.
pub(super) struct Wanted(pub(super) Option<Constraint>);

impl<'de> Deserialize<'de> for Wanted {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Build {
    /// The build system to configure, run and install with.
    pub(super) system: Option<Spanned<System>>,
    /// A script for `bash -e`, in place of a system.
    pub(super) script: Option<Spanned<String>>,
    /// A script to run first, in the same shell.
    pub(super) before: Option<String>,
    /// A script to run once the build has installed its files.
    pub(super) after: Option<String>,
    /// The folder of the source tree to start in.
    pub(super) folder: Option<InnerPath>,
    /// The build system's own settings.
    #[serde(default)]
    pub(super) options: IndexMap<Spanned<Name>, OptionValue>,
    /// More variables.
    #[serde(default)]
    pub(super) env: IndexMap<Variable, String>,
    /// conda-forge packages to run on the build machine. `abismith lock` pins them beside the recipe.
    pub(super) tools: Option<Spanned<Vec<Spec>>>,
    /// Whether the build needs gfortran. This adds the tag `libgfortran5`.
    pub(super) fortran: Option<bool>,
    /// The oldest glibc to run on.
    pub(super) glibc: Option<Spanned<DottedVersion>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum System {
    Cmake,
    Meson,
    Autotools,
    Make,
    Cargo,
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(crate) enum OptionValue {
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Products {
    pub(super) libraries: Option<Vec<audit::Library>>,
    pub(super) executables: Option<Vec<Name>>,
    pub(super) files: Option<Vec<InnerPath>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Test {
    pub(super) source: Option<Spanned<InnerPath>>,
    pub(super) executable: Option<Spanned<Name>>,
    pub(super) platform: Option<Spanned<Platform>>,
    #[serde(default)]
    pub(super) flags: Vec<String>,
    #[serde(default)]
    pub(super) args: Vec<String>,
    #[serde(default)]
    pub(super) env: IndexMap<Variable, String>,
    pub(super) timeout: Option<u32>,
}
