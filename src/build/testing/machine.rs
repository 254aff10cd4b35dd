//! What the build machine has for running tests.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::toolchain::Toolchain;

/// The file that `variable` names, or else the first of `names` on the `PATH`.
pub(in crate::build) fn find_program(variable: &str, names: &[&str]) -> Result<PathBuf> {
    let found = match std::env::var_os(variable) {
        Some(chosen) => Some(PathBuf::from(chosen))
            .filter(|program| program.is_file())
            .ok_or_else(|| format!("{variable} names no file")),
        None => {
            let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
            let mut programs = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
            let usual_name = names.iter().min_by_key(|name| name.len()).unwrap_or(&variable);
            programs.find(|program| program.is_file()).ok_or_else(|| format!("{usual_name} is not installed"))
        }
    };
    Ok(fs_err::canonicalize(found.map_err(Error::failed)?)?)
}

/// Code for a newer CPU than this one would crash, through no fault of its own.
pub(super) fn require_features(toolchain: &Toolchain) -> Result<()> {
    let cpu = fs_err::read_to_string("/proc/cpuinfo").unwrap_or_default();
    match toolchain.cpu_features.iter().find(|feature| !cpu.split_whitespace().any(|word| word == *feature)) {
        Some(feature) => Err(Error::failed(format!("this machine's CPU lacks {feature}"))
            .help(format!("to run them, build on a machine that can run {}", toolchain.platform))),
        None => Ok(()),
    }
}
