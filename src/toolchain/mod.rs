//! Toolchains: locked packages and the wrappers around them, as a sandbox sees them.

mod definition;
mod host;
mod mount;
mod wrappers;

use std::path::{Path, PathBuf};

use crate::artifact::Artifact;
use crate::catalog::Catalog;
use crate::digest::Sha256;
use crate::error::{Error, Result};
use crate::files::Tree;
use crate::names::{InnerPath, Name};
use crate::platform::{DottedVersion, Platform, System};

pub(crate) use definition::Definitions;
pub(crate) use host::{PACKAGES_FOLDER, bubblewrap, host_platform, package as host_package, pip_index, start_sandbox};
pub(crate) use mount::mount_scratch;
pub(crate) use wrappers::{CMAKE_TOOLCHAIN, quoted};

/// Where a build installs to, and finds its dependencies. BinaryBuilder uses the same path.
pub(crate) const PREFIX: &str = "/workspace/destdir";

/// What the user and the recipe may choose about a toolchain.
#[derive(Clone, Copy, Default)]
pub(crate) struct Choices<'a> {
    pub(crate) glibc: Option<&'a DottedVersion>,
    pub(crate) msvc_sdk: Option<&'a Path>,
    pub(crate) macos_sdk: Option<&'a Path>,
}

pub(crate) struct Toolchain {
    pub(crate) platform: Platform,
    pub(crate) description: String,
    pub(crate) c_library: String,
    pub(crate) cxx_library: String,
    pub(crate) glibc: Option<DottedVersion>,
    pub(crate) libstdcxx: Option<DottedVersion>,
    pub(crate) os_version: Option<DottedVersion>,
    /// Whether Microsoft's SDK is replaced by our runtime, in which only some standard types have its layout.
    pub(crate) has_stand_in_sdk: bool,
    pub(crate) packages: Vec<Artifact>,
    pub(crate) runtime_path: Vec<String>,
    /// The user's SDK, and the digest of its files.
    pub(crate) msvc_sdk: Option<(PathBuf, Sha256)>,
    pub(crate) key: Sha256,
    tool_names: Vec<Name>,
    wrappers: Tree,
    runtime_sources: Option<Tree>,
}

pub(crate) const SYSROOT: &str = "/opt/sysroot";
/// The C library that the tools themselves run on.
const HOST_SYSROOT: &str = "/opt/host-sysroot";

impl Definitions {
    pub(crate) fn toolchain(&self, catalog: &Catalog, platform: &Platform, choices: Choices<'_>) -> Result<Toolchain> {
        let (definition, folder) = self.0.get(platform).ok_or_else(|| self.no_toolchain(platform))?;
        let mut definition = definition.clone();
        let mut packages = vec![host::package(catalog, "tools", None)?];

        let glibc = choices.glibc.or(definition.glibc.keys().next()).filter(|_| !definition.glibc.is_empty()).cloned();
        if let Some(floor) = &glibc {
            let sysroot = definition.glibc.get(floor).ok_or_else(|| {
                let locked: Vec<String> = definition.glibc.keys().map(ToString::to_string).collect();
                Error::input(format!("{platform} has no sysroot with glibc {floor}"))
                    .help(format!("use one of: {}", locked.join(", ")))
            })?;
            packages.push(host::package(catalog, sysroot, Some(SYSROOT))?);
        }
        // A native build runs its own programs, which need the C library that they were linked against.
        if !runs_natively(platform) || glibc.is_none() {
            packages.push(host::package(catalog, host::TOOLS_SYSROOT, Some(HOST_SYSROOT))?);
        }

        let (mut msvc_sdk, mut runtime_sources) = (None, None);
        if let Some((sdk, path)) = definition.msvc_sdk.take().zip(choices.msvc_sdk) {
            msvc_sdk = Some(checked_sdk(path, &sdk.folders)?);
            definition.flags.extend(&sdk.flags);
            (definition.description, definition.cxx_library) = (sdk.description, sdk.cxx_library);
        } else if let Some(runtime) = definition.runtime.take() {
            // A platform file of the user's may name the built-in folder.
            let mut folders =
                [folder.clone()].into_iter().chain(catalog.folders("platforms")).map(|f| f.join(&runtime.folder));
            let found = folders.find(|folder| folder.join("setup.sh").is_file());
            let found =
                found.ok_or_else(|| Error::input(format!("{} has no setup.sh", folder.join(&runtime.folder))))?;
            runtime_sources = Some(found.tree(&|_| false)?);
            definition.flags.extend(&runtime.flags);
            definition.packages.extend(runtime.packages);
        }
        for name in &definition.packages {
            packages.push(host::package(catalog, name, None)?);
        }

        let wrappers = wrappers::generate(platform, &definition);
        let key = Sha256::of_inputs(&(
            packages.iter().map(Artifact::key).collect::<Vec<_>>(),
            wrappers.digest()?,
            runtime_sources.as_ref().map(Tree::digest).transpose()?,
            msvc_sdk.as_ref().map(|(_, digest)| digest),
            &definition.runtime_path,
        ));
        Ok(Toolchain {
            platform: platform.clone(),
            description: definition.description,
            c_library: definition.c_library,
            cxx_library: definition.cxx_library,
            glibc,
            libstdcxx: definition.libstdcxx,
            os_version: definition.os_version,
            has_stand_in_sdk: platform.system() == System::WindowsMsvc && runtime_sources.is_some(),
            packages,
            runtime_path: definition.runtime_path,
            msvc_sdk,
            key,
            tool_names: definition.tools.into_keys().collect(),
            wrappers,
            runtime_sources,
        })
    }

    pub(crate) fn no_toolchain(&self, platform: &Platform) -> Error {
        let buildable: Vec<String> = self.platforms().map(Platform::to_string).collect();
        Error::input(format!("there is no toolchain for {platform}"))
            .help(format!("these can be built: {}", buildable.join(", ")))
    }
}

/// Whether the platform's programs run on the build machine as they are.
pub(crate) fn runs_natively(platform: &Platform) -> bool {
    host_platform().accepts(platform)
}

fn checked_sdk(path: &Path, folders: &[InnerPath]) -> Result<(PathBuf, Sha256)> {
    let missing: Vec<&str> =
        folders.iter().map(|folder| &**folder).filter(|folder| !path.join(folder).is_dir()).collect();
    if !missing.is_empty() {
        return Err(Error::input(format!(
            "{} is not a Microsoft SDK in xwin's layout: it lacks {}",
            path.display(),
            missing.join(", ")
        ))
        .help(
            "give --msvc-sdk the folder that `xwin splat` wrote with its default options, which holds crt/ and sdk/",
        ));
    }
    Ok((fs_err::canonicalize(path)?, Tree::scan_all(path)?.digest()?))
}
