//! What a package will have around it when it runs: its dependencies, and the compiler's and the system's libraries.

use std::path::{Path, PathBuf};

use abismith_common::{Mounts, Result};

use crate::fetch::Fetcher;
use crate::toolchain::Toolchain;
use crate::toolchain::sandbox::layout::SYSROOT;

/// Where the audit pretends that the package is installed. It differs from the build's prefix, as no file may rely on
/// that.
const INSTALLED: &str = "/(installed)/(prefix)";

pub struct AuditedDependency {
    pub name: String,
    pub folder: PathBuf,
    /// False for a dependency that only the build needs.
    pub is_runtime: bool,
    /// Whether the package itself declares it as a run-time dependency.
    pub is_direct: bool,
}

#[derive(Default)]
pub struct AuditContext {
    pub(super) dependencies: Vec<AuditedDependency>,
    /// Each package of the toolchain, and its mount point.
    toolchain: Vec<(PathBuf, String)>,
    /// The toolchain's folders that hold the platform's own libraries. If it is empty, those libraries are recognised
    /// by name.
    pub(super) runtime_folders: Vec<PathBuf>,
}

impl AuditContext {
    pub fn new(dependencies: Vec<AuditedDependency>) -> Self {
        Self { dependencies, ..Self::default() }
    }

    /// `libraries` are the toolchain's [`Toolchain::library_mounts`] for the package.
    pub fn with_toolchain(
        mut self,
        toolchain: &Toolchain,
        libraries: Vec<(PathBuf, String)>,
        fetcher: &Fetcher,
    ) -> Result<Self> {
        self.toolchain = libraries;
        for package in &toolchain.packages {
            self.toolchain.push((package.unpacked(fetcher)?, package.mount_point.clone()));
        }
        let sysroot = ["lib64", "usr/lib64", "lib", "usr/lib"].map(|folder| Path::new(SYSROOT).join(folder));
        self.runtime_folders = toolchain.runtime_path.iter().map(PathBuf::from).chain(sysroot).collect();
        Ok(self)
    }

    /// Adds a folder and its mount point. `libraries` is a path in it to search, besides those of a sysroot.
    pub fn with_system(mut self, mount: (PathBuf, String), libraries: Option<&str>) -> Self {
        self.toolchain.push(mount);
        self.runtime_folders.extend(libraries.map(PathBuf::from));
        self
    }

    pub(super) fn runtime_dependencies(&self) -> impl Iterator<Item = &AuditedDependency> {
        self.dependencies.iter().filter(|dependency| dependency.is_runtime)
    }

    /// The package, installed in one prefix with its run-time dependencies. Relative paths start at that prefix.
    pub(super) fn mounts_with(&self, package: &Path) -> Mounts {
        let mut files = mounts_of_prefix(package);
        self.runtime_dependencies().for_each(|dependency| files.add(&dependency.folder, INSTALLED));
        self.toolchain.iter().for_each(|(folder, mount_point)| files.add(folder, mount_point));
        files
    }
}

pub(super) fn mounts_of_prefix(prefix: &Path) -> Mounts {
    let mut files = Mounts::starting_in(INSTALLED);
    files.add(prefix, INSTALLED);
    files
}
