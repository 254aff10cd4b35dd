//! What planning has read from the disk. Each platform of a recipe needs the same files, so they are read once.

use std::collections::BTreeSet;
use std::sync::Arc;

use abismith_common::Result;

use super::local_source::LocalSource;
use super::planner::{CatalogMatch, find};
use crate::recipe::Recipe;
use crate::toolchain::PackageCache;
use crate::util::catalog::{Catalog, Location};
use crate::util::files::{Tree, TreeListing};
use crate::util::memo::Memo;

/// This cache does not notice changes to files that it has read, so it must not outlive the planning of one command.
#[derive(Default)]
pub struct PlanCache {
    pub(super) packages: PackageCache,
    names: Memo<(Catalog, String), Option<CatalogMatch>>,
    catalogs: Memo<(Catalog, Location), Catalog>,
    folders: Memo<Location, Arc<BTreeSet<String>>>,
    recipes: Memo<Location, Result<Arc<Recipe>>>,
    local_sources: Memo<LocalSource, Result<(TreeListing, Tree)>>,
}

impl PlanCache {
    /// What a dependency's name stands for.
    pub(crate) fn find(&self, catalog: &Catalog, name: &str) -> Option<CatalogMatch> {
        self.names.get_or(&(catalog.clone(), name.to_owned()), || find(catalog, name))
    }

    /// The catalog with the repository that holds `file` in front.
    pub(crate) fn catalog_around(&self, catalog: &Catalog, file: &Location) -> Catalog {
        self.catalogs.get_or(&(catalog.clone(), file.clone()), || catalog.around(file))
    }

    pub(super) fn folder_names(&self, folder: &Location) -> Arc<BTreeSet<String>> {
        self.folders.get_or(folder, || Arc::new(folder.names()))
    }

    /// The folders `NAME@VERSION` beside a recipe's own.
    pub(crate) fn other_versions(&self, recipe: &Recipe) -> Vec<Location> {
        let (folder, start) = (recipe.location.parent().parent(), format!("{}@", recipe.package().name));
        let names = self.folder_names(&folder);
        names.range(start.clone()..).take_while(|name| name.starts_with(&start)).map(|name| folder.join(name)).collect()
    }

    pub(crate) fn recipe(&self, file: &Location) -> Result<Arc<Recipe>> {
        self.recipes.get_or(file, || Recipe::load(file.clone()).map(Arc::new))
    }

    pub(super) fn local_source(&self, source: &LocalSource) -> Result<(TreeListing, Tree)> {
        self.local_sources.get_or(source, || source.tree().and_then(|tree| Ok((tree.listing()?, tree))))
    }
}
