//! ccache, so that a build after an edit compiles only what changed. It is no input, as it changes no object.

use abismith_common::Result;

use super::plan::Plan;
use crate::build::Worker;
use crate::fetch::artifact::{self, Artifact};
use crate::toolchain::built_in_package;
use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::{self, COMPILER_CACHE};
use crate::util::catalog::Location;
use crate::util::digest::Sha256;

const PACKAGE: &str = "ccache";

/// Nobody edits a built-in recipe, so its builds do not pay for a cache.
pub(super) fn package_for(plan: &Plan) -> Result<Option<Artifact>> {
    matches!(plan.location, Location::Disk(_)).then(|| built_in_package(PACKAGE, &layout::package(PACKAGE))).transpose()
}

/// A build can write anything into its cache, so each recipe has its own for each platform.
pub(super) fn mount(worker: &Worker<'_>, plan: &Plan, view: &mut SandboxView) -> Result<()> {
    let (Some(package), Location::Disk(file)) = (&package_for(plan)?, &plan.location) else { return Ok(()) };
    // A cache that was filled for offline use by a release without ccache must go on working.
    if let Err(error) = artifact::install(worker.fetcher, &[package], &[]) {
        worker.fetcher.progress.note(&format!("compiling without ccache: {error}"));
        return Ok(());
    }
    let owner = Sha256::of_inputs(&(std::path::absolute(file)?.to_string_lossy(), &plan.recipe.platform));
    let name = format!("{}-{}-objects", plan.recipe.package.name, owner.short());
    view.mount_writable(&worker.fetcher.cache.tree(&name, |_| Ok(()))?, COMPILER_CACHE)?;
    view.mount(&package.unpacked(worker.fetcher)?, &package.mount_point);
    view.set("ABISMITH_TOOLCHAIN_KEY", plan.toolchain.key);
    Ok(())
}
