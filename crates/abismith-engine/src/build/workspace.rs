//! The folders of one build, and the sandbox's view of them.

use std::path::{Path, PathBuf};

use abismith_abi::file_names::file_name;
use abismith_common::{Error, Result};

use super::lock_files::PackageManager;
use super::plan::Plan;
use super::prefix::{MountedDependencies, mount_dependencies};
use super::script::{self};
use super::sources::SourceFacts;
use crate::build::Worker;
use crate::fetch::artifact;
use crate::recipe::DependencyRole;
use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::{BUILD_SCRIPT, BUILD_SYSTEM, HOST_PREFIX, PREFIX, SOURCE_TREE};
use crate::toolchain::{PartServer, mount_scratch};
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

impl Workspace {
    pub(super) fn serve_parts<'a>(&mut self, worker: &'a Worker<'_>, plan: &'a Plan) -> Result<PartServer<'a>> {
        let users = worker.all_unpacked(&plan.providers(DependencyRole::Build))?;
        plan.toolchain.serve_parts(worker.runtime_maker()?, &users, &self.folder.join("parts"), &mut self.view)
    }
}

pub(super) fn prepare(worker: &Worker<'_>, plan: &Plan, state: WorkspaceState) -> Result<Workspace> {
    let (fetcher, recipe) = (worker.fetcher, &plan.recipe);
    artifact::install(fetcher, &plan.artifacts(DependencyRole::Build), &plan.downloads())?;
    let mut view = plan.toolchain.view(worker.runtime_maker()?)?;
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
    let pipe = folder.join("jobserver");
    // As mounts of their own, these two cannot be swapped for links to somewhere else.
    view.mount_writable(&sources, SOURCE_TREE)?;
    view.mount_writable(&prefix, PREFIX)?;
    view.mount(&folder.join("build.sh"), BUILD_SCRIPT);
    view.extend(&dependencies.mounts);
    worker.share.serve(&pipe, &mut view)?;
    mount_setup(worker, plan, &folder, &mut view)?;
    mount_host_dependencies(worker, plan, &folder.join("host"), &mut view)?;
    for manager in PackageManager::all_of(plan) {
        let (locked, place) = (manager.fetch(fetcher, plan, &sources)?, folder.join(file_name(manager.mount_point())));
        manager.lay_out(&locked, &place)?;
        view.mount(&place, manager.mount_point());
        source_facts.locked_files.extend(locked.iter().map(|file| file.sha256));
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
