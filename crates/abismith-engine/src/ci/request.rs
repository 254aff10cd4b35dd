//! The recipes and platforms that the user wants jobs for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use abismith_common::{Error, Result};
use abismith_platform::Selector;

use super::graph::Graph;
use super::parallel;
use super::survey::Survey;
use crate::build::PlanOptions;
use crate::recipe::{self, Recipe};
use crate::util::catalog::{Catalog, Location};

pub struct MatrixRequest {
    /// The folder that the jobs' commands run in.
    pub(super) here: PathBuf,
    pub(super) catalog: Catalog,
    recipes: Vec<Arc<Recipe>>,
    pub(super) options: PlanOptions,
    pub(super) threads: usize,
}

fn own_recipes(catalog: &Catalog) -> Result<Vec<Location>> {
    let folders = catalog.folders("recipes").filter(|folder| matches!(folder, Location::Disk(_)));
    let files = folders.flat_map(|folder| {
        folder.names().into_iter().map(move |name| folder.parent().join(&recipe::catalog_path(&name)))
    });
    Some(Vec::from_iter(files.filter(Location::is_file))).filter(|files| !files.is_empty()).ok_or_else(|| {
        Error::input("there is no recipes/NAME/recipe.toml in or around this folder")
            .help("run this in your repository of recipes, or name some")
    })
}

impl MatrixRequest {
    /// If `recipes` is empty, it takes every recipe of the repository around `here`.
    pub fn new(here: &Path, recipes: &[PathBuf], options: PlanOptions, threads: usize) -> Result<Self> {
        let catalog = Catalog::built_in().preferring(here);
        let read = if recipes.is_empty() {
            parallel::map(&own_recipes(&catalog)?, threads, |file| Recipe::load(file.clone()))?
        } else {
            parallel::map(recipes, threads, |argument| Recipe::find(&catalog, argument))?
        };
        let mut request = Self { here: here.to_owned(), catalog, recipes: Vec::new(), options, threads };
        let mut read: Vec<Recipe> = read.into_iter().collect::<Result<_>>()?;
        read.sort_by_cached_key(Recipe::is_other_version);
        read.into_iter().try_for_each(|recipe| request.add(Arc::new(recipe)))?;
        Ok(request)
    }

    fn add(&mut self, recipe: Arc<Recipe>) -> Result<()> {
        let name = &recipe.package().name;
        if self.options.named.contains_key(name) && recipe.is_other_version() {
            let is_new = self.recipes.iter().all(|other| other.location != recipe.location);
            self.recipes.extend(is_new.then_some(recipe));
            return Ok(());
        }
        match self.options.named.insert(name.clone(), recipe.location.clone()) {
            Some(other) if other == recipe.location => Ok(()),
            Some(other) => Err(Error::input(format!("{other} and {} are both recipes of {name}", recipe.location))
                .help("give one of the packages another name")),
            None => {
                self.options.loaded.insert(name.clone(), recipe.clone());
                self.recipes.push(recipe);
                Ok(())
            }
        }
    }

    /// The recipes' jobs for the `platforms` that they support. Each of `platforms` is a triple or a selector.
    pub fn graph(&self, platforms: &[String]) -> Result<Graph> {
        parallel::with_large_stack(|| {
            let mut survey = Survey::new(self);
            for argument in platforms {
                let triple = argument.parse().ok();
                let selector: Option<Selector> = triple.is_none().then(|| argument.parse()).transpose()?;
                let mut count = 0;
                for recipe in &self.recipes {
                    count += survey.add(recipe, triple.as_ref(), selector.as_ref())?;
                }
                if count == 0 {
                    return Err(Error::input(format!("none of these recipes has a platform that is `{argument}`"))
                        .help("`abismith platform --list` shows those with a toolchain"));
                }
            }
            Ok(survey.graph)
        })?
    }

    /// The same request, with each of its paths moved. Its recipes are read as they are needed.
    pub(super) fn moved(&self, map_path: impl Fn(&Path) -> PathBuf) -> Self {
        let named = self.options.named.iter().map(|(name, file)| (name.clone(), file.moved(&map_path))).collect();
        let excluded_from_sources = self.options.excluded_from_sources.iter().map(|path| map_path(path)).collect();
        let (msvc_sdk, macos_sdk) = (self.options.msvc_sdk.clone(), self.options.macos_sdk.clone());
        let options = PlanOptions { msvc_sdk, macos_sdk, excluded_from_sources, named, ..PlanOptions::default() };
        let here = map_path(&self.here);
        Self { catalog: Catalog::built_in().preferring(&here), here, recipes: Vec::new(), options, ..*self }
    }
}
