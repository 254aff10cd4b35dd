//! Recipes: a parsed [`Recipe`] covers all its platforms, and resolves to a [`ResolvedRecipe`] for one.

mod audit;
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
pub use julia::JuliaNames;
pub use parsed::{OptionValue, OutputTable, PackageTable};
pub use pinning::Repin;
pub use release_names::ReleaseName;
pub use resolved::{
    BuildMethod, BuildOptions, Dependency, DependencyRole, Patch, Products, Program, ResolvedRecipe, Source, Test,
};
pub use schema::schema;
pub use sycl::SyclSettings;
pub use update::Update;

const FILE_NAME: &str = "recipe.toml";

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

impl SettingsLayer {
    fn dependency_tables(&self) -> [&Option<parsed::DependencyTable>; 3] {
        [&self.dependencies, &self.build_dependencies, &self.test_dependencies]
    }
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
        recipe.check_julia_variables().map(|()| recipe)
    }

    pub fn package(&self) -> &PackageTable {
        self.package.get_ref()
    }

    pub fn supports(&self, platform: &Platform) -> bool {
        let package = self.package();
        package.platforms.as_ref().is_none_or(|listed| listed.iter().any(|selector| selector.selects(platform)))
            && !package.unsupported.keys().any(|selector| selector.selects(platform))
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

    /// What [`Self::resolve`] would list as its dependencies, each once.
    pub fn dependency_names_on(&self, platform: &Platform) -> Vec<&Name> {
        let mut is_wanted = std::collections::BTreeMap::new();
        for layer in self.layers_for(platform) {
            for (role, table) in layer.dependency_tables().into_iter().enumerate() {
                is_wanted.extend(table.iter().flatten().map(|(name, it)| ((name.get_ref(), role), it.0.is_some())));
            }
        }
        let mut names: Vec<_> = is_wanted.into_iter().filter_map(|((name, _), is)| is.then_some(name)).collect();
        names.dedup();
        names
    }

    /// What it depends on, on any platform.
    pub fn dependency_names(&self) -> impl Iterator<Item = &str> {
        let tables = self.layers().flat_map(SettingsLayer::dependency_tables);
        tables.flatten().flat_map(IndexMap::keys).map(|name| &**name.get_ref())
    }
}
