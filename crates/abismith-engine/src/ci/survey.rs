//! Builds the graph from the recipes' dependency lists alone, which is much faster than planning every build.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use abismith_common::{Error, Result};
use abismith_platform::{Platform, Selector};

use super::MatrixRequest;
use super::graph::{CiJob, Graph};
use crate::build::{CatalogMatch, Planners};
use crate::recipe::{self, Recipe};
use crate::toolchain::Definitions;
use crate::util::catalog::{Catalog, Location};
use crate::util::memo::Memo;
use crate::util::names::Name;

/// A recipe, with the data that is the same for all its platforms.
struct SurveyedRecipe {
    number: usize,
    recipe: Arc<Recipe>,
    catalog: Catalog,
    definitions: Rc<Definitions>,
    /// Whether `build` finds the recipe by name: from the request's folder, and from the recipe's own repository.
    is_listed_here: bool,
    is_listed_in_own_repository: bool,
    is_other_version: bool,
    has_other_versions: bool,
}

pub(super) struct Survey<'a> {
    request: &'a MatrixRequest,
    /// By label.
    entries: HashMap<String, Rc<SurveyedRecipe>>,
    planners: Planners<'a>,
    definitions: Memo<Catalog, Result<Rc<Definitions>>>,
    /// Each job's index in the graph. It is `None` until all the job's dependencies have been added.
    job_indexes: HashMap<(usize, Platform), Option<usize>>,
    /// For each job, the paths of the recipes that it builds and that `build` cannot find by name.
    unlisted_paths: Vec<BTreeSet<String>>,
    pub(super) graph: Graph,
}

impl<'a> Survey<'a> {
    pub(super) fn new(request: &'a MatrixRequest) -> Self {
        let (entries, definitions, job_indexes, unlisted_paths, graph) = Default::default();
        let planners = Planners::new(&request.options);
        Self { request, entries, planners, definitions, job_indexes, unlisted_paths, graph }
    }

    /// Adds the recipe's variants of `triple`, or else those that `selector` picks, and counts them.
    pub(super) fn add(
        &mut self,
        recipe: &Arc<Recipe>,
        triple: Option<&Platform>,
        selector: Option<&Selector>,
    ) -> Result<usize> {
        let (entry, mut count) = (self.entry(recipe)?, 0);
        for platform in triple.into_iter().chain(entry.definitions.platforms().filter(|_| triple.is_none())) {
            for variant in recipe.variants(platform, &entry.definitions)? {
                if selector.is_none_or(|selector| selector.asks_for(&variant)) {
                    self.visit(&entry, &variant).ok_or_else(|| self.planning_error(&entry, &variant))?;
                    count += 1;
                }
            }
        }
        Ok(count)
    }

    /// The planner hits the same error, and can say where it is.
    fn planning_error(&mut self, entry: &SurveyedRecipe, platform: &Platform) -> Error {
        let planner = self.planners.for_catalog(&entry.catalog);
        planner.and_then(|planner| planner.plan(&entry.recipe, platform)).err().unwrap_or_else(|| {
            Error::input(format!("what {} needs cannot be built by itself for {platform}", entry.recipe.location))
        })
    }

    fn entry(&mut self, recipe: &Arc<Recipe>) -> Result<Rc<SurveyedRecipe>> {
        let name = &recipe.package().name;
        // This runs for every dependency of every job, and a label takes a while to make.
        if let Some(entry) = self.entries.get(&**name).filter(|entry| Arc::ptr_eq(&entry.recipe, recipe)) {
            return Ok(entry.clone());
        }
        let key = recipe.label();
        if !self.entries.contains_key(&key) {
            let catalog = self.request.catalog.around(&recipe.location);
            let is_listed =
                |catalog: &Catalog| catalog.find(&recipe::catalog_path(name)).as_ref() == Some(&recipe.location);
            let entry = SurveyedRecipe {
                number: self.entries.len(),
                recipe: recipe.clone(),
                definitions: self.definitions.get_or(&catalog, || Definitions::load(&catalog).map(Rc::new))?,
                is_listed_here: is_listed(&self.request.catalog),
                is_listed_in_own_repository: is_listed(&catalog),
                is_other_version: recipe.is_other_version(),
                has_other_versions: !self.request.options.cache.other_versions(recipe).is_empty(),
                catalog,
            };
            self.entries.insert(key.clone(), Rc::new(entry));
        }
        Ok(self.entries[&key].clone())
    }

    /// The recipe that provides a dependency. It is `Some(None)` for an artifact, and `None` on an error.
    fn provider(&mut self, user: &SurveyedRecipe, name: &Name) -> Option<Option<Rc<SurveyedRecipe>>> {
        let options = &self.request.options;
        let recipe = match options.loaded.get(name) {
            Some(recipe) => Some(recipe.clone()),
            None => match options.cache.find(&user.catalog, name)? {
                CatalogMatch::Recipe(file) => {
                    Some(options.cache.recipe(&file).ok().filter(|it| it.package().name == *name)?)
                }
                CatalogMatch::Artifact(_) => None,
            },
        };
        recipe.map(|recipe| self.entry(&recipe)).transpose().ok()
    }

    /// The builds that must come first. Only the planner knows which it takes of a recipe's several versions.
    fn prerequisites(
        &mut self,
        entry: &SurveyedRecipe,
        platform: &Platform,
    ) -> Option<Vec<(Rc<SurveyedRecipe>, Platform)>> {
        let mut dependencies = entry.recipe.dependencies_on(platform);
        dependencies.sort_by(|one, other| one.name.cmp(&other.name));
        let (mut found, mut has_choice) = (Vec::new(), false);
        for dependency in dependencies {
            let wanted = dependency.platform_for(platform);
            let other = self.provider(entry, &dependency.name)?;
            if let Some(other) = other.filter(|other| !entry.recipe.goes_without(&other.recipe, &wanted)) {
                has_choice |= other.has_other_versions;
                found.push(other.recipe.variant_for(&wanted, &entry.definitions).ok().map(|variant| (other, variant)));
            }
        }
        if !has_choice {
            return found.into_iter().collect();
        }
        let plan = self.planners.for_catalog(&entry.catalog).ok()?.plan(&entry.recipe, platform).ok()?;
        let planned = plan.prerequisites().map(|other| {
            let recipe = self.request.options.cache.recipe(&other.location).ok()?;
            Some((self.entry(&recipe).ok()?, other.recipe.platform.clone()))
        });
        planned.collect()
    }

    /// The job's index in the graph, or `None` if it cannot be built.
    fn visit(&mut self, entry: &SurveyedRecipe, platform: &Platform) -> Option<usize> {
        let identity = (entry.number, platform.clone());
        if let Some(index) = self.job_indexes.get(&identity) {
            return *index;
        }
        (entry.recipe.supports(platform) && entry.definitions.get(platform).is_some()).then_some(())?;
        self.job_indexes.insert(identity.clone(), None);
        let (mut earlier, mut unlisted_paths) = (Vec::new(), BTreeSet::new());
        for (other, variant) in self.prerequisites(entry, platform)? {
            let index = self.visit(&other, &variant)?;
            unlisted_paths.extend(self.unlisted_paths[index].iter().cloned());
            earlier.extend((!earlier.contains(&index)).then_some(index));
        }
        let own = match &entry.recipe.location {
            // The dot keeps a path from being read as a flag.
            Location::Disk(file) if !entry.is_listed_here => {
                Path::new(".").join(file.strip_prefix(&self.request.here).unwrap_or(file)).display().to_string()
            }
            _ => entry.recipe.package().name.to_string(),
        };
        let arguments = unlisted_paths.iter().cloned().chain([own.clone()]).collect();
        // `build` finds another version by itself.
        unlisted_paths.extend((!entry.is_listed_in_own_repository && !entry.is_other_version).then_some(own));
        self.unlisted_paths.push(unlisted_paths);
        let index = self.graph.push(CiJob::new(entry.recipe.clone(), platform, arguments), earlier);
        self.job_indexes.insert(identity, Some(index));
        Some(index)
    }
}
