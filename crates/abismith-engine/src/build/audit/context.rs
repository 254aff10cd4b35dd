//! What a package will have around it when it runs: its dependencies, and the compiler's and the system's libraries.

use std::path::{Path, PathBuf};

use abismith_common::{Mounts, Result};

use crate::fetch::Fetcher;
use crate::toolchain::Toolchain;
use crate::toolchain::sandbox::layout::SYSROOT;

/// Where the package is taken to be installed. No file may count on that, so it is not the prefix of a build.
const INSTALLED: &str = "/(installed)/(prefix)";

pub struct AuditedDependency {
    pub name: String,
    pub folder: PathBuf,
    /// False for one that only the build has.
    pub is_for_running: bool,
    /// Whether the package itself declares it, for running.
    pub is_direct: bool,
}

#[derive(Default)]
pub struct AuditContext {
    pub(super) dependencies: Vec<AuditedDependency>,
    /// Each package of the toolchain, and its mount point.
    toolchain: Vec<(PathBuf, String)>,
    /// Where those have the platform's own libraries. With none, lists of their names are used.
    pub(super) runtime_folders: Vec<PathBuf>,
}

impl AuditContext {
    pub fn new(dependencies: Vec<AuditedDependency>) -> Self {
        Self { dependencies, ..Self::default() }
    }

    pub fn with_toolchain(mut self, toolchain: &Toolchain, fetcher: &Fetcher) -> Result<Self> {
        for package in &toolchain.packages {
            self.toolchain.push((package.unpacked(fetcher)?, package.mount_point.clone()));
        }
        let sysroot = ["lib64", "usr/lib64", "lib", "usr/lib"].map(|folder| Path::new(SYSROOT).join(folder));
        self.runtime_folders = toolchain.runtime_path.iter().map(PathBuf::from).chain(sysroot).collect();
        Ok(self)
    }

    pub(super) fn for_running(&self) -> impl Iterator<Item = &AuditedDependency> {
        self.dependencies.iter().filter(|dependency| dependency.is_for_running)
    }

    /// The package in one prefix with its run-time dependencies. Relative paths start there.
    pub(super) fn around(&self, package: &Path) -> Mounts {
        let mut files = alone(package);
        self.for_running().for_each(|dependency| files.add(&dependency.folder, INSTALLED));
        self.toolchain.iter().for_each(|(folder, mount_point)| files.add(folder, mount_point));
        files
    }
}

pub(super) fn alone(prefix: &Path) -> Mounts {
    let mut files = Mounts::starting_in(INSTALLED);
    files.add(prefix, INSTALLED);
    files
}
