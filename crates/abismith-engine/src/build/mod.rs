//! Builds: plan, compile or take from the cache, audit, test, and put the results in the output folder.

pub mod audit;
mod builder;
mod cache;
mod checks;
mod compile;
mod compiler_cache;
mod export;
mod failed_links;
mod inputs;
mod jobserver;
mod licenses;
mod local_source;
mod lock_files;
mod outcome;
mod outputs;
pub mod package;
mod patches;
mod plan;
mod plan_cache;
mod planner;
mod pool_needs;
mod prefix;
mod preview;
mod rebuild;
mod repair;
mod schedule;
mod script;
mod shell;
mod sources;
mod systems;
mod testing;
mod worker;
mod workspace;

use std::collections::HashSet;
use std::sync::Arc;

use abismith_common::Result;

use crate::fetch::{Fetcher, artifact};
use crate::recipe::DependencyRole;
use crate::toolchain;
use crate::util::digest::Sha256;

pub use builder::Builder;
pub use cache::{BuildCache, Reuse, corrupt_builds, is_done};
pub use compile::BuildFailure;
pub(crate) use export::inputs_as_recorded;
pub use inputs::{ChangeKind, InputChange};
pub use outcome::{BuildOutcome, BuildStatus};
pub use package::manifest::TestResult;
pub use plan::Plan;
pub use planner::{CatalogMatch, PlanOptions, Planner, Planners, find};
pub use pool_needs::PoolNeeds;
pub use preview::Preview;
pub(crate) use rebuild::{RebuiltTarball, rebuild};
pub use schedule::{Budget, Concurrency};
pub use shell::{ShellOptions, shell};
pub use systems::absent_from_binarybuilder_mode;
pub(crate) use systems::cargo_builds_for;
pub use testing::{host_programs, is_visible_to_tests};
pub use worker::Worker;

/// The plans and all the recipes that they need. Each appears once, after its dependencies.
pub fn in_dependency_order(plans: &[Arc<Plan>]) -> Vec<Arc<Plan>> {
    fn visit(plan: &Arc<Plan>, seen: &mut HashSet<Sha256>, ordered: &mut Vec<Arc<Plan>>) {
        if seen.insert(plan.key) {
            plan.prerequisites().for_each(|earlier| visit(earlier, seen, ordered));
            ordered.push(plan.clone());
        }
    }
    let (mut seen, mut ordered) = Default::default();
    plans.iter().for_each(|plan| visit(plan, &mut seen, &mut ordered));
    ordered
}

/// Downloads everything needed to build and test the plans, and returns the number of files.
pub fn fetch(fetcher: &Fetcher, plans: &[Arc<Plan>]) -> Result<usize> {
    let bubblewrap = toolchain::bubblewrap()?;
    let editors = plans.iter().map(|plan| repair::tools(&plan.recipe.platform)).collect::<Result<Vec<_>>>()?.concat();
    let needed = plans
        .iter()
        .flat_map(|plan| [DependencyRole::Build, DependencyRole::Test].map(|role| plan.artifacts(role)))
        .flatten();
    let caches = plans.iter().map(|plan| compiler_cache::package_for(plan)).collect::<Result<Vec<_>>>()?;
    let toolchains = plans.iter().flat_map(|plan| plan.test_toolchains.values().chain([&plan.toolchain]));
    let mut artifacts: Vec<_> = needed
        .chain(toolchains.flat_map(|it| it.all_packages()))
        .chain(caches.iter().flatten())
        .chain([&bubblewrap])
        .chain(&editors)
        .collect();
    let downloads: Vec<_> = plans.iter().flat_map(|plan| plan.downloads()).collect();
    artifact::fetch(fetcher, &artifacts, &downloads)?;
    for libc in plans.iter().flat_map(|plan| plan.test_libcs()) {
        match artifact::fetch(fetcher, &[libc], &[]) {
            Ok(()) => artifacts.push(libc),
            Err(why) if fetcher.is_first_mention(libc.key().to_string()) => {
                fetcher.progress.note(&why.context("some tests will not run").with_help_lines());
            }
            Err(_) => {}
        }
    }
    let pins = artifacts.iter().flat_map(|artifact| &artifact.pins).chain(downloads);
    Ok(pins.map(|pin| pin.sha256).collect::<HashSet<_>>().len()
        + sources::fetch_commits_and_locked_files(fetcher, plans)?)
}

/// A build's name in each bucket of the cache.
fn entry_name(plan: &Plan) -> String {
    format!("{}.{}.{}", plan.recipe.package.name, plan.recipe.platform, plan.key.short())
}
