//! Toolchains: locked packages and the wrappers around them, as a sandbox sees them.

mod cxx_library;
mod definition;
mod features;
mod host;
mod kernel;
mod mount;
mod on_demand;
mod packages;
mod pip_index;
mod runtime;
pub mod sandbox;
mod sdk;
mod sycl;
mod template;
mod usage;
mod variant;
mod wrappers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abismith_abi::device::SyclTarget;
use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform, System};

use crate::fetch::artifact::Artifact;
use crate::toolchain::sandbox::layout::{HOST_SYSROOT, SYSROOT};
use crate::util::digest::Sha256;
use crate::util::files::Tree;
use crate::util::names::{Name, Variable};
use abismith_abi::diagnose::CLibrary;
use runtime::{RuntimeBuild, RuntimePlanner};

pub use cxx_library::CxxLibrary;
pub use definition::Definitions;
pub use features::{Features, RUST_STD_PART};
pub use host::Host;
pub use mount::{mount_scratch, view_with_package};
pub use on_demand::PartServer;
pub use packages::{PACKAGES_FOLDER, PackageCache, Packages, bubblewrap, built_in_package, start_sandbox};
pub use pip_index::pip_index;
pub use runtime::RuntimeMaker;
pub use wrappers::quoted;

/// What the user and the recipe may choose about a toolchain.
#[derive(Clone, Copy, Default)]
pub struct Choices<'a> {
    pub glibc: Option<&'a DottedVersion>,
    pub features: Option<&'a Features>,
    pub sycl: Option<&'a BTreeSet<SyclTarget>>,
    pub msvc_sdk: Option<&'a Path>,
    pub macos_sdk: Option<&'a Path>,
}

pub struct Toolchain {
    pub platform: Platform,
    pub description: String,
    pub c_library: CLibrary,
    pub cxx_library: CxxLibrary,
    pub glibc: Option<DottedVersion>,
    pub libstdcxx: Option<DottedVersion>,
    pub os_version: Option<DottedVersion>,
    /// Whether Microsoft's SDK is replaced by our runtime, in which only some standard types have Microsoft's layout.
    pub has_stand_in_sdk: bool,
    pub packages: Vec<Artifact>,
    pub test_libc: Option<TestLibc>,
    pub runtime_path: Vec<String>,
    /// The folder that has the platform's own headers and libraries under `usr`.
    pub system_root: Option<String>,
    /// The user's SDK, and the digest of its files.
    pub msvc_sdk: Option<(PathBuf, Sha256)>,
    pub macos_sdk: Option<(PathBuf, Sha256)>,
    /// What a CPU must list in `/proc/cpuinfo` to run code for the platform's `march` level.
    pub cpu_features: Vec<String>,
    pub key: Sha256,
    tool_names: Vec<Name>,
    variables: BTreeMap<Variable, String>,
    wrappers: Tree,
    links: BTreeMap<String, String>,
    runtimes: Vec<Arc<RuntimeBuild>>,
}

/// The real C library of a toolchain that links against stubs. Only the audit and the tests use it.
pub struct TestLibc {
    pub package: Artifact,
    /// The folder of the stubs, which the audit can use in its place.
    pub stubs: String,
}

impl Definitions {
    pub fn toolchain(&self, available: Packages<'_>, platform: &Platform, choices: Choices<'_>) -> Result<Toolchain> {
        let (base, definition, folder) = self.choose(platform, choices.features.unwrap_or(&Features::default()))?;
        let mut definition = definition.clone();

        let for_sycl = choices.sycl.map(|targets| self.use_sycl(platform, &mut definition, targets, choices.glibc));
        let floor = for_sycl.transpose()?.or(choices.glibc.or(definition.glibc.keys().next()).cloned());
        let glibc = floor.filter(|_| !definition.glibc.is_empty());
        let sysroot = match &glibc {
            Some(floor) => Some(definition.glibc.get(floor).ok_or_else(|| {
                let locked: Vec<String> = definition.glibc.keys().map(ToString::to_string).collect();
                Error::input(format!("{platform} has no sysroot with glibc {floor}"))
                    .shared_by_platforms(floor)
                    .help(format!("use one of: {}", locked.join(", ")))
            })?),
            None => definition.sysroot.as_ref(),
        };
        let mut packages = vec![available.get("tools")?];
        let mut sysroot = sysroot.map(|name| available.for_target_at(name, platform, SYSROOT)).transpose()?;
        let test_libc = definition.stubs.take().and_then(|stubs| Some(TestLibc { package: sysroot.take()?, stubs }));
        packages.extend(sysroot);
        // A native build runs its own programs, which need the C library that they were linked against.
        if !Host::runs_natively(platform) || glibc.is_none() {
            packages.push(available.mounted_at(Host::SYSROOT_PACKAGE, HOST_SYSROOT)?);
        }

        let msvc_sdk = sdk::use_msvc(&mut definition, choices.msvc_sdk, available)?;
        if choices.features.is_some_and(|features| features.rust_std) {
            self.add_rust_std(platform, &mut definition)?;
        }
        let has_stand_in_sdk = platform.system() == System::WindowsMsvc && definition.runtime.is_some();
        // The runtime is planned before the tags and Apple's SDK are applied, so that all variants share one runtime.
        let planner = RuntimePlanner { available, folder, platform: base, glibc: glibc.as_ref(), basics: &packages };
        let runtimes = planner.plan(&mut definition)?;
        let macos_sdk = sdk::use_macos(&mut definition, choices.macos_sdk, available)?;
        let cpu_features = self.apply_tags(platform, base, &mut definition)?;
        for name in &definition.packages {
            packages.push(available.for_target(name, base)?);
        }

        let mut wrappers = wrappers::generate(platform, &definition, &on_demand::hook(runtimes.iter().map(|it| &**it)));
        kernel::add_files(&mut wrappers);
        if choices.sycl.is_some() {
            sycl::add_driver(&mut wrappers);
        }
        let key = Sha256::of_inputs(&(
            packages.iter().chain(test_libc.iter().map(|it| &it.package)).map(Artifact::key).collect::<Vec<_>>(),
            wrappers.digest()?,
            runtimes.iter().map(|runtime| runtime.key).collect::<Vec<_>>(),
            [&msvc_sdk, &macos_sdk].map(|sdk| sdk.as_ref().map(|(_, digest)| digest)),
            (&definition.runtime_path, &definition.env, &definition.links),
        ));
        Ok(Toolchain {
            platform: platform.clone(),
            description: definition.description,
            c_library: definition.c_library,
            cxx_library: definition.cxx_library,
            glibc,
            libstdcxx: definition.libstdcxx,
            os_version: definition.os_version,
            has_stand_in_sdk,
            packages,
            test_libc,
            system_root: (definition.cmake.iter().find(|(name, _)| &***name == "CMAKE_FIND_ROOT_PATH"))
                .and_then(|(_, folders)| folders.split(';').next().map(str::to_owned)),
            runtime_path: definition.runtime_path,
            msvc_sdk,
            macos_sdk,
            cpu_features,
            key,
            tool_names: definition.tools.into_keys().collect(),
            variables: definition.env,
            wrappers,
            links: definition.links,
            runtimes,
        })
    }

    pub fn no_toolchain(&self, platform: &Platform) -> Error {
        let buildable: Vec<String> = self.platforms().map(Platform::to_string).collect();
        Error::input(format!("there is no toolchain for {platform}"))
            .help(format!("these can be built: {}", buildable.join(", ")))
    }
}

impl Toolchain {
    pub fn test_libc_package(&self) -> Option<&Artifact> {
        self.test_libc.as_ref().map(|libc| &libc.package)
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.tool_names.iter().any(|tool| &**tool == name)
    }
}
