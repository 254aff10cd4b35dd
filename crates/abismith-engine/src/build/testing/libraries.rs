//! The compilers' libraries that a test runs on. A dependency may need those of a toolchain other than the test's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use abismith_common::Result;
use indexmap::IndexSet;

use crate::build::plan::Plan;
use crate::build::worker::Worker;
use crate::recipe::DependencyRole;
use crate::toolchain::Toolchain;
use crate::toolchain::sandbox::SandboxView;

#[derive(Default)]
pub(super) struct CompilerLibraries {
    pub(super) mounts: SandboxView,
    /// In the order to search them.
    pub(super) folders: IndexSet<String>,
}

impl CompilerLibraries {
    /// `users` hold every binary that the test may load.
    pub(super) fn new(worker: &Worker<'_>, plan: &Plan, tester: &Toolchain, users: &[PathBuf]) -> Result<Self> {
        let providers = plan.providers(DependencyRole::Test);
        let recipes = providers.iter().filter_map(|it| it.recipe()).filter(|it| !it.recipe.platform.is_any());
        let (mut libraries, mut mounts) = (Self::default(), BTreeMap::new());
        for toolchain in [tester, &*plan.toolchain].into_iter().chain(recipes.map(|other| &*other.toolchain)) {
            if toolchain.runtime_path.iter().any(|folder| !libraries.folders.contains(folder)) {
                libraries.folders.extend(toolchain.runtime_path.iter().cloned());
                let found = toolchain.library_mounts(worker.runtime_maker()?, users)?;
                mounts.extend(found.into_iter().map(|(folder, mount_point)| (mount_point, folder)));
            }
        }
        mounts.iter().for_each(|(mount_point, folder)| libraries.mounts.mount(folder, mount_point));
        Ok(libraries)
    }
}
