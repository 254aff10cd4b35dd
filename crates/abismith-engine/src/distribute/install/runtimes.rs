//! The compiler's libraries that packages need. They come from the toolchain, as no tarball has them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use abismith_abi::binary::{Contents, FileStore, Target};
use abismith_abi::diagnose::split_version;
use abismith_common::{Error, Mounts, Result};
use abismith_platform::{Platform, System};
use serde::{Deserialize, Serialize};

use super::changes::PackageFiles;
use super::{Installed, Installer};
use crate::fetch::artifact;
use crate::toolchain::{Choices, Features};
use crate::toolchain::{PackageCache, Packages};
use crate::util::files::{FileContent, Node, Tree};

/// Which of the compiler's libraries go into the prefix.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Runtimes {
    /// Those that are missing or too old on this machine, or all if the platform is not this machine's
    #[default]
    Missing,
    /// All, so that the prefix can be copied to another machine
    All,
    None,
}

/// Whether the file is a library for the platform, and defines the needed symbol versions. Versions of a family that it
/// does not define at all, such as `CXXABI`, are ignored.
fn is_usable_library(file: &Path, platform: &Platform, versions: &BTreeSet<&str>) -> bool {
    let store = FileStore::default();
    let Ok(Contents::Binary(library)) = store.read(file) else { return false };
    let has_family =
        |version: &str| library.versions.iter().any(|own| split_version(own).0 == split_version(version).0);
    library.target.mixes_with(&Target::for_cpu_named(platform.arch().name()))
        && versions.iter().all(|version| !has_family(version) || library.versions.contains(version))
}

/// This machine's copies of the library, if the machine can run the platform. Only Linux folders are searched.
fn on_this_machine(platform: &Platform, name: &str) -> Vec<PathBuf> {
    let is_native = Platform::of_this_machine().is_some_and(|host| host.accepts(platform));
    let multiarch_folder = format!("/usr/lib/{}-linux-gnu", platform.arch().name());
    let folders = [&multiarch_folder, &multiarch_folder["/usr".len()..], "/usr/lib64", "/lib64", "/usr/lib", "/lib"];
    let files = folders.iter().filter(|_| is_native).map(|folder| Path::new(folder).join(name));
    files.filter(|file| file.is_file()).collect()
}

fn too_old_glibc(package: &Installed) -> Option<Error> {
    let (floor, store) = (package.glibc.as_ref()?, FileStore::default());
    let file = on_this_machine(&package.platform, "libc.so.6").into_iter().next()?;
    let Ok(Contents::Binary(libc)) = store.read(&file) else { return None };
    let newest = libc.versions.iter().filter_map(|version| split_version(version).1).max()?;
    (newest < *floor)
        .then(|| Error::failed(format!("{} needs glibc {floor}, and this machine has {newest}", package.name)))
}

impl Installer<'_> {
    /// A copy in the prefix hides the system's library from all that runs there, so by default only missing ones are
    /// added.
    pub(super) fn compiler_runtimes(
        &self,
        policy: Runtimes,
        packages: &[Installed],
        parts: &[PackageFiles],
        warnings: &mut Vec<Error>,
    ) -> Result<Tree> {
        warnings.extend(packages.iter().find_map(too_old_glibc));
        let mut needs = BTreeMap::<&str, (&Installed, &str, BTreeSet<&str>)>::new();
        for package in packages.iter().filter(|_| policy != Runtimes::None) {
            for runtime in &package.compiler_runtimes {
                for library in &runtime.libraries {
                    let (first, _, versions) =
                        needs.entry(library).or_insert((package, &runtime.name, BTreeSet::new()));
                    if first.crt != package.crt && library.starts_with("libstdc++") {
                        let (first, second) = (&first.name, &package.name);
                        return Err(Error::failed(format!(
                            "{first} and {second} need {library}, but for different CRTs"
                        ))
                        .help("a prefix holds one, so install them apart, or give both recipes the same `crt`"));
                    }
                    versions.extend(runtime.versions.iter().map(String::as_str));
                }
            }
        }
        let packaged: BTreeSet<_> =
            parts.iter().flat_map(|part| &part.files).map(|it| it.path().to_lowercase()).collect();
        let (mut tree, mut lacking) = (Tree::default(), BTreeMap::<_, Vec<_>>::new());
        for (library, (user, runtime, versions)) in needs {
            let (platform, path) = (&user.platform, format!("{}/{library}", user.platform.system().library_folder()));
            let is_on_machine =
                || on_this_machine(platform, library).iter().any(|it| is_usable_library(it, platform, &versions));
            if packaged.contains(&path) || policy == Runtimes::Missing && is_on_machine() {
                continue;
            }
            match self.in_toolchain(user, library)?.filter(|file| is_usable_library(file, platform, &versions)) {
                Some(file) => {
                    _ = tree.0.insert(path, Node::File { content: FileContent::Disk(file), executable: true })
                }
                None => lacking.entry((&user.name, runtime)).or_default().push(library),
            }
        }
        warnings.extend(lacking.into_iter().map(|((user, runtime), libraries)| {
            Error::failed(format!("{user} needs {}, which abismith cannot supply", libraries.join(", ")))
                .help(format!("the machine that runs it must have the {runtime}"))
        }));
        Ok(tree)
    }

    fn in_toolchain(&self, user: &Installed, library: &str) -> Result<Option<PathBuf>> {
        let (platform, features) = (&user.platform, Features { crt: user.crt.clone(), ..Features::default() });
        let is_plain = !library.contains(['/', '\\']);
        // Microsoft's runtimes may not be redistributed, and no toolchain has them.
        if !is_plain || platform.system() == System::WindowsMsvc || self.definitions.get(platform).is_none() {
            return Ok(None);
        }
        let packages = Packages { catalog: self.catalog, cache: &PackageCache::default() };
        let toolchain = self.definitions.toolchain(
            packages,
            platform,
            Choices { features: Some(&features), ..Choices::default() },
        )?;
        for folder in toolchain.runtime_path.iter().map(Path::new) {
            let Some(package) = toolchain.packages.iter().find(|it| folder.starts_with(&it.mount_point)) else {
                continue;
            };
            artifact::install(self.fetcher, &[package], &[])?;
            let mut files = Mounts::starting_in("/");
            files.add(&package.unpacked(self.fetcher)?, &package.mount_point);
            if let Some(file) = files.resolve(folder.join(library)).filter(|file| file.is_file()) {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }
}
