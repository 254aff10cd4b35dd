//! What the build machine has for running tests.

use std::path::PathBuf;

use abismith_common::{Error, Result};
use abismith_platform::Arch;

use crate::toolchain::Host;
use crate::toolchain::Toolchain;

/// The file that `variable` names, or else the first of `names` on the `PATH`.
pub(super) fn find_program(variable: &str, names: &[&str]) -> Result<PathBuf> {
    match std::env::var_os(variable).map(PathBuf::from) {
        Some(chosen) if chosen.is_file() => Ok(fs_err::canonicalize(chosen)?),
        Some(_) => Err(Error::failed(format!("{variable} does not name a file"))),
        None => on_path(names),
    }
}

fn on_path(names: &[&str]) -> Result<PathBuf> {
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let mut programs = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    let usual_name = names.iter().min_by_key(|name| name.len()).copied().unwrap_or_default();
    let found = programs.find(|program| program.is_file());
    Ok(fs_err::canonicalize(found.ok_or_else(|| Error::failed(format!("{usual_name} is not installed")))?)?)
}

/// Code for a newer CPU than this one would crash even if it is correct.
pub(super) fn require_features(toolchain: &Toolchain) -> Result<()> {
    let cpu = fs_err::read_to_string("/proc/cpuinfo").unwrap_or_default();
    match toolchain.cpu_features.iter().find(|feature| !cpu.split_whitespace().any(|word| word == *feature)) {
        Some(feature) => Err(Error::failed(format!("this machine's CPU lacks {feature}"))
            .help(format!("to run them, build on a machine that can run {}", toolchain.platform))),
        None => Ok(()),
    }
}

/// The host's programs that only some builds use, each with what it is for, or an error that says what needs it.
pub fn host_programs() -> Vec<(&'static str, Result<String>)> {
    let found = |program: Result<PathBuf>, purpose: &str| match program {
        Ok(path) => Ok(format!("{}, for {purpose}", path.display())),
        Err(error) => Err(Error { message: format!("{error}, and {purpose} need it"), ..error }),
    };
    let emulators = Arch::ALL.into_iter().filter(|arch| ![Host::ARCH, Host::COMPATIBLE_ARCH].contains(arch));
    let qemu = emulators.map(super::linux::find_qemu).reduce(|first, next| first.and(next));
    let git = on_path(&["git"]);
    let mut all = vec![("wine", found(super::wine::Wine::find(), "Windows tests"))];
    all.extend(qemu.map(|qemu| ("qemu", found(qemu, "Linux tests for other CPUs"))));
    all.push(("git", found(git, "Git sources")));
    all
}
