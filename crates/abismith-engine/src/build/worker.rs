//! What one build works with: the fetcher, a sandbox, and the builds that finished before it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use abismith_common::{Error, Result};

use super::audit::AuditedDependency;
use super::cache::BuildCache;
use super::jobserver::JobShare;
use super::outputs::SplitOutput;
use super::package::manifest::Repair;
use super::package::{self, LocatedProducts, Packed};
use super::plan::{Plan, Provider};
use crate::fetch::{Fetcher, artifact};
use crate::recipe::DependencyRole;
use crate::toolchain::sandbox::Sandbox;
use crate::toolchain::{self, RuntimeMaker};
use crate::util::digest::Sha256;

/// A build whose tarballs are in the cache.
pub(super) struct Built {
    pub(super) tarball: PathBuf,
    pub(super) products: LocatedProducts,
    pub(super) packed: Packed,
    pub(super) parts: Vec<SplitOutput>,
    pub(super) repairs: Vec<Repair>,
}

impl Built {
    pub(super) fn unpack(&self, root: &Path) -> Result<()> {
        package::unpack(&self.tarball, &self.packed.files, root)
    }

    /// The main tarball that users get, and its path in the cache. Dependents, the audit and tests get the whole build.
    pub(super) fn shipped(&self) -> (PathBuf, &Packed) {
        self.parts
            .first()
            .map_or((self.tarball.clone(), &self.packed), |main| (main.cached_path(&self.tarball), &main.packed))
    }
}

/// What the builds of one command have in common.
#[derive(Default)]
pub(super) struct SharedState {
    sandbox: OnceLock<Result<Sandbox>>,
    /// The builds that have succeeded, by key.
    finished: Mutex<HashMap<Sha256, Arc<Built>>>,
}

pub struct Worker<'a> {
    pub(super) fetcher: &'a Fetcher,
    pub(super) cache: &'a BuildCache<'a>,
    /// How many processes the build may run at once.
    pub(super) share: Arc<JobShare>,
    sandbox: OnceLock<Sandbox>,
    shared: &'a SharedState,
}

impl<'a> Worker<'a> {
    pub(super) fn new(cache: &'a BuildCache<'a>, shared: &'a SharedState, share: Arc<JobShare>) -> Self {
        Self { fetcher: cache.fetcher, cache, share, sandbox: OnceLock::new(), shared }
    }

    pub(super) fn runtime_maker(&self) -> Result<RuntimeMaker<'_>> {
        let (take_from, give_to) = (self.cache.cache_to_read(), self.cache.shared);
        Ok(RuntimeMaker { fetcher: self.fetcher, sandbox: self.sandbox()?, take_from, give_to })
    }

    /// The sandbox is started on first use, so that a cached build needs none.
    pub(super) fn sandbox(&self) -> Result<&Sandbox> {
        let mut sandbox = self.shared.sandbox.get_or_init(|| toolchain::start_sandbox(self.fetcher)).clone()?;
        sandbox.jobs = self.share.jobs();
        Ok(self.sandbox.get_or_init(|| sandbox))
    }

    fn finished(&self) -> MutexGuard<'_, HashMap<Sha256, Arc<Built>>> {
        self.shared.finished.lock().expect("no holder of this lock panics")
    }

    /// Makes a build available to those that depend on it.
    pub(super) fn finish(&self, plan: &Plan, built: Built) {
        self.finished().insert(plan.key, Arc::new(built));
    }

    pub(super) fn built(&self, plan: &Plan) -> Result<Arc<Built>> {
        let finished = self.finished().get(&plan.key).cloned();
        finished.ok_or_else(|| Error::failed(format!("it needs {}, which failed", plan.recipe.package.name)))
    }

    pub(super) fn tarballs_of(&self, providers: &[&Provider]) -> Result<Vec<Sha256>> {
        providers
            .iter()
            .filter_map(|provider| provider.recipe())
            .map(|plan| Ok(self.built(plan)?.packed.sha256))
            .collect()
    }

    pub(super) fn unpacked(&self, provider: &Provider) -> Result<PathBuf> {
        match provider {
            Provider::Artifact(artifact) => artifact.unpacked(self.fetcher),
            Provider::Recipe(plan) => {
                let built = self.built(plan)?;
                let name = format!("{}-{}", provider.name(), built.packed.sha256.short());
                self.fetcher.cache.tree(&name, |root| built.unpack(root))
            }
        }
    }

    pub(super) fn all_unpacked(&self, providers: &[&Provider]) -> Result<Vec<PathBuf>> {
        providers.iter().map(|provider| self.unpacked(provider)).collect()
    }

    pub(super) fn unpacked_dependencies(&self, plan: &Plan) -> Result<Vec<AuditedDependency>> {
        let providers = plan.providers(DependencyRole::Build);
        let at_run_time: HashSet<_> = plan.providers(DependencyRole::Runtime).into_iter().map(Provider::name).collect();
        let artifacts: Vec<_> = providers.iter().filter_map(|provider| provider.artifact()).collect();
        artifact::install(self.fetcher, &artifacts, &[])?;
        let dependency = |provider: &Provider| {
            let name = provider.name();
            Ok(AuditedDependency {
                name: name.to_string(),
                folder: self.unpacked(provider)?,
                is_runtime: at_run_time.contains(name),
                is_direct: plan
                    .needs
                    .iter()
                    .any(|need| need.role == DependencyRole::Runtime && need.provider.name() == name),
            })
        };
        providers.into_iter().map(dependency).collect()
    }
}
