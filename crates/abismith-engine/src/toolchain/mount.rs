//! Lays a toolchain out in a sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use abismith_common::Result;
use abismith_platform::Platform;

use super::usage::LibraryUsage;
use super::{Host, RuntimeMaker, Toolchain, built_in_package, kernel, wrappers};
use crate::fetch::Fetcher;
use crate::fetch::artifact::{self, Artifact};
use crate::toolchain::sandbox::SandboxView;
use crate::toolchain::sandbox::layout::{
    self, HOST_SYSROOT, MACOS_SDK, MSVC_SDK, SYSROOT, TOOLCHAIN, TOOLCHAIN_BIN, TOOLS, TOOLS_BIN, WORKSPACE,
};
use crate::util::files::{self, Tree};
use crate::util::names::Name;

/// Gives a job `/tmp`, a home and `/workspace`, all inside the host's `folder`.
pub fn mount_scratch(view: &mut SandboxView, folder: &Path) -> Result<()> {
    view.mount_writable(&folder.join("tmp"), "/tmp")?;
    view.mount_writable(&folder.join("workspace"), WORKSPACE)?;
    view.set("HOME", "/tmp");
    Ok(())
}

impl Toolchain {
    /// A root that has the toolchain and a shell, and nothing of the host. Parts that are made on demand are left to
    /// [`Self::serve_parts`].
    pub fn view(&self, maker: RuntimeMaker<'_>) -> Result<SandboxView> {
        let fetcher = maker.fetcher;
        let mut view = shell_view(&self.packages, &self.links, fetcher)?;
        let wrappers = add_wrappers(&mut view, &self.platform, &self.wrappers, &self.tool_names, fetcher)?;
        kernel::mount(&mut view, &wrappers);
        self.variables.iter().for_each(|(name, value)| view.set(name, value));
        for (sdk, mount_point) in [(&self.msvc_sdk, MSVC_SDK), (&self.macos_sdk, MACOS_SDK)] {
            sdk.iter().for_each(|(folder, _)| view.mount(folder, mount_point));
        }
        for runtime in self.runtimes.iter().filter(|runtime| runtime.demand.is_none()) {
            view.mount(&maker.get(runtime)?, &runtime.mount_point());
        }
        Ok(view)
    }

    /// The folders with the compiler's libraries that the binaries under `users` need to run, each with its mount point.
    pub fn library_mounts(&self, maker: RuntimeMaker<'_>, users: &[PathBuf]) -> Result<Vec<(PathBuf, String)>> {
        let is_searched = |mount_point: &str| self.runtime_path.iter().any(|it| Path::new(it).starts_with(mount_point));
        let packages: Vec<_> = self.packages.iter().filter(|package| is_searched(&package.mount_point)).collect();
        artifact::install(maker.fetcher, &packages, &[])?;
        let (usage, mut mounts) = (LibraryUsage::new(users), Vec::new());
        for package in packages {
            mounts.push((package.unpacked(maker.fetcher)?, package.mount_point.clone()));
        }
        for runtime in self.runtimes.iter().filter(|runtime| is_searched(&runtime.mount_point())) {
            if runtime.demand.as_ref().map_or(Ok(true), |demand| usage.meets(demand))? {
                mounts.push((maker.get(runtime)?, runtime.mount_point()));
            }
        }
        Ok(mounts)
    }

    /// The folder and the mount point of the runtime that holds a path of the sandbox.
    pub fn runtime_mount(&self, path: &str, maker: RuntimeMaker<'_>) -> Result<Option<(PathBuf, String)>> {
        let holder = self.runtimes.iter().find(|runtime| Path::new(path).starts_with(runtime.mount_point()));
        holder.map(|runtime| Ok((maker.get(runtime)?, runtime.mount_point()))).transpose()
    }

    /// Every package that a build may come to need, with those of the parts that are made on demand.
    pub fn all_packages(&self) -> impl Iterator<Item = &Artifact> {
        self.packages.iter().chain(self.runtimes.iter().flat_map(|runtime| &runtime.packages))
    }

    /// Stops a prune from removing the runtime, which takes minutes to prepare.
    pub fn mark_runtime_used(&self, fetcher: &Fetcher) {
        for runtime in &self.runtimes {
            fetcher.cache.mark_tree_used(&runtime.tree_name());
        }
    }

    /// The packages, and a shell that works.
    pub fn shell_view(&self, fetcher: &Fetcher) -> Result<SandboxView> {
        shell_view(&self.packages, &BTreeMap::new(), fetcher)
    }

    /// The packages and the real C library, for running what was built.
    pub fn packages_view(&self, fetcher: &Fetcher) -> Result<SandboxView> {
        packages_view(self.packages.iter().chain(self.test_libc_package()), fetcher)
    }
}

/// A root with a shell and one built-in package, which is fetched if need be.
pub fn view_with_package(name: &str, fetcher: &Fetcher) -> Result<SandboxView> {
    let mounted =
        [("tools", TOOLS.to_owned()), (Host::SYSROOT_PACKAGE, SYSROOT.to_owned()), (name, layout::package(name))];
    let packages: Vec<_> = mounted.iter().map(|(name, place)| built_in_package(name, place)).collect::<Result<_>>()?;
    artifact::install(fetcher, &Vec::from_iter(&packages), &[])?;
    shell_view(&packages, &BTreeMap::new(), fetcher)
}

fn packages_view<'a>(packages: impl IntoIterator<Item = &'a Artifact>, fetcher: &Fetcher) -> Result<SandboxView> {
    let mut view = SandboxView::default();
    for package in packages {
        view.mount(&package.unpacked(fetcher)?, &package.mount_point);
    }
    Ok(view)
}

/// `links` may replace the ones that lead to the tools' C library.
pub(super) fn shell_view(
    packages: &[Artifact],
    links: &BTreeMap<String, String>,
    fetcher: &Fetcher,
) -> Result<SandboxView> {
    let mut view = packages_view(packages, fetcher)?;
    let native = packages.iter().all(|package| package.mount_point != HOST_SYSROOT);
    let libc = if native { SYSROOT } else { HOST_SYSROOT };
    let mut all = BTreeMap::from(["/lib64", "/usr/lib64"].map(|path| (path.to_owned(), format!("{libc}{path}"))));
    all.extend(links.clone());
    all.iter().for_each(|(inside, target)| view.link(target, inside));
    view.link(TOOLS_BIN, "/bin");
    view.link(TOOLS_BIN, "/usr/bin");
    view.set("PATH", format!("{TOOLCHAIN_BIN}:{TOOLS_BIN}"));
    view.set("LC_ALL", "C");
    view.set("TZ", "UTC");
    view.set("SOURCE_DATE_EPOCH", files::FIXED_TIME);
    Ok(view)
}

/// Returns the host's folder that holds the wrappers.
pub(super) fn add_wrappers(
    view: &mut SandboxView,
    platform: &Platform,
    tree: &Tree,
    tools: &[Name],
    fetcher: &Fetcher,
) -> Result<PathBuf> {
    let name = format!("{}-{}", platform.untagged(), tree.digest()?.short());
    let folder = fetcher.cache.tree(&name, |root| tree.write_to(root))?;
    view.mount(&folder, TOOLCHAIN);
    for tool in tools {
        view.set(&wrappers::variable(tool), format!("{TOOLCHAIN_BIN}/{tool}"));
    }
    Ok(folder)
}
