//! The locked packages in `platforms/packages`, from which toolchains and build systems get their programs.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_platform::Platform;

use super::Host;
use super::sandbox::{Sandbox, layout};
use crate::fetch::Fetcher;
use crate::fetch::artifact::{self, Artifact};
use crate::util::catalog::{Catalog, Location};
use crate::util::digest::Sha256;
use crate::util::files::Tree;
use crate::util::memo::Memo;

pub const PACKAGES_FOLDER: &str = "platforms/packages";

/// Caches what [`Packages`] has read, for reuse in the plans of other recipes and platforms.
#[derive(Default)]
pub struct PackageCache {
    files: Memo<(Catalog, String), Option<Location>>,
    has_table: Memo<(Location, Platform), Result<bool>>,
    /// By file, platform and mount point.
    loaded: Memo<(Location, Platform, String), Result<Artifact>>,
    sdk_digests: Memo<PathBuf, Result<Sha256>>,
}

/// The packages of one catalog.
#[derive(Clone, Copy)]
pub struct Packages<'a> {
    pub catalog: &'a Catalog,
    pub cache: &'a PackageCache,
}

impl Packages<'_> {
    /// A package for the build machine, at its usual mount point.
    pub fn get(self, name: &str) -> Result<Artifact> {
        self.mounted_at(name, &layout::package(name))
    }

    pub fn mounted_at(self, name: &str, mount_point: &str) -> Result<Artifact> {
        self.load(name, &Host::platform(), mount_point)
    }

    /// Loads the package's table for `target` if its file has one, and otherwise the table for the build machine.
    pub(super) fn for_target(self, name: &str, target: &Platform) -> Result<Artifact> {
        self.for_target_at(name, target, &layout::package(name))
    }

    pub(super) fn for_target_at(self, name: &str, target: &Platform, mount_point: &str) -> Result<Artifact> {
        self.load(name, &if self.has_table(name, target)? { target.clone() } else { Host::platform() }, mount_point)
    }

    pub(crate) fn has_table(self, name: &str, target: &Platform) -> Result<bool> {
        let key = (self.file(name)?, target.clone());
        self.cache.has_table.get_or(&key, || Artifact::is_available(&key.0, target))
    }

    /// The digest of all the files in an SDK that the user supplies.
    pub(super) fn sdk_digest(self, folder: &Path) -> Result<Sha256> {
        self.cache.sdk_digests.get_or(&folder.to_owned(), || Tree::scan_all(folder)?.digest())
    }

    fn file(self, name: &str) -> Result<Location> {
        let key = (self.catalog.clone(), format!("{PACKAGES_FOLDER}/{name}.toml"));
        let file = self.cache.files.get_or(&key, || self.catalog.find(&key.1));
        file.ok_or_else(|| Error::input(format!("a toolchain needs {}, which does not exist", key.1)))
    }

    pub(crate) fn load(self, name: &str, platform: &Platform, mount_point: &str) -> Result<Artifact> {
        let key = (self.file(name)?, platform.clone(), mount_point.to_owned());
        self.cache.loaded.get_or(&key, || Artifact::load(&key.0, &name.parse()?, platform, mount_point.to_owned()))
    }
}

/// A built-in package, whatever the user's repository has under its name.
///
/// Programs that run outside the sandbox, or that edit a build's results, must not come from the recipes being built.
pub fn built_in_package(name: &str, mount_point: &str) -> Result<Artifact> {
    // Built-in files cannot change, so one cache serves the whole process.
    static CACHE: std::sync::LazyLock<PackageCache> = std::sync::LazyLock::new(PackageCache::default);
    Packages { catalog: &Catalog::built_in(), cache: &CACHE }.mounted_at(name, mount_point)
}

/// Fetches and unpacks a built-in package, and returns its folder.
pub(super) fn install_built_in(name: &str, fetcher: &Fetcher) -> Result<PathBuf> {
    Host::require()?;
    let package = built_in_package(name, &layout::package(name))?;
    artifact::install(fetcher, &[&package], &[])?;
    package.unpacked(fetcher)
}

const BUBBLEWRAP: &str = "bubblewrap";

pub fn bubblewrap() -> Result<Artifact> {
    built_in_package(BUBBLEWRAP, &layout::package(BUBBLEWRAP))
}

pub fn start_sandbox(fetcher: &Fetcher) -> Result<Sandbox> {
    // Ubuntu's AppArmor rules may let only the system's bubblewrap create user namespaces.
    Sandbox::probe(&[install_built_in(BUBBLEWRAP, fetcher)?.join("bin/bwrap"), "/usr/bin/bwrap".into()])
}
