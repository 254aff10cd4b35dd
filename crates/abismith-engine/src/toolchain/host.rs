//! The build machine.

use abismith_common::{Error, Result};
use abismith_platform::{Arch, Platform, System};

/// The kind of machine that builds run on. The locked tools are built for it.
pub struct Host;

impl Host {
    pub const ARCH: Arch = Arch::X86_64;
    /// The other CPU whose programs a kernel for [`Self::ARCH`] may run by itself.
    pub const COMPATIBLE_ARCH: Arch = Arch::I686;
    /// conda's name for the machine.
    pub const CONDA_SUBDIR: &str = "linux-64";
    /// The package with the C library that the tools run on.
    pub const SYSROOT_PACKAGE: &str = "sysroot-x86_64-2.17";
    /// The package with a compiler for the machine, and the prefix of its programs' names.
    pub const COMPILER_PACKAGE: &str = "gcc-x86_64";
    pub const COMPILER_PREFIX: &str = "x86_64-conda-linux-gnu";

    pub fn platform() -> Platform {
        Platform::new(Self::ARCH, System::LinuxGlibc)
    }

    /// Whether the platform's programs run on the build machine as they are.
    pub fn runs_natively(platform: &Platform) -> bool {
        Self::platform().accepts(platform)
    }

    /// Fails if this program runs on any other kind of machine.
    pub fn require() -> Result<()> {
        match Platform::of_this_machine() {
            Some(machine) if machine.shares_machine_with(&Self::platform()) => Ok(()),
            _ => Err(Error::input(format!("building needs an {} Linux host", Self::ARCH.name()))),
        }
    }
}
