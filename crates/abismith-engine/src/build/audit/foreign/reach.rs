//! Whether the search paths in another tool's package lead the loader to the libraries that the package brings.

use abismith_abi::binary::{Binary, BinaryFormat, BinaryKind};
use abismith_abi::diagnose::{CLibrary, Finding, LoadedLibrary, Severity, libc_needed};
use abismith_abi::file_names::{file_name, folder_of};

use super::loads::PackageLoads;
use super::python_modules::is_python_module;
use crate::build::audit::search_path;

const LARGEST_SOURCE: u64 = 4 << 20;
/// Python code that has one of these may load a library before the module that needs it.
const OF_PRELOADING: [&str; 4] = ["CDLL", "LoadLibrary", "dlopen", "LIBRARY_PATH"];
const SYSTEM_FOLDERS: [&str; 4] = ["usr/lib", "usr/lib64", "usr/lib32", "usr/local/lib"];

/// Where an installer puts a file of a wheel, from the folder of packages. `None` if that depends on the system.
pub(super) fn installed_path(path: &str) -> Option<&str> {
    match path.split_once('/') {
        Some((top, rest)) if top.ends_with(".data") => {
            rest.strip_prefix("platlib/").or_else(|| rest.strip_prefix("purelib/"))
        }
        _ => Some(path),
    }
}

impl PackageLoads<'_, '_> {
    /// `is_needed` says whether another file of the package needs the one at `path`.
    pub(super) fn check_reach(
        &self,
        path: &str,
        binary: &Binary<'_>,
        is_needed: bool,
        library: &LoadedLibrary,
    ) -> Option<Finding> {
        let place = library.path.to_str().filter(|place| self.tree.0.contains_key(*place))?;
        let Some(policy) = self.metadata.policy else {
            let may_be_found = binary.kind != BinaryKind::Program || self.is_on_system_path(binary, place);
            return search_path::check(path, binary, &library.name, place).filter(|_| !may_be_found);
        };
        let place = installed_path(place)?;
        let mut finding = search_path::check(installed_path(path)?, binary, &library.name, place)?;
        finding.file = path.to_owned();
        let is_reached_by_other = self.linked.iter().any(|(file, other)| {
            let is_inherited = !other.rpath.is_empty() || libc_needed(other) == Some(CLibrary::Musl);
            let needs_it = other.needed.iter().any(|needed| file_name(needed.name) == file_name(place));
            let leads_there = |from| search_path::check(from, other, &library.name, place).is_none();
            (needs_it || is_inherited && is_needed) && installed_path(&file.path).is_some_and(leads_there)
        });
        if is_reached_by_other && is_needed || policy.libraries().any(|allowed| allowed == library.name) {
            return None;
        }
        let is_started_directly = binary.kind == BinaryKind::Program || is_python_module(binary) || is_needed;
        if is_started_directly && !is_reached_by_other && !self.may_preload() {
            finding.severity = Severity::Error;
        }
        Some(finding)
    }

    pub(super) fn may_preload(&self) -> bool {
        *self.preloads.get_or_init(|| {
            let sources = self.tree.0.keys().filter(|path| path.ends_with(".py") || path.ends_with(".pth"));
            let mut texts = sources.filter_map(|path| self.files.text(path, LARGEST_SOURCE));
            texts.any(|text| OF_PRELOADING.iter().any(|word| text.contains(word)))
        })
    }

    /// Whether the loader finds the library once the package is installed, though no relative path leads there.
    fn is_on_system_path(&self, binary: &Binary<'_>, library: &str) -> bool {
        let folder = folder_of(library);
        let base = folder.rsplit_once('/').filter(|(_, last)| last.contains("-linux-")).map_or(folder, |it| it.0);
        let is_in_root = self.metadata.is_installed_at_root && ["lib", "lib64"].contains(&base);
        let ends_there = |entry: &&str| entry.starts_with('/') && entry.trim_end_matches('/').ends_with(folder);
        let has_absolute_name = binary.format == BinaryFormat::MachO
            && binary.needed.iter().any(|it| it.name.starts_with('/') && file_name(it.name) == file_name(library));
        SYSTEM_FOLDERS.contains(&base)
            || is_in_root
            || has_absolute_name
            || binary.rpath.iter().chain(&binary.runpath).any(ends_there)
            || self.tree.0.keys().any(|path| path.starts_with("etc/ld.so.conf.d/"))
    }
}
