//! A compiler for the build machine, for the generators and build scripts that a cross build runs.

use abismith_common::Result;

use super::Setup;
use crate::toolchain::Host;
use crate::toolchain::Packages;
use crate::toolchain::Toolchain;
use crate::toolchain::sandbox::layout::{BUILD_SYSTEM, HOST_SYSROOT, SYSROOT};

pub(super) fn add(setup: &mut Setup, toolchain: &Toolchain, packages: Packages<'_>) -> Result<()> {
    let package = packages.get(Host::COMPILER_PACKAGE)?;
    let root = package.mount_point.clone();
    if toolchain.packages.iter().all(|other| other.mount_point != root) {
        setup.add_package(&package);
    }
    // Its programs must be linked against the C library that the sandbox runs on.
    let is_native = Host::runs_natively(&toolchain.platform) && toolchain.glibc.is_some();
    let sysroot = if is_native { SYSROOT } else { HOST_SYSROOT };
    let compiler_flags = format!("--sysroot={sysroot} -Wl,-rpath,{root}/lib");
    // Without the plug-in, an archive of LTO objects gets an empty index. The shell expands the pattern.
    let archiver_flags = format!("--plugin {root}/libexec/gcc/*/*/liblto_plugin.so -D");
    for (name, program, flags, variables) in [
        ("host-cc", "gcc", &*compiler_flags, &["CC_FOR_BUILD", "HOSTCC"][..]),
        ("host-c++", "g++", &compiler_flags, &["CXX_FOR_BUILD", "HOSTCXX"]),
        ("host-ar", "ar", &archiver_flags, &["AR_FOR_BUILD"]),
    ] {
        let program = format!("{}-{program}", Host::COMPILER_PREFIX);
        setup.add_program(name, &format!("exec {root}/bin/{program} {flags} \"$@\""));
        variables.iter().for_each(|variable| setup.set(variable, format!("{BUILD_SYSTEM}/bin/{name}")));
    }
    Ok(())
}
