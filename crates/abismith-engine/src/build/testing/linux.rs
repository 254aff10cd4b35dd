//! Runs Linux tests for a different CPU or C library from the tools', on the toolchain's C library at `/opt/sysroot`.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_platform::Arch;

use super::machine::find_program;
use crate::fetch::Fetcher;
use crate::toolchain::Host;
use crate::toolchain::Toolchain;
use crate::toolchain::sandbox::layout::{QEMU, SYSROOT};
use crate::toolchain::sandbox::{BuildLog, Sandbox, SandboxJob, SandboxView};
use crate::util::files::CacheBucket;

/// What a distribution's qemu needs to start.
pub(super) const HOST_PATHS: [&str; 4] = ["/usr", "/bin", "/lib", "/lib64"];

pub(super) enum Linux {
    /// The CPU and the kernel run the programs without emulation.
    Direct,
    Qemu(PathBuf),
}

pub(super) fn find_qemu(arch: Arch) -> Result<PathBuf> {
    let cpu = arch.names().qemu;
    let advice = "install qemu-user, for example with `sudo apt-get install qemu-user`, and build again to run them";
    let variable = format!("ABISMITH_QEMU_{}", cpu.to_uppercase());
    let found = find_program(&variable, &[&format!("qemu-{cpu}"), &format!("qemu-{cpu}-static")]);
    found.map_err(|error| error.help(advice))
}

impl Linux {
    /// The inner error says why neither way works here.
    pub(super) fn choose(toolchain: &Toolchain, fetcher: &Fetcher, sandbox: &Sandbox) -> Result<Result<Self>> {
        if toolchain.test_libc.is_none() && toolchain.packages.iter().all(|package| package.mount_point != SYSROOT) {
            return Ok(Err(Error::failed(format!(
                "the toolchain of {} has no C library to run on",
                toolchain.platform
            ))
            .help("give it `glibc` or `sysroot` in its platform file")));
        }
        Ok(match toolchain.platform.arch() {
            Host::ARCH => Ok(Self::Direct),
            Host::COMPATIBLE_ARCH if kernel_starts_loader(toolchain, fetcher, sandbox)? => Ok(Self::Direct),
            arch => find_qemu(arch).map(Self::Qemu),
        })
    }

    pub(super) fn view(&self, toolchain: &Toolchain, library_path: &str, fetcher: &Fetcher) -> Result<SandboxView> {
        match self {
            Self::Direct => {
                let mut view = toolchain.shell_view(fetcher)?;
                if let Some(libc) = toolchain.test_libc_package() {
                    view.mount(&libc.unpacked(fetcher)?, SYSROOT);
                }
                // No loaders clash: each C library's has its own name in /lib, and the tools' loader is in /lib64.
                view.link(&format!("{SYSROOT}/lib"), "/lib");
                view.set("LD_LIBRARY_PATH", library_path);
                Ok(view)
            }
            Self::Qemu(program) => {
                let mut view = toolchain.packages_view(fetcher)?;
                HOST_PATHS.iter().for_each(|path| view.mount_if_present(Path::new(path), path));
                view.mount(program, QEMU);
                view.set("PATH", "/usr/bin:/bin");
                view.set("LC_ALL", "C");
                view.set("TZ", "UTC");
                Ok(view)
            }
        }
    }

    pub(super) fn command(&self, library_path: &str, command: &[String]) -> Vec<String> {
        match self {
            Self::Direct => command.to_vec(),
            Self::Qemu(_) => {
                // Listing the sysroot explicitly puts it before any folder in which the host has libraries for that
                // CPU.
                let path = format!("LD_LIBRARY_PATH={library_path}:{SYSROOT}/lib64:{SYSROOT}/lib");
                [QEMU, "-L", SYSROOT, "-E", &path].map(str::to_owned).into_iter().chain(command.to_vec()).collect()
            }
        }
    }
}

/// A kernel may be built without support for 32-bit programs.
fn kernel_starts_loader(toolchain: &Toolchain, fetcher: &Fetcher, sandbox: &Sandbox) -> Result<bool> {
    let view = Linux::Direct.view(toolchain, "", fetcher)?;
    // With no arguments a loader complains and exits with 1. The shell's own failures, and signals, are above 125.
    let job = SandboxJob::shell(&view, "/", "set -- /lib/ld-*.so.?; \"$1\" || (($? < 126))");
    let log = fetcher.cache.writable_path(CacheBucket::Logs, &format!("{}.loader.log", toolchain.platform))?;
    Ok(sandbox.run("the loader", &job, &mut BuildLog::create(&log, fetcher.progress.clone())?).is_ok())
}
