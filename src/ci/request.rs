//! Which jobs are asked for, and planning them on all cores.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::graph::{Graph, Job};
use super::history::Revision;
use crate::build::{self, Plan, PlanOptions, Planners};
use crate::catalog::{Catalog, Location};
use crate::error::{Error, Result};
use crate::files::snapshot;
use crate::platform::{Platform, Selector};
use crate::recipe::{self, Recipe};
use crate::toolchain::Definitions;

/// Planning goes down a chain of dependencies by recursion.
const STACK: usize = 256 << 20;

pub(crate) struct Request {
    /// The folder that the jobs' commands run in.
    here: PathBuf,
    catalog: Catalog,
    /// Each with the catalog of its dependencies.
    recipes: Vec<(Arc<Recipe>, Catalog)>,
    options: PlanOptions,
    platforms: Vec<String>,
    threads: usize,
    /// Whether a recipe that cannot be read or planned is left out.
    is_lenient: bool,
    /// Whether the catalog has each recipe under its name.
    are_all_listed: bool,
}

/// Plans for different platforms share nothing, so each of these is one thread's work.
struct Column<'a> {
    argument: &'a str,
    platform: Platform,
    selector: Option<Selector>,
}

/// The results in the items' order. Each thread works within one [`snapshot`].
pub(super) fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Relaxed)).and_then(|index| Some((index, work(items.get(index)?))));
    std::thread::scope(|scope| {
        let start = |_| {
            let thread = std::thread::Builder::new().stack_size(STACK);
            thread.spawn_scoped(scope, || snapshot(|| std::iter::from_fn(&take).collect::<Vec<_>>()))
        };
        let threads = (0..threads.min(items.len())).map(start).collect::<Result<Vec<_>, _>>()?;
        let ended = threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let mut results: Vec<_> = ended.flatten().collect();
        results.sort_unstable_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    })
}

/// Whether `build` comes to this recipe by its name alone.
fn is_listed(catalog: &Catalog, name: &str, location: &Location) -> bool {
    catalog.find(&recipe::catalog_path(name)).as_ref() == Some(location)
}

impl Request {
    /// With no `recipes`, all those of the repository around `here`. With no `platforms`, all of theirs.
    pub(crate) fn new(
        here: &Path,
        recipes: &[PathBuf],
        platforms: &[String],
        options: PlanOptions,
        threads: usize,
    ) -> Result<Self> {
        let catalog = Catalog::built_in().preferring(here);
        let read = if recipes.is_empty() {
            let folders = catalog.folders("recipes").filter(|folder| matches!(folder, Location::Disk(_)));
            let files = folders.flat_map(|folder| {
                folder.names().into_iter().map(move |name| folder.parent().join(&recipe::catalog_path(&name)))
            });
            let files: Vec<_> = files.filter(Location::is_file).collect();
            if files.is_empty() {
                return Err(Error::input("there is no recipes/NAME/recipe.toml in or around this folder")
                    .help("run this in your repository of recipes, or name some"));
            }
            map(&files, threads, |file| Recipe::load(file.clone()))?
        } else {
            map(recipes, threads, |argument| Recipe::find(&catalog, argument))?
        };
        let platforms = if platforms.is_empty() { vec!["all".to_owned()] } else { platforms.to_vec() };
        let (here, recipes) = (here.to_owned(), Vec::new());
        let mut request =
            Self { here, catalog, recipes, options, platforms, threads, is_lenient: false, are_all_listed: true };
        read.into_iter().try_for_each(|recipe| request.add(recipe?))?;
        Ok(request)
    }

    fn add(&mut self, recipe: Recipe) -> Result<()> {
        let (name, recipe) = (recipe.package().name.clone(), Arc::new(recipe));
        match self.options.named.insert(name.clone(), recipe.location.clone()) {
            Some(other) if other == recipe.location => return Ok(()),
            Some(other) => {
                return Err(Error::input(format!("{other} and {} are both recipes of {name}", recipe.location))
                    .help("give one of the packages another name"));
            }
            None => {}
        }
        self.are_all_listed &= is_listed(&self.catalog, &name, &recipe.location);
        self.options.loaded.insert(name, recipe.clone());
        let catalog = self.catalog.around(&recipe.location);
        self.recipes.push((recipe, catalog));
        Ok(())
    }

    /// The same request, of the files as they were. What was missing or broken then has no job.
    fn at(&self, revision: &Revision) -> Result<Self> {
        let here = revision.then(&self.here);
        let options = PlanOptions {
            not_source: self.options.not_source.iter().map(|path| revision.then(path)).collect(),
            named: HashMap::new(),
            loaded: HashMap::new(),
            ..self.options.clone()
        };
        let (catalog, platforms) = (Catalog::built_in().preferring(&here), self.platforms.clone());
        let mut request = Self { here, catalog, recipes: Vec::new(), options, platforms, is_lenient: true, ..*self };
        let read = map(&self.recipes, self.threads, |(recipe, _)| match &recipe.location {
            Location::Disk(path) => Recipe::load(Location::Disk(revision.then(path))),
            built_in => Recipe::load(built_in.clone()),
        })?;
        read.into_iter().flatten().for_each(|recipe| _ = request.add(recipe));
        Ok(request)
    }

    fn columns(&self) -> Result<Vec<Column<'_>>> {
        let mut defined = std::collections::BTreeSet::new();
        for catalog in self.recipes.iter().map(|(_, catalog)| catalog).collect::<HashSet<_>>() {
            defined.extend(Definitions::load(catalog)?.platforms().cloned());
        }
        let mut columns = Vec::new();
        for argument in &self.platforms {
            match argument.parse() {
                Ok(platform) => columns.push(Column { argument, platform, selector: None }),
                Err(_) => {
                    let selector: Selector = argument.parse()?;
                    let column = |platform| Column { argument, platform, selector: Some(selector.clone()) };
                    columns.extend(defined.iter().cloned().map(column));
                }
            }
        }
        Ok(columns)
    }

    fn jobs(&self, column: &Column<'_>) -> Result<Vec<Job>> {
        let (mut planners, mut plans) = (Planners::new(&self.options), Vec::new());
        for (recipe, catalog) in &self.recipes {
            let planner = planners.of(catalog)?;
            if column.selector.is_some() && planner.definitions.get(&column.platform).is_none() {
                continue;
            }
            let variants = match recipe.variants(&column.platform, &planner.definitions) {
                Err(_) if self.is_lenient => continue,
                variants => variants?,
            };
            for variant in variants.iter().filter(|it| column.selector.as_ref().is_none_or(|only| only.selects(it))) {
                match planner.plan(recipe, variant) {
                    Err(_) if self.is_lenient => {}
                    plan => plans.push(plan?),
                }
            }
        }
        build::in_order(&plans).iter().map(|plan| Job::of(plan, self.arguments(plan))).collect()
    }

    /// What `build` must be given: the recipe, and any that it needs and would not find.
    fn arguments(&self, plan: &Arc<Plan>) -> Vec<String> {
        let argument = |plan: &Plan| match &plan.location {
            Location::Disk(file) if !is_listed(&self.catalog, &plan.recipe.package.name, &plan.location) => {
                // The dot keeps a name from being read as a flag.
                Path::new(".").join(file.strip_prefix(&self.here).unwrap_or(file)).display().to_string()
            }
            _ => plan.recipe.package.name.to_string(),
        };
        if self.are_all_listed {
            return vec![plan.recipe.package.name.to_string()];
        }
        let catalog = self.catalog.around(&plan.location);
        let mut needed = build::in_order(std::slice::from_ref(plan));
        needed.retain(|other| {
            Arc::ptr_eq(other, plan) || !is_listed(&catalog, &other.recipe.package.name, &other.location)
        });
        needed.iter().map(|plan| argument(plan)).collect()
    }

    pub(crate) fn graph(&self) -> Result<Graph> {
        let columns = self.columns()?;
        let jobs = map(&columns, self.threads, |column| self.jobs(column))?.into_iter().collect::<Result<Vec<_>>>()?;
        let used: Vec<_> = columns.iter().zip(&jobs).filter(|(_, jobs)| !jobs.is_empty()).collect();
        let is_idle = |argument: &&String| used.iter().all(|(column, _)| column.argument != *argument);
        if let Some(argument) = self.platforms.iter().find(is_idle).filter(|_| !self.is_lenient) {
            return Err(Error::input(format!("none of these recipes has a platform that is `{argument}`"))
                .help("`abismith platform --list` shows those with a toolchain"));
        }
        Ok(Graph::new(jobs.into_iter().flatten()))
    }

    /// The jobs that are new since `revision` of the Git checkout, or that had other inputs there.
    pub(crate) fn changed_since(&self, revision: &str) -> Result<Graph> {
        let (revision, now) = (Revision::check_out(&self.here, revision)?, self.graph()?);
        // Platform files that could not be read then leave nothing to compare with.
        let then = self.at(&revision)?.graph().unwrap_or_default();
        // A recipe that is new in a repository may be built in too, and would then seem to have been there.
        let known: HashSet<_> = then.jobs.iter().map(|job| (job.key, job.is_built_in)).collect();
        let is_changed: Vec<_> = now.jobs.iter().map(|job| !known.contains(&(job.key, job.is_built_in))).collect();
        Ok(now.keeping(&is_changed))
    }
}
