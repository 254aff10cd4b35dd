//! Tidies the cache after a build has succeeded: marks its inputs as used, and removes the folders of earlier failed
//! builds.

use super::BuildCache;
use crate::build::plan::Plan;
use crate::build::repair;
use crate::build::sources::SourceFacts;
use crate::build::{compiler_cache, entry_name};
use crate::fetch::git;
use crate::recipe::DependencyRole;
use crate::toolchain;
use crate::util::files::{self, CacheBucket};

impl BuildCache<'_> {
    /// A cache hit reads little, but the next edit of the recipe needs its sources and tools, perhaps offline.
    pub(in crate::build) fn mark_inputs_used(&self, plan: &Plan, facts: &SourceFacts) {
        let fetcher = self.fetcher;
        let helpers =
            toolchain::bubblewrap().into_iter().chain(repair::tools(&plan.recipe.platform).unwrap_or_default());
        helpers
            .chain(compiler_cache::package_for(plan).unwrap_or_default())
            .for_each(|artifact| artifact.mark_used(fetcher));
        let mut artifacts = [DependencyRole::Build, DependencyRole::Test].map(|role| plan.artifacts(role)).concat();
        artifacts.extend(plan.toolchain.all_packages().chain(plan.test_libcs()));
        artifacts.retain(|artifact| self.marked.lock().expect("no holder of this lock panics").insert(artifact.key()));
        artifacts.iter().for_each(|artifact| artifact.mark_used(fetcher));
        plan.test_toolchains.values().chain([&plan.toolchain]).for_each(|it| it.mark_runtime_used(fetcher));
        let downloads = plan.downloads().into_iter().map(|pin| pin.sha256);
        downloads.chain(facts.locked_files.iter().copied()).for_each(|sha256| fetcher.mark_used(sha256));
        facts.commits.iter().for_each(|commit| git::mark_used(fetcher, commit));
    }

    /// Removes the folders that failed builds of this recipe and platform left under other keys, unless one is in use.
    pub(in crate::build) fn remove_failed_builds(&self, plan: &Plan) {
        let (cache, ours) = (&self.fetcher.cache, entry_name(plan));
        let start = format!("{}.{}.", plan.recipe.package.name, plan.recipe.platform);
        for folder in cache.entries(CacheBucket::Work) {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let entry = name.trim_end_matches(".test").trim_end_matches(".audit");
            let is_key =
                |key: &str| key.len() == ours.len() - start.len() && key.bytes().all(|it| it.is_ascii_hexdigit());
            if entry != ours
                && entry.strip_prefix(&start).is_some_and(is_key)
                && let Some(_lock) = cache.try_lock(entry)
            {
                // A failure only wastes space, which a prune frees.
                let _ = files::remove_folder(&folder);
            }
        }
    }
}
