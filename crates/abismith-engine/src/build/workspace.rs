//! The folders of one build, and the sandbox's view of them.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::crates;
use super::plan::Plan;
use super::prefix::{MountedDependencies, mount_dependencies};
use super::script::{self};
use super::sources::SourceFacts;
use crate::build::Worker;
use crate::fetch::artifact;
use crate::recipe::DependencyRole;
use crate::toolchain::mount_scratch;
use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::{BUILD_SCRIPT, BUILD_SYSTEM, CRATES, HOST_PREFIX, PREFIX, SOURCE_TREE};
use crate::util::files::{self, CacheBucket, Tree};

/// The initial state of the sources and the prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WorkspaceState {
    Fresh,
    /// As an earlier run left them.
    Kept,
}

pub(super) struct Workspace {
    pub(super) folder: PathBuf,
    pub(super) view: SandboxView,
    /// Where the script starts, in the sandbox.
    pub(super) start: String,
    pub(super) dependencies: MountedDependencies,
    pub(super) source_facts: SourceFacts,
}

pub(super) fn prepare(worker: &Worker<'_>, plan: &Plan, state: WorkspaceState) -> Result<Workspace> {
    let (fetcher, recipe) = (worker.fetcher, &plan.recipe);
    artifact::install(fetcher, &plan.artifacts(DependencyRole::Build), &plan.downloads())?;
    let mut view = plan.toolchain.view(fetcher, worker.sandbox()?)?;
    let folder = fetcher.cache.writable_path(CacheBucket::Work, &super::entry_name(plan))?;
    let (sources, prefix) = (folder.join("srcdir"), folder.join("destdir"));
    let dependencies = mount_dependencies(worker, &plan.providers(DependencyRole::Build))?;
    let mut source_facts = SourceFacts::default();
    if state == WorkspaceState::Fresh {
        files::recreate_folder(&folder)?;
        source_facts = super::sources::lay_out(fetcher, plan, &sources)?;
        dependencies.link_into(&prefix)?;
        for usual in ["bin", "include", "lib"] {
            files::make_folder(&prefix, usual)?;
        }
        if !sources.join(&*recipe.folder).is_dir() {
            return Err(Error::failed(format!("the sources have no folder {}, which [build] names", recipe.folder)));
        }
        files::normalize_folders(&sources)?;
        files::normalize_folders(&prefix)?;
        fs_err::write(folder.join("build.sh"), script::text(recipe, &plan.setup))?;
    }

    mount_scratch(&mut view, &folder)?;
    // As mounts of their own, these two cannot be swapped for links to somewhere else.
    view.mount_writable(&sources, SOURCE_TREE)?;
    view.mount_writable(&prefix, PREFIX)?;
    view.mount(&folder.join("build.sh"), BUILD_SCRIPT);
    view.extend(&dependencies.mounts);
    mount_setup(worker, plan, &folder, &mut view)?;
    mount_host_dependencies(worker, plan, &folder.join("host"), &mut view)?;
    if recipe.runs_cargo() {
        let pins = crates::fetch(fetcher, plan, &sources)?;
        crates::lay_out(fetcher, &pins, &folder.join("crates"))?;
        view.mount(&folder.join("crates"), CRATES);
        source_facts.crates = pins.iter().map(|pin| pin.sha256).collect();
    }
    script::variables(recipe, &plan.toolchain, &plan.setup).iter().for_each(|(name, value)| view.set(name, value));
    let start = format!("{SOURCE_TREE}/{}", recipe.folder).trim_end_matches("/.").to_owned();
    Ok(Workspace { folder, view, start, dependencies, source_facts })
}

/// Mounts what the build system and the recipe's `tools` add to the toolchain.
fn mount_setup(worker: &Worker<'_>, plan: &Plan, work: &Path, view: &mut SandboxView) -> Result<()> {
    for package in &plan.setup.packages {
        view.mount(&package.unpacked(worker.fetcher)?, &package.mount_point);
    }
    plan.setup.links.iter().for_each(|(inside, target)| view.link(target, inside));
    // BinaryBuilder's scripts may install into /etc or /usr/local, and what they put there is not packed.
    view.has_writable_root = plan.recipe.mode.is_some();
    if !plan.setup.files.0.is_empty() {
        plan.setup.files.write_to(&work.join("system"))?;
        view.mount(&work.join("system"), BUILD_SYSTEM);
    }
    Ok(())
}

/// They are copied into one prefix, where each program finds the others' libraries through its own search path.
fn mount_host_dependencies(worker: &Worker<'_>, plan: &Plan, folder: &Path, view: &mut SandboxView) -> Result<()> {
    let (providers, mut tree) = (plan.providers(DependencyRole::Host), Tree::default());
    for provider in providers.iter().rev() {
        tree.0.extend(Tree::scan_all(&worker.unpacked(provider)?)?.0);
    }
    if !providers.is_empty() {
        files::recreate_folder(folder)?;
        tree.write_to(folder)?;
        view.mount(folder, HOST_PREFIX);
    }
    Ok(())
}
