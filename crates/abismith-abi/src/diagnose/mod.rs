//! Resolves a link or a load as the real tools would, and names the cause of what is left over.
//!
//! [`command`] follows a whole link command. [`link`] and [`load`] find the references that nothing satisfies. [`causes`] explains each by the runtime that it
//! belongs to or by its counterpart in the [`definition_index`].

mod causes;
mod code;
mod command;
mod definition_index;
pub(crate) mod details;
mod dll_in_link;
mod failed_link;
mod finding;
mod inputs;
mod layouts;
mod link;
mod load;
mod log;
mod name_index;
mod remark;
mod runtime;
mod string_boundary;
mod symbol_table;
#[cfg(test)]
mod tests;
mod unexamined;
mod unit;

use std::path::PathBuf;

pub use causes::version::split as split_version;
pub use code::Code;
pub use command::{check_command, is_link_program};
pub use failed_link::{FailedLink, explain_failed_links, explain_log_beside_files};
pub use finding::{Evidence, Finding, Findings, Fix, Severity};
pub use load::{Load, LoadedLibrary, OpenMpRuntimes, check_each, hazards};
pub use log::explain_log;
pub use remark::{Remark, Topic};
pub use runtime::{CLibrary, CrtOption, Profile, crt_of_dll, is_system_library, libc_needed, profile};
pub use string_boundary::{StringBoundary, is_interface, string_boundary};
pub use unexamined::{Diagnosis, Unexamined, describe_unexamined};

use crate::binary::FileStore;
use abismith_common::Mounts;
use abismith_common::{Error, Result};
use inputs::InputFiles;

/// The libraries, and the places to search for them, that may satisfy the references of the checked files.
#[derive(Debug, Default)]
pub struct Libraries {
    pub against: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// The root of the system to look in. Without one, the platform's own libraries count as present.
    pub sysroot: Option<PathBuf>,
    /// If given, every path is resolved inside these mounts, and no other file of the host is read.
    pub mounts: Option<Mounts>,
    /// The folders to read the platform's own libraries from, so that their exports need not be assumed.
    pub runtime_folders: Vec<PathBuf>,
    /// More places in which to look for separate debug information.
    pub debug_folders: Vec<PathBuf>,
    /// More libraries that count as present.
    pub supplied: Vec<String>,
    /// The starts of the C names that a plug-in's host defines, for a host that is not given.
    pub host_prefixes: &'static [&'static str],
}

/// Checks the objects and archives among `files` as one link, and each program or shared library as a load.
pub fn check(files: &[PathBuf], libraries: &Libraries) -> Result<Findings> {
    if let Some(folder) = libraries
        .folders
        .iter()
        .chain(&libraries.sysroot)
        .chain(&libraries.debug_folders)
        .find(|folder| !folder.is_dir())
    {
        return Err(Error::input(format!("cannot search {}: it is not a folder", folder.display())));
    }
    let store = FileStore::default();
    let inputs = InputFiles::new(&store, libraries);
    let checked = inputs.open_all(files)?;
    let against = inputs.open_all(&libraries.against)?;
    let mut findings = Findings::default();

    let (loaded, linked): (Vec<_>, Vec<_>) = checked.into_iter().partition(|input| input.is_linked());
    // Libraries that are listed with the objects or programs that use them are treated as if they were in `against`.
    let offered: Vec<_> = loaded.iter().chain(&against).cloned().collect();
    link::check(&inputs, &linked, &offered, &mut findings)?;
    load::check(&inputs, &Vec::from_iter(loaded.iter().flat_map(|input| input.units())), &offered, &mut findings)?;
    Ok(findings)
}
