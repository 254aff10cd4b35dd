//! Drops the jobs that need not run, by their keys.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abismith_common::Result;
use abismith_platform::Platform;

use super::graph::{CiJob, Graph};
use super::history::Revision;
use super::{MatrixRequest, parallel};
use crate::build::{self, Planners};
use crate::fetch::remote::SharedCache;
use crate::recipe::Recipe;
use crate::util::catalog::{self, Location};
use crate::util::digest::Sha256;

/// Requests to a store spend most of their time waiting, so many can run at once.
const REQUESTS_AT_ONCE: usize = 32;

/// A job's key, and whether its recipe lists its variant, which the key does not say.
type JobFingerprint = (Sha256, bool);

/// Flags the jobs that have a changed file in their recipe's folder, and their dependents. It may flag too many.
fn possibly_changed(graph: &Graph, changed: &[PathBuf], top: &Path) -> Vec<bool> {
    let folder = |job: &CiJob| match &job.subject.0.location {
        Location::Disk(file) => file.parent().map(Path::to_owned),
        Location::Bundled(_) => None,
    };
    let folders: BTreeMap<_, _> = graph.jobs.iter().map(|job| (&job.recipe, job)).collect();
    let folders: Vec<_> = folders.into_iter().filter_map(|(name, job)| Some((name, folder(job)?))).collect();
    let known: HashSet<&Path> = folders.iter().map(|(_, folder)| &**folder).collect();
    let has_wide_effect = |path: &PathBuf| {
        // A file in a folder such as `platforms` may be an input of any recipe.
        let mut data = path.ancestors().take_while(|it| *it != top).filter(|it| catalog::is_data_folder(it));
        path.ends_with(".gitattributes")
            || data.any(|data| {
                !data.ends_with("recipes")
                    || !path.ancestors().take_while(|it| *it != data).any(|it| known.contains(it))
            })
    };
    if changed.iter().any(has_wide_effect) {
        return vec![true; graph.jobs.len()];
    }
    let exact: HashSet<&Path> = changed.iter().map(|path| &**path).collect();
    let with_ancestors: HashSet<&Path> = changed.iter().flat_map(|path| path.ancestors()).collect();
    // Git reports the path of a changed submodule, and not the files in it.
    let is_touched = |folder: &Path| with_ancestors.contains(folder) || folder.ancestors().any(|it| exact.contains(it));
    let touched: HashSet<_> = folders.iter().filter(|(_, folder)| is_touched(folder)).map(|(name, _)| *name).collect();
    graph.jobs.iter().fold(Vec::new(), |mut possibly_changed, job| {
        let is_touched = touched.contains(&job.recipe) || job.subject.0.borrows_sources();
        possibly_changed.push(is_touched || job.earlier.iter().any(|index| possibly_changed[*index]));
        possibly_changed
    })
}

impl MatrixRequest {
    fn fingerprint(&self, planners: &mut Planners<'_>, recipe: &Recipe, platform: &Platform) -> Result<JobFingerprint> {
        let catalog = self.options.cache.catalog_around(&self.catalog, &recipe.location);
        let planner = planners.for_catalog(&catalog)?;
        let key = planner.plan(recipe, platform)?.job_key()?;
        let mut bases = planner.definitions.platforms().filter(|base| platform.is_variant_of(base));
        Ok((key, bases.any(|base| recipe.variants(base, &planner.definitions).is_ok_and(|all| all.contains(platform)))))
    }

    /// The results are in the jobs' order. Plans for different platforms share nothing, so one thread plans each
    /// platform.
    fn fingerprints(
        &self,
        jobs: &[CiJob],
        recipe_of: impl Fn(&CiJob) -> Result<Arc<Recipe>> + Sync,
    ) -> Result<Vec<Result<JobFingerprint>>> {
        let mut columns = BTreeMap::<Platform, Vec<_>>::new();
        for (index, job) in jobs.iter().enumerate() {
            columns.entry(job.subject.1.untagged()).or_default().push((index, job));
        }
        let fingerprints = parallel::map(&Vec::from_iter(columns.into_values()), self.threads, |column| {
            let mut planners = Planners::new(&self.options);
            let mut fingerprint = |job: &CiJob| self.fingerprint(&mut planners, &*recipe_of(job)?, &job.subject.1);
            column.iter().map(|(index, job)| (*index, fingerprint(job))).collect::<Vec<_>>()
        })?;
        Ok(fingerprints.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect())
    }

    fn current_fingerprints(&self, graph: &Graph) -> Result<Vec<JobFingerprint>> {
        self.fingerprints(&graph.jobs, |job| Ok(job.subject.0.clone()))?.into_iter().collect()
    }

    /// The jobs that had different inputs at `revision` of the Git checkout, or were missing or broken there.
    pub fn changed_since(&self, mut graph: Graph, revision: &str) -> Result<Graph> {
        let revision = Revision::check_out(&self.here, revision)?;
        // With symlinks in the checkout, any file may be an input of any recipe.
        if !revision.has_links {
            let possibly_changed = possibly_changed(&graph, &revision.changed_paths()?, &revision.top);
            graph = graph.keeping(&possibly_changed);
        }
        let now = self.current_fingerprints(&graph)?;
        let earlier = self.moved(|path| revision.path_in_copy(path));
        let then = earlier.fingerprints(&graph.jobs, |job| {
            earlier.options.cache.recipe(&job.subject.0.location.moved(|path| revision.path_in_copy(path)))
        })?;
        Ok(graph.keeping(&Vec::from_iter(now.into_iter().zip(then).map(|(now, then)| then.ok() != Some(now)))))
    }

    pub fn missing_from(&self, graph: Graph, cache: &SharedCache) -> Result<Graph> {
        let fingerprints = self.current_fingerprints(&graph)?;
        Ok(graph.keeping(&parallel::map(&fingerprints, REQUESTS_AT_ONCE, |(key, _)| !build::is_done(cache, *key))?))
    }
}
