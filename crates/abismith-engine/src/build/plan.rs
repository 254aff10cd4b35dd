//! A build with all that it depends on.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;
use std::sync::Arc;

use abismith_common::{Error, Result, suggest};
use abismith_platform::{DottedVersion, Platform};

use super::inputs::InputHashes;
use super::systems::Setup;
use crate::build::audit::{self, Rules};
use crate::fetch::Pin;
use crate::fetch::artifact::Artifact;
use crate::fetch::git::Checkout;
use crate::recipe::{DependencyRole, ResolvedRecipe};
use crate::toolchain::Toolchain;
use crate::util::catalog::Location;
use crate::util::digest::Sha256;
use crate::util::files::{Tree, TreeListing};
use crate::util::names::{Constraint, InnerPath, Name, Version};

pub struct Plan {
    pub recipe: ResolvedRecipe,
    pub location: Location,
    pub(super) toolchain: Arc<Toolchain>,
    /// The toolchains that compile the tests, by platform. A test may be for a different platform from the package.
    pub(super) test_toolchains: HashMap<Platform, Arc<Toolchain>>,
    pub(super) setup: Setup,
    pub(super) sources: Vec<(PlannedSource, InnerPath)>,
    pub(super) needs: Vec<PlannedDependency>,
    /// Every input except the dependencies.
    pub(super) own_inputs: InputHashes,
    pub(super) key: Sha256,
    /// The recipe's builds that have the same list of allowances, if there are any allowances.
    pub(super) shares_allowances_with: Vec<Platform>,
}

pub(super) enum PlannedSource {
    Folder(Tree, TreeListing),
    Download(Pin),
    Git(Checkout),
}

pub(super) struct PlannedDependency {
    pub(super) role: DependencyRole,
    pub(super) is_only_for_running: bool,
    pub(super) constraint: Constraint,
    pub(super) provider: Provider,
}

impl PlannedDependency {
    /// Whether it is in the prefix that is laid out for `role`.
    pub(super) fn is_needed_for(&self, role: DependencyRole) -> bool {
        match (self.role, role) {
            (DependencyRole::Runtime, DependencyRole::Host) => false,
            (DependencyRole::Runtime, DependencyRole::Build) => !self.is_only_for_running,
            (own, _) => own == DependencyRole::Runtime || own == role,
        }
    }
}

pub(super) enum Provider {
    Artifact(Arc<Artifact>),
    Recipe(Arc<Plan>),
}

impl Provider {
    pub(super) fn name(&self) -> &Name {
        match self {
            Self::Artifact(artifact) => &artifact.name,
            Self::Recipe(plan) => &plan.recipe.package.name,
        }
    }

    pub(super) fn version(&self) -> &Version {
        match self {
            Self::Artifact(artifact) => &artifact.version,
            Self::Recipe(plan) => &plan.recipe.package.version,
        }
    }

    pub(super) fn glibc(&self) -> Option<&DottedVersion> {
        match self {
            Self::Artifact(artifact) => artifact.glibc.as_ref(),
            Self::Recipe(plan) => plan.toolchain.glibc.as_ref(),
        }
    }

    pub(super) fn key(&self) -> Sha256 {
        match self {
            Self::Artifact(artifact) => artifact.key(),
            Self::Recipe(plan) => plan.key,
        }
    }

    pub(super) fn recipe(&self) -> Option<&Arc<Plan>> {
        match self {
            Self::Recipe(plan) => Some(plan),
            Self::Artifact(_) => None,
        }
    }

    pub(super) fn artifact(&self) -> Option<&Artifact> {
        match self {
            Self::Artifact(artifact) => Some(artifact),
            Self::Recipe(_) => None,
        }
    }
}

impl Plan {
    /// The run-time dependencies and those in `role`, with all that they need at run time. Nearer ones come first.
    pub(super) fn providers(&self, role: DependencyRole) -> Vec<&Provider> {
        closure(&self.needs, role)
    }

    /// The artifacts that building needs, or testing.
    pub(super) fn artifacts(&self, role: DependencyRole) -> Vec<&Artifact> {
        let testers = self.test_toolchains.values().filter(|_| role == DependencyRole::Test);
        let toolchains = testers.chain([&self.toolchain]).flat_map(|toolchain| &toolchain.packages);
        let tools = self.setup.packages.iter().filter(|_| role == DependencyRole::Build);
        let hosts = if role == DependencyRole::Build { self.providers(DependencyRole::Host) } else { Vec::new() };
        let providers = self.providers(role).into_iter().chain(hosts);
        toolchains.chain(tools).chain(providers.filter_map(Provider::artifact)).collect()
    }

    /// The C libraries that only its audit and its tests use. It can be built without them.
    pub(super) fn test_libcs(&self) -> Vec<&Artifact> {
        self.test_toolchains.values().chain([&self.toolchain]).filter_map(|it| it.test_libc_package()).collect()
    }

    pub(super) fn downloads(&self) -> Vec<&Pin> {
        let pins = self.sources.iter().filter_map(|(source, _)| match source {
            PlannedSource::Download(pin) => Some(pin),
            PlannedSource::Folder(..) | PlannedSource::Git(_) => None,
        });
        pins.collect()
    }

    /// Its inputs by name, with every package that it is built against.
    pub(super) fn named_inputs(&self) -> InputHashes {
        self.own_inputs.with_dependencies(&self.needs)
    }

    /// The recipes that must be built first.
    pub(crate) fn prerequisites(&self) -> impl Iterator<Item = &Arc<Plan>> {
        self.needs.iter().filter_map(|need| need.provider.recipe())
    }

    /// Hashes everything that a run of this plan reports or writes: the build, its audit, its tests and its manifest.
    pub fn job_key(&self) -> Result<Sha256> {
        let (recipe, package) = (&self.recipe, &self.recipe.package);
        let needs: Vec<_> =
            self.needs.iter().map(|it| (it.role, it.provider.name(), it.provider.version(), &it.constraint)).collect();
        let audit = (audit::VERSION, Rules::for_toolchain(&self.toolchain), &recipe.audit);
        Ok(Sha256::of_inputs(&(
            self.key,
            needs,
            audit,
            super::testing::inputs(self)?,
            &package.license,
            &package.description,
        )))
    }

    /// Reports the licence files and the build folder that the recipe names but its sources lack. Only local sources
    /// can be checked.
    pub fn missing_from_local_sources(&self) -> Vec<Error> {
        let mut paths = Vec::new();
        for ((source, into), patches) in self.sources.iter().zip(&self.recipe.patches) {
            let (PlannedSource::Folder(tree, _), []) = (source, &patches[..]) else { return Vec::new() };
            paths.extend(tree.0.keys().map(|path| format!("{into}/{path}").trim_start_matches("./").to_owned()));
        }
        let has = |named: &str| named == "." || paths.iter().any(|path| Path::new(path).starts_with(named));
        let licenses = self.recipe.package.license_files.iter().map(|path| ("licence file", path));
        let missing = licenses.chain([("folder", &self.recipe.folder)]).filter(|(_, path)| {
            super::licenses::pattern(path).map_or(!has(path), |pattern| !paths.iter().any(|path| pattern.matches(path)))
        });
        let error = |(kind, path): (&str, &InnerPath)| {
            Error::input(format!("the sources have no {kind} {path}")).help(suggest::advice(path, &paths))
        };
        missing.map(error).collect()
    }

    /// Such as `zlib 1.3.1 for x86_64-linux-gnu`.
    pub fn title(&self) -> String {
        format!("{} {} for {}", self.recipe.package.name, self.recipe.package.version, self.recipe.platform)
    }
}

pub(super) fn closure(needs: &[PlannedDependency], role: DependencyRole) -> Vec<&Provider> {
    let (mut found, mut names) = (Vec::new(), HashSet::new());
    let mut pending: VecDeque<&PlannedDependency> = needs.iter().filter(|need| need.is_needed_for(role)).collect();
    while let Some(PlannedDependency { provider, .. }) = pending.pop_front() {
        if names.insert(provider.name()) {
            found.push(provider);
            if let Provider::Recipe(plan) = provider {
                pending.extend(plan.needs.iter().filter(|need| need.role == DependencyRole::Runtime));
            }
        }
    }
    found
}

/// A prefix holds one version of each artifact, and only those that work with each other.
pub(super) fn require_one_version_of_each(recipe: &Name, needs: &[PlannedDependency]) -> Result<()> {
    for role in [DependencyRole::Build, DependencyRole::Test] {
        let providers = closure(needs, role);
        let own = needs.iter().filter(|need| need.is_needed_for(role)).map(|need| (recipe, need));
        let inherited = providers.iter().filter_map(|provider| provider.recipe()).flat_map(|plan| {
            plan.needs
                .iter()
                .filter(|need| need.role == DependencyRole::Runtime)
                .map(|need| (&plan.recipe.package.name, need))
        });
        let mut first = HashMap::new();
        for (user, need) in own.chain(inherited) {
            let (name, version) = (need.provider.name(), need.provider.version());
            let (other_user, other) = *first.entry(name).or_insert((user, need));
            let other_version = other.provider.version();
            if other_version != version {
                return Err(Error::input(format!(
                    "{recipe} would have two versions of {name}: {other_user} takes {other_version} for `{}`, \
                     and {user} takes {version} for `{}`",
                    other.constraint, need.constraint
                ))
                .help(format!("a prefix holds one, so give both the same constraint on {name}")));
            }
        }
        for artifact in providers.iter().filter_map(|provider| provider.artifact()) {
            for (name, constraint) in &artifact.works_with {
                let other = providers.iter().find(|other| other.name() == name);
                if let Some(version) = other.map(|other| other.version()).filter(|it| !constraint.allows(it)) {
                    return Err(Error::input(format!(
                        "{} {} works with {name} `{constraint}`, but {recipe} would have {name} {version}",
                        artifact.name, artifact.version
                    ))
                    .help(format!("change the constraint on {} or on {name}", artifact.name)));
                }
            }
        }
    }
    Ok(())
}

/// A linker and a loader would each take one of the two, and say nothing.
pub(super) fn require_one_library_of_each_name(user: &Name, needs: &[PlannedDependency]) -> Result<()> {
    for role in [DependencyRole::Build, DependencyRole::Test] {
        let mut owners = HashMap::new();
        for plan in closure(needs, role).into_iter().filter_map(Provider::recipe) {
            let owner = &plan.recipe.package.name;
            for library in &plan.recipe.products.libraries {
                if let Some(first) = owners.insert(library, owner).filter(|first| *first != owner) {
                    return Err(Error::input(format!(
                        "{user} would get two libraries named `{library}`, from {first} and from {owner}"
                    ))
                    .shared_by_platforms(library)
                    .help("a prefix can hold only one of them, so remove the dependency that brings in the other"));
                }
            }
        }
    }
    Ok(())
}
