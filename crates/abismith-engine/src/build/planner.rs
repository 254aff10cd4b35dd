//! Works out all that a build depends on, and its cache key, without downloading or running anything.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use abismith_common::{Error, Result, suggest};
use abismith_platform::{DottedVersion, Platform};

use super::inputs::InputHashes;
use super::local_source::LocalSource;
use super::plan::{
    Plan, PlannedDependency, PlannedSource, Provider, closure, require_one_library_of_each_name,
    require_one_version_of_each,
};
use super::plan_cache::PlanCache;
use super::systems::{RustStd, Setup};
use crate::fetch::artifact::Artifact;
use crate::fetch::artifact::versions::{self, Versions};
use crate::recipe::{self, DependencyRole, Program, Recipe, ResolvedRecipe};
use crate::toolchain::sandbox::layout;
use crate::toolchain::{Choices, Definitions, Features, Packages, Toolchain};
use crate::util::catalog::{Catalog, Location};
use crate::util::names::{Constraint, Name, Version};

/// More stack than planning one recipe takes.
const STACK_MARGIN: usize = 512 * 1024;

type Targets = std::collections::BTreeSet<abismith_abi::device::SyclTarget>;

type ToolchainRequest = (Platform, Option<DottedVersion>, Features, Option<Targets>);

#[derive(Default)]
pub struct PlanOptions {
    pub msvc_sdk: Option<PathBuf>,
    pub macos_sdk: Option<PathBuf>,
    /// Folders that are not part of a source even if they are inside it: the output and the cache.
    pub excluded_from_sources: Vec<PathBuf>,
    /// Recipes that the command names. They override the catalog's, even when they are needed as dependencies.
    pub named: HashMap<Name, Location>,
    /// Recipes that need not be read again.
    pub loaded: HashMap<Name, Arc<Recipe>>,
    pub cache: PlanCache,
}

pub struct Planner<'a> {
    catalog: Catalog,
    pub definitions: Definitions,
    options: &'a PlanOptions,
    toolchains: HashMap<ToolchainRequest, Arc<Toolchain>>,
    plans: HashMap<(Location, Platform), Arc<Plan>>,
    artifacts: HashMap<Name, Versions>,
    chosen: HashMap<(Name, Constraint, Option<Version>, Platform), Arc<Artifact>>,
    /// The recipes being planned, outermost first. A cross build may run its own build for the build machine.
    chain: Vec<(Name, Platform)>,
}

impl<'a> Planner<'a> {
    pub fn new(catalog: Catalog, options: &'a PlanOptions) -> Result<Self> {
        let (toolchains, plans, artifacts, chosen, chain) = Default::default();
        Ok(Self {
            definitions: Definitions::load(&catalog)?,
            catalog,
            options,
            toolchains,
            plans,
            artifacts,
            chosen,
            chain,
        })
    }

    pub fn plan(&mut self, recipe: &Recipe, platform: &Platform) -> Result<Arc<Plan>> {
        let identity = (recipe.location.clone(), platform.clone());
        if let Some(plan) = self.plans.get(&identity) {
            return Ok(plan.clone());
        }
        if !recipe.supports(platform) {
            return Err(recipe.unsupported_platform_error(platform, self.definitions.platforms()));
        }
        if self.definitions.get(platform).is_none() {
            return Err(self.definitions.no_toolchain(platform));
        }
        self.chain.push((recipe.package().name.clone(), platform.untagged()));
        // This recurses once for each level of dependencies.
        let plan = stacker::maybe_grow(STACK_MARGIN, 16 * STACK_MARGIN, || {
            recipe.resolve(platform).and_then(|resolved| self.complete(resolved, recipe))
        });
        self.chain.pop();
        Ok(self.plans.entry(identity).or_insert(Arc::new(plan?)).clone())
    }

    fn complete(&mut self, recipe: ResolvedRecipe, whole: &Recipe) -> Result<Plan> {
        let location = whole.location.clone();
        let floor = recipe.glibc.as_ref().map(|(floor, _)| floor);
        let sycl = recipe.sycl.as_ref().map(|sycl| &sycl.targets);
        let rust_std = recipe.runs_cargo() && RustStd::of(&recipe.platform, self.packages())? == RustStd::Compiled;
        let features = Features { rust_std, ..recipe.features.clone() };
        let toolchain = self.toolchain(&recipe.platform, floor, &features, sycl).map_err(|error| {
            match (&recipe.glibc, &recipe.sycl) {
                (Some((floor, span)), _) if self.definitions.lacks_glibc(&recipe.platform, floor) => {
                    recipe.document.error_at(span.clone(), error)
                }
                (_, Some(sycl)) if error.excerpt.is_none() => recipe.document.error_at(sycl.span.clone(), error),
                _ => error,
            }
        })?;
        let setup = Setup::new(&recipe, &toolchain, self.packages())?;
        let mut test_toolchains = HashMap::new();
        for test in &recipe.tests {
            if let Program::Compiled { platform, .. } = &test.program {
                let tester = match *platform == recipe.platform {
                    true => toolchain.clone(),
                    false => self.toolchain(platform, floor, &Features::default(), None)?,
                };
                test_toolchains.insert(platform.clone(), tester);
            }
        }
        let needs = self.needs(&recipe, whole, &toolchain)?;
        // If the only dependency is a recipe, its own plan has already passed these checks.
        if !matches!(needs[..], [PlannedDependency { provider: Provider::Recipe(_), .. }]) {
            require_one_version_of_each(&recipe.package.name, &needs)?;
            require_one_variant_of_each(&needs)?;
            require_one_library_of_each_name(&recipe.package.name, &needs)?;
        }
        let sources: Vec<_> = recipe
            .sources
            .iter()
            .map(|(source, into)| Ok((self.source(source, &recipe, &location)?, into.clone())))
            .collect::<Result<_>>()?;

        let own_inputs = InputHashes::new(&recipe, &toolchain, &setup, &sources)?;
        let key = own_inputs.key(&needs);
        let shares_allowances_with = match recipe.audit.allow.is_empty() {
            true => Vec::new(),
            false => whole.builds_with_allowances_of(&recipe.platform, &self.definitions)?,
        };
        Ok(Plan {
            shares_allowances_with,
            recipe,
            location,
            toolchain,
            test_toolchains,
            setup,
            sources,
            needs,
            own_inputs,
            key,
        })
    }

    fn packages(&self) -> Packages<'_> {
        Packages { catalog: &self.catalog, cache: &self.options.cache.packages }
    }

    fn toolchain(
        &mut self,
        platform: &Platform,
        glibc: Option<&DottedVersion>,
        features: &Features,
        sycl: Option<&Targets>,
    ) -> Result<Arc<Toolchain>> {
        let identity = (platform.clone(), glibc.cloned(), features.clone(), sycl.cloned());
        if !self.toolchains.contains_key(&identity) {
            let (msvc_sdk, macos_sdk) = (self.options.msvc_sdk.as_deref(), self.options.macos_sdk.as_deref());
            let choices = Choices { glibc, features: Some(features), sycl, msvc_sdk, macos_sdk };
            let toolchain = self.definitions.toolchain(self.packages(), platform, choices)?;
            self.toolchains.insert(identity.clone(), Arc::new(toolchain));
        }
        Ok(self.toolchains[&identity].clone())
    }

    fn source(&self, source: &recipe::Source, recipe: &ResolvedRecipe, location: &Location) -> Result<PlannedSource> {
        Ok(match source {
            recipe::Source::Download(pin) => PlannedSource::Download(pin.clone()),
            recipe::Source::Git(checkout) => PlannedSource::Git(checkout.clone()),
            recipe::Source::Folder(folder) => {
                let local = LocalSource::new(folder, recipe, location, &self.options.excluded_from_sources);
                let tree = self.options.cache.local_source(&local);
                let (listing, tree) = tree.map_err(|error| Error::input(error.message))?;
                PlannedSource::Folder(tree, listing)
            }
        })
    }

    /// Recipes are planned first, so that an artifact can reuse the version that they already depend on.
    fn needs(
        &mut self,
        recipe: &ResolvedRecipe,
        whole: &Recipe,
        toolchain: &Toolchain,
    ) -> Result<Vec<PlannedDependency>> {
        let mut pending = Vec::new();
        for (place, dependency) in recipe.dependencies.iter().enumerate() {
            pending.push((place, dependency.clone(), self.find(&dependency.name)));
        }
        pending.sort_by_key(|(.., found)| matches!(found, Some(CatalogMatch::Artifact(_))));
        let (mut pending, mut places, mut needs) = (VecDeque::from(pending), Vec::new(), Vec::new());
        let mut named: HashSet<_> = recipe.dependencies.iter().map(|it| (it.name.clone(), it.role)).collect();
        while let Some((place, dependency, found)) = pending.pop_front() {
            // An error inside another file already points there.
            let located = |error: Error| {
                if error.excerpt.is_some() { error } else { recipe.document.error_at(dependency.span.clone(), error) }
            };
            let platform = dependency.platform_for(&toolchain.platform);
            let provider = match found {
                Some(CatalogMatch::Recipe(location)) => {
                    let other = self.load(&dependency.name, &location).map_err(located)?;
                    let other = self.version_for(&dependency, other, &needs, &platform);
                    if whole.goes_without(&other, &platform) {
                        continue;
                    }
                    let is_wrong = !dependency.constraint.allows(&other.package().version);
                    let artifact = is_wrong.then(|| self.artifact(&dependency, &needs, &platform).ok()).flatten();
                    artifact.map_or_else(|| self.recipe(&other, &platform), Ok)
                }
                Some(CatalogMatch::Artifact(_)) => self.artifact(&dependency, &needs, &platform),
                None => Err(self.unknown(&dependency.name)),
            };
            let need = provider.and_then(|provider| Self::need(&dependency, provider, toolchain)).map_err(located)?;
            // An artifact has no plan to hold its own dependencies, so they become its user's.
            for name in need.provider.artifact().iter().flat_map(|artifact| &artifact.dependencies) {
                if named.insert((name.clone(), dependency.role)) {
                    let other =
                        recipe::Dependency { name: name.clone(), constraint: "*".parse()?, ..dependency.clone() };
                    pending.push_back((place, other, self.find(name)));
                }
            }
            needs.push(need);
            places.push(place);
        }
        let mut needs: Vec<_> = places.into_iter().zip(needs).collect();
        needs.sort_by_key(|(place, _)| *place);
        Ok(needs.into_iter().map(|(_, need)| need).collect())
    }

    /// The one in use if its version and its variants will do. Otherwise `usual`, or the newest in a folder `NAME@VERSION`.
    fn version_for(
        &self,
        dependency: &recipe::Dependency,
        usual: Arc<Recipe>,
        others: &[PlannedDependency],
        platform: &Platform,
    ) -> Arc<Recipe> {
        let (name, constraint) = (&dependency.name, &dependency.constraint);
        let others = closure(others, DependencyRole::Build).into_iter().filter_map(Provider::recipe);
        let in_use = others.filter(|plan| plan.recipe.package.name == *name).map(|plan| plan.location.clone());
        let fits = |recipe: &Arc<Recipe>| {
            constraint.allows(&recipe.package().version) && recipe.variant_for(platform, &self.definitions).is_ok()
        };
        let load = |location: Location| self.load(name, &location).ok().filter(fits);
        let newest_beside = || {
            let beside = self.options.cache.other_versions(&usual).into_iter();
            let fitting = beside.filter_map(|folder| load(folder.join(recipe::FILE_NAME)));
            fitting.max_by_key(|recipe| recipe.package().version.order())
        };
        let usual_if_it_fits = || Some(usual.clone()).filter(fits);
        in_use.filter_map(load).next().or_else(usual_if_it_fits).or_else(newest_beside).unwrap_or(usual)
    }

    fn find(&self, name: &Name) -> Option<CatalogMatch> {
        let named = self.options.named.get(name).map(|location| CatalogMatch::Recipe(location.clone()));
        named.or_else(|| self.options.cache.find(&self.catalog, name))
    }

    fn need(dependency: &recipe::Dependency, provider: Provider, toolchain: &Toolchain) -> Result<PlannedDependency> {
        let (name, constraint) = (&dependency.name, &dependency.constraint);
        if !constraint.allows(provider.version()) {
            return Err(Error::input(format!(
                "{name} is at {}, which does not meet `{constraint}`",
                provider.version()
            ))
            .help("change the constraint, or put the version that you need in your recipes/ or artifacts/"));
        }
        let is_for_any = provider.recipe().is_some_and(|plan| plan.recipe.platform.is_any());
        if toolchain.platform.is_any() && dependency.role == DependencyRole::Runtime && !is_for_any {
            return Err(Error::input(format!(
                "{name} differs by platform, so a package for any platform cannot need it"
            ))
            .help("move it to [build-dependencies], or remove `any-platform`"));
        }
        let own_floor = toolchain.glibc.as_ref().filter(|_| dependency.role != DependencyRole::Host && !is_for_any);
        if let Some((needed, floor)) = provider.glibc().zip(own_floor).filter(|(needed, floor)| needed > floor) {
            return Err(Error::input(format!("{name} needs glibc {needed}, but this recipe is built for {floor}"))
                .help(format!("add `glibc = \"{needed}\"` under [build]")));
        }
        let (role, is_only_for_running) = (dependency.role, dependency.is_only_for_running);
        Ok(PlannedDependency { role, is_only_for_running, constraint: constraint.clone(), provider })
    }

    fn recipe(&mut self, recipe: &Recipe, platform: &Platform) -> Result<Provider> {
        let (name, variant) = (&recipe.package().name, recipe.variant_for(platform, &self.definitions)?);
        if let Some(start) = self.chain.iter().position(|(other, on)| other == name && *on == variant.untagged()) {
            let cycle: Vec<&str> =
                self.chain[start..].iter().map(|(name, _)| name).chain([name]).map(|it| &**it).collect();
            return Err(Error::input(format!("these recipes depend on each other: {}", cycle.join(" -> ")))
                .help("remove one of the dependencies"));
        }
        self.plan(recipe, &variant).map(Provider::Recipe)
    }

    fn load(&self, name: &Name, location: &Location) -> Result<Arc<Recipe>> {
        let recipe = match self.options.loaded.get(name).filter(|recipe| recipe.location == *location) {
            Some(recipe) => recipe.clone(),
            None => self.options.cache.recipe(location)?,
        };
        if recipe.package().name != *name {
            return Err(Error::input(format!(
                "{} is the recipe of {}, not {name}",
                recipe.location,
                recipe.package().name
            ))
            .help("give the folder and the package the same name"));
        }
        Ok(recipe)
    }

    fn artifact(
        &mut self,
        dependency: &recipe::Dependency,
        others: &[PlannedDependency],
        platform: &Platform,
    ) -> Result<Provider> {
        let name = &dependency.name;
        if !self.artifacts.contains_key(name) {
            self.artifacts.insert(name.clone(), Versions::load(&self.catalog, name)?);
        }
        // Test dependencies must not influence the versions chosen for the build.
        let providers = closure(
            others,
            if dependency.role == DependencyRole::Runtime { DependencyRole::Build } else { dependency.role },
        );
        let in_use: Option<&Version> = providers.into_iter().find(|other| other.name() == name).map(Provider::version);
        let request = (name.clone(), dependency.constraint.clone(), in_use.cloned(), platform.clone());
        if !self.chosen.contains_key(&request) {
            let artifact =
                self.artifacts[name].choose(&dependency.constraint, in_use, platform, layout::dependency(name))?;
            self.chosen.insert(request.clone(), Arc::new(artifact));
        }
        Ok(Provider::Artifact(self.chosen[&request].clone()))
    }

    fn unknown(&self, name: &Name) -> Error {
        let known = recipe::names(&self.catalog).into_iter().chain(versions::names(&self.catalog));
        Error::input(format!("there is no recipe or artifact named `{name}`")).help(suggest::advice(name, known))
    }
}

/// A planner for each catalog, so that the recipes of a repository share their dependencies' plans.
pub struct Planners<'a> {
    options: &'a PlanOptions,
    all: Vec<Planner<'a>>,
}

impl<'a> Planners<'a> {
    pub fn new(options: &'a PlanOptions) -> Self {
        Self { options, all: Vec::new() }
    }

    pub fn for_catalog(&mut self, catalog: &Catalog) -> Result<&mut Planner<'a>> {
        let place = self.all.iter().position(|planner| planner.catalog == *catalog).unwrap_or(self.all.len());
        if place == self.all.len() {
            self.all.push(Planner::new(catalog.clone(), self.options)?);
        }
        Ok(&mut self.all[place])
    }
}

/// A prefix holds one build of each recipe. Any CPU level of it will do, but no other tag may differ.
fn require_one_variant_of_each(needs: &[PlannedDependency]) -> Result<()> {
    let tags = |plan: &Plan| {
        let mut tags = plan.recipe.platform.tags().clone();
        tags.remove("march");
        tags
    };
    for role in [DependencyRole::Build, DependencyRole::Test] {
        let chosen: Vec<&Arc<Plan>> = closure(needs, role).into_iter().filter_map(Provider::recipe).collect();
        let by_name: HashMap<&Name, &Arc<Plan>> =
            chosen.iter().map(|plan| (&plan.recipe.package.name, *plan)).collect();
        for user in &chosen {
            let used = user.needs.iter().filter(|need| need.role == DependencyRole::Runtime);
            for wanted in used.filter_map(|need| need.provider.recipe()) {
                let name = &wanted.recipe.package.name;
                let clash = by_name.get(name).filter(|plan| !Arc::ptr_eq(plan, wanted) && tags(plan) != tags(wanted));
                if let Some(other) = clash {
                    let user = &user.recipe.package.name;
                    let (wanted, other) = (&wanted.recipe.platform, &other.recipe.platform);
                    return Err(Error::input(format!(
                        "{user} needs {name} for {wanted}, but this build has it for {other}"
                    ))
                    .help(format!("give {user} the same [variants] as {name}")));
                }
            }
        }
    }
    Ok(())
}

#[derive(Clone)]
pub enum CatalogMatch {
    Recipe(Location),
    /// The file of one of its versions.
    Artifact(Location),
}

/// What a dependency's name stands for. The user's artifact comes before a built-in recipe.
pub fn find(catalog: &Catalog, name: &str) -> Option<CatalogMatch> {
    let recipe = recipe::catalog_path(name);
    catalog.folders(&recipe).zip(catalog.folders(versions::FOLDER)).find_map(|(recipe, artifacts)| {
        if recipe.is_file() {
            return Some(CatalogMatch::Recipe(recipe));
        }
        versions::file_names(&artifacts, name).next().map(|file| CatalogMatch::Artifact(artifacts.join(&file)))
    })
}
