//! Recipes: a parsed [`Recipe`] covers all its platforms, and resolves to a [`ResolvedRecipe`] for one.

mod audit;
mod dependencies;
mod edit;
mod file_cache;
mod julia;
mod parsed;
mod pinning;
mod release_names;
mod resolve;
mod resolved;
mod schema;
mod sources;
mod sycl;
mod tools;
mod update;
mod variants;

use std::path::Path;
use std::sync::OnceLock;

use abismith_common::{Error, Result, suggest};
use abismith_platform::{Platform, Selector};
use indexmap::IndexMap;
use toml::Spanned;

use crate::util::catalog::{Catalog, Location};
use crate::util::document::Document;
use crate::util::names::Name;
use parsed::SettingsLayer;

pub use audit::{Allowance, AuditSettings, DeviceSettings};
pub use julia::{DlopenSetting, JuliaIdentifier, JuliaNames};
pub use parsed::{BuildMode, OptionValue, OutputTable, PackageTable, ProductSearch, ScriptTool};
pub use pinning::Repin;
pub use release_names::ReleaseName;
pub use resolved::{
    BuildMethod, BuildOptions, Dependency, DependencyRole, Patch, Products, Program, ResolvedRecipe, Source, Test,
    Unpacking,
};
pub use schema::schema;
pub use sycl::SyclSettings;
pub use update::Update;
pub(crate) use variants::MAX_VARIANTS;

pub(crate) const FILE_NAME: &str = "recipe.toml";

pub struct Recipe {
    pub location: Location,
    document: Document,
    package: Spanned<PackageTable>,
    variants: variants::Variants,
    base: SettingsLayer,
    overrides: IndexMap<Selector, SettingsLayer>,
    files: file_cache::FileCache,
    /// The lock file, read once when the first platform needs it.
    lock: OnceLock<Result<tools::ToolsLock>>,
}

/// Where the catalog keeps the recipe of this name.
pub fn catalog_path(name: &str) -> String {
    format!("recipes/{name}/{FILE_NAME}")
}

pub fn names(catalog: &Catalog) -> std::collections::BTreeSet<String> {
    let mut names: std::collections::BTreeSet<_> =
        catalog.folders("recipes").flat_map(|folder| folder.names()).collect();
    names.retain(|name| catalog.find(&catalog_path(name)).is_some());
    names
}

impl Recipe {
    /// `argument` is a recipe's file, its folder or its name.
    pub fn find(catalog: &Catalog, argument: &Path) -> Result<Self> {
        let file = if argument.is_dir() { argument.join(FILE_NAME) } else { argument.to_owned() };
        let name = argument.to_str().filter(|name| name.parse::<Name>().is_ok());
        // A built program or a source folder may well have the recipe's name.
        if file.is_file() && (name.is_none() || file.extension().is_some_and(|extension| extension == "toml")) {
            return Self::load(Location::Disk(fs_err::canonicalize(file)?));
        }
        match name.filter(|name| !name.ends_with(".toml")) {
            Some(name) => match catalog.find(&catalog_path(name)) {
                Some(location) => Self::load(location),
                None if argument.is_dir() => Err(Error::input(format!("{} does not exist", file.display()))),
                None => Err(Error::input(format!("there is no recipe named `{name}`"))
                    .help(suggest::advice(name, names(catalog)))),
            },
            None => Err(Error::input(format!("{} does not exist", file.display()))),
        }
    }

    pub fn load(location: Location) -> Result<Self> {
        let document = location.document()?;
        let (package, variants, base, overrides) = document.parse::<parsed::RecipeFile>()?.into_parts();
        let recipe = Self {
            location,
            document,
            package,
            variants,
            base,
            overrides,
            files: Default::default(),
            lock: OnceLock::new(),
        };
        recipe.check_product_names().map(|()| recipe)
    }

    /// Whether its folder is `NAME@VERSION`. Such a recipe is a dependency only where `NAME` is at the wrong version.
    pub fn is_other_version(&self) -> bool {
        self.label() != *self.package().name
    }

    /// What tells it from the other recipes of its repository: its folder if that is `NAME@VERSION`, or else its name.
    pub fn label(&self) -> String {
        let (folder, name) = (self.location.parent().to_string(), &self.package().name);
        let folder = abismith_abi::file_names::file_name(&folder);
        if folder.starts_with(&format!("{name}@")) { folder.to_owned() } else { name.to_string() }
    }

    pub fn package(&self) -> &PackageTable {
        self.package.get_ref()
    }

    /// Whether `platforms` has this one, even if it is then listed as unsupported.
    pub fn lists(&self, platform: &Platform) -> bool {
        self.package().platforms.as_ref().is_none_or(|listed| listed.iter().any(|selector| selector.selects(platform)))
    }

    pub fn supports(&self, platform: &Platform) -> bool {
        self.lists(platform) && !self.package().unsupported.keys().any(|selector| selector.selects(platform))
    }

    /// Why `platform` is refused, and which of the `buildable` ones to ask for instead.
    pub fn unsupported_platform_error<'a>(
        &self,
        platform: &Platform,
        buildable: impl Iterator<Item = &'a Platform>,
    ) -> Error {
        let package = self.package();
        let mut message = format!("{} cannot be built for {platform}", package.name);
        let reason = package.unsupported.iter().find(|(selector, _)| selector.selects(platform)).map(|(_, it)| it);
        if let Some(reason) = reason {
            message = format!("{message}: {reason}");
        }
        let supported: Vec<&Platform> = buildable.filter(|other| self.supports(other)).collect();
        let nearest = supported.iter().find(|other| other.shares_machine_with(platform));
        let listed: Vec<String> = supported.iter().map(ToString::to_string).collect();
        Error::input(message)
            .shared_by_platforms(format!("{} {reason:?}", package.name))
            .maybe_help(nearest.map(|other| format!("build it with `-p {other}`")))
            .maybe_help((!listed.is_empty()).then(|| format!("its platforms are {}", listed.join(", "))))
    }

    fn layers(&self) -> impl Iterator<Item = &SettingsLayer> {
        [&self.base].into_iter().chain(self.overrides.values())
    }

    /// The sources of every platform.
    fn all_sources(&self) -> impl Iterator<Item = &parsed::SourceTable> {
        self.layers().flat_map(|layer| layer.source.iter().flatten()).map(Spanned::get_ref)
    }

    fn layers_for(&self, platform: &Platform) -> Vec<&SettingsLayer> {
        let overrides = self.overrides.iter().filter(|(selector, _)| selector.selects(platform));
        [&self.base].into_iter().chain(overrides.map(|(_, layer)| layer)).collect()
    }

    pub fn target_selectors(&self) -> impl Iterator<Item = &Selector> {
        self.overrides.keys()
    }
}
