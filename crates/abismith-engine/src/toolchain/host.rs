//! The locked programs that run on the build machine itself.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use abismith_common::{Error, Result};
use abismith_platform::{Arch, Platform, System};

use crate::fetch::artifact::{self, Artifact};
use crate::fetch::{Address, Fetcher};
use crate::toolchain::sandbox::Sandbox;
use crate::util::catalog::{Catalog, Location};
use crate::util::files::remembered;

pub const PACKAGES_FOLDER: &str = "platforms/packages";
pub(super) const TOOLS_SYSROOT: &str = "sysroot-x86_64-2.17";

pub fn host_platform() -> Platform {
    Platform::new(Arch::X86_64, System::LinuxGlibc)
}

fn require_host() -> Result<()> {
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        return Ok(());
    }
    Err(Error::input("building needs an x86_64 Linux host"))
}

pub fn package(catalog: &Catalog, name: &str, mount_point: Option<&str>) -> Result<Artifact> {
    package_for(catalog, name, &host_platform(), mount_point)
}

/// A C library, whose file may have a table for each target, or one for the build machine.
pub(super) fn sysroot(catalog: &Catalog, name: &str, target: &Platform) -> Result<Artifact> {
    let question = (package_file(catalog, name)?, target.clone());
    let has_table = remembered(&question, |(location, target)| Artifact::is_available(location, target))?;
    package_for(catalog, name, &if has_table { target.clone() } else { host_platform() }, Some(super::SYSROOT))
}

fn package_file(catalog: &Catalog, name: &str) -> Result<Location> {
    let path = format!("{PACKAGES_FOLDER}/{name}.toml");
    catalog.find(&path).ok_or_else(|| Error::input(format!("a toolchain needs {path}, which does not exist")))
}

fn package_for(catalog: &Catalog, name: &str, platform: &Platform, mount_point: Option<&str>) -> Result<Artifact> {
    let location = package_file(catalog, name)?;
    let mount_point = mount_point.map_or_else(|| format!("/opt/{name}"), str::to_owned);
    remembered(&(location, name.parse()?, platform.clone(), mount_point), |(location, name, platform, mount_point)| {
        Artifact::load(location, name, platform, mount_point.clone())
    })
}

fn installed(package: &Artifact, fetcher: &Fetcher) -> Result<PathBuf> {
    require_host()?;
    artifact::install(fetcher, &[package], &[])?;
    package.unpacked(fetcher)
}

/// Bubblewrap and pip run outside any sandbox, so they never come from the repository whose recipes are being built.
fn trusted_package(name: &str) -> Result<Artifact> {
    package(&Catalog::built_in(), name, None)
}

pub fn bubblewrap() -> Result<Artifact> {
    trusted_package("bubblewrap")
}

pub fn start_sandbox(fetcher: &Fetcher) -> Result<Sandbox> {
    // Ubuntu's AppArmor rules can allow user namespaces to the system's bubblewrap alone.
    Sandbox::probe(&[installed(&bubblewrap()?, fetcher)?.join("bin/bwrap"), "/usr/bin/bwrap".into()])
}

/// The index that pip would use for this user, given their pip.conf and environment.
pub fn pip_index(fetcher: &Fetcher) -> Result<Address> {
    // pip has no command that prints this. Its version is locked, so its internals cannot change under us.
    const PROGRAM: &str = "import sys; sys.path.insert(0, sys.argv[1]); \
        from pip._internal.commands import create_command; \
        print(create_command('download').parse_args([])[0].index_url)";
    let advice = "set ABISMITH_PYPI_MIRROR to the index to use";
    let root = installed(&trusted_package("pip")?, fetcher).map_err(|error| error.help(advice))?;
    let mut python = Command::new(root.join("bin/python3"));
    python.args(["-I", "-S", "-B", "-c", PROGRAM]).arg(root.join("site-packages")).stdin(Stdio::null());
    let output = python.output().map_err(|error| Error::from(error).context("cannot run pip").help(advice))?;
    String::from_utf8_lossy(&output.stdout).trim().parse().map_err(|error: Error| {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let cause = complaint.lines().last().unwrap_or(&error.message);
        Error::failed(format!("pip did not name a usable index: {cause}")).help(advice)
    })
}
