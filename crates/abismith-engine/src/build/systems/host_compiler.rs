//! A compiler for the build machine, for the generators and build scripts that a cross build runs.

use abismith_common::Result;

use super::{MOUNT_POINT, Setup};
use crate::toolchain::{self, SYSROOT, Toolchain, runs_natively};
use crate::util::catalog::Catalog;

const PACKAGE: &str = "gcc-x86_64";
pub(super) const TRIPLE: &str = "x86_64-unknown-linux-gnu";
pub(super) const CC: &str = "/opt/system/bin/host-cc";
pub(super) const CXX: &str = "/opt/system/bin/host-c++";
pub(super) const AR: &str = "/opt/system/bin/host-ar";

pub(super) fn add(setup: &mut Setup, toolchain: &Toolchain, catalog: &Catalog) -> Result<()> {
    let package = toolchain::host_package(catalog, PACKAGE, None)?;
    let root = package.mount_point.clone();
    if toolchain.packages.iter().all(|other| other.mount_point != root) {
        setup.packages.push(package);
    }
    // Its programs must be linked against the C library that the sandbox runs on.
    let is_native = runs_natively(&toolchain.platform) && toolchain.glibc.is_some();
    let sysroot = if is_native { SYSROOT } else { "/opt/host-sysroot" };
    let compiler_flags = format!("--sysroot={sysroot} -Wl,-rpath,{root}/lib");
    // Without the plug-in, an archive of LTO objects gets an empty index. The shell expands the pattern.
    let archiver_flags = format!("--plugin {root}/libexec/gcc/*/*/liblto_plugin.so -D");
    for (name, program, flags, variables) in [
        ("host-cc", "gcc", &*compiler_flags, &["CC_FOR_BUILD", "HOSTCC"][..]),
        ("host-c++", "g++", &compiler_flags, &["CXX_FOR_BUILD", "HOSTCXX"]),
        ("host-ar", "ar", &archiver_flags, &["AR_FOR_BUILD"]),
    ] {
        setup.add_program(name, &format!("exec {root}/bin/x86_64-conda-linux-gnu-{program} {flags} \"$@\""));
        variables.iter().for_each(|variable| setup.set(variable, format!("{MOUNT_POINT}/bin/{name}")));
    }
    Ok(())
}
