//! Finds the compiler's run-time libraries that a package needs but does not include.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use abismith_abi::binary::{Contents, FileStore};
use abismith_abi::diagnose::split_version;
use abismith_abi::file_names::file_name;
use abismith_common::Mounts;

use super::package::AuditedFile;
use crate::build::package::manifest::ManifestRuntime;

const REDISTRIBUTABLE: &str = "Visual C++ Redistributable";
/// The prefix of a library's file name, and the runtime that it belongs to.
#[rustfmt::skip]
const RUNTIMES: [(&str, &str); 18] = [
    ("libstdc++", "libstdc++"), ("libgcc_s", "libgcc"), ("libwinpthread", "winpthreads"), ("libgfortran", "libgfortran"),
    ("libquadmath", "libquadmath"), ("libgomp", "libgomp"), ("libatomic.", "libatomic"), ("libatomic-", "libatomic"),
    ("libssp-", "libssp"), ("libc++", "libc++"), ("libunwind.", "libunwind"), ("libomp.", "libomp"),
    ("vcruntime", REDISTRIBUTABLE), ("msvcp1", REDISTRIBUTABLE), ("concrt", REDISTRIBUTABLE),
    ("vcomp", REDISTRIBUTABLE), ("vccorlib", REDISTRIBUTABLE), ("mfc1", REDISTRIBUTABLE),
];

/// Libraries that are found in the toolchain's `folders` have their own dependencies included too.
pub(super) fn needed(binaries: &[AuditedFile<'_>], files: &Mounts, folders: &[PathBuf]) -> Vec<ManifestRuntime> {
    let (store, mut found) = (FileStore::default(), BTreeMap::<&str, (BTreeSet<String>, BTreeMap<&str, _>)>::new());
    let own = binaries.iter().filter_map(AuditedFile::linked).flat_map(|binary| &binary.needed);
    let mut pending: Vec<(&str, &[&str])> = own.map(|needed| (needed.name, &needed.versions[..])).collect();
    while let Some((path, versions)) = pending.pop() {
        let (name, lower) = (file_name(path), file_name(path).to_lowercase());
        let Some((_, runtime)) = RUNTIMES.iter().find(|(start, _)| lower.starts_with(start)) else { continue };
        // What a Mac has under /usr/lib is part of the system.
        if path.starts_with('/') || ["lib", "bin"].iter().any(|folder| files.is_file(format!("{folder}/{name}"))) {
            continue;
        }
        let (libraries, newest) = found.entry(runtime).or_default();
        for version in versions {
            let (family, number) = split_version(version);
            let known = newest.entry(family).or_insert((None, *version));
            *known = (number, *version).max(known.clone());
        }
        if libraries.insert(lower)
            && let Some(place) = folders.iter().find_map(|folder| files.resolve(folder.join(name)))
            && let Ok(Contents::Binary(library)) = store.read(&place)
        {
            pending.extend(library.needed.iter().map(|needed| (needed.name, &[][..])));
        }
    }
    let runtimes = found.into_iter().map(|(name, (libraries, newest))| ManifestRuntime {
        name: name.to_owned(),
        libraries: libraries.into_iter().collect(),
        versions: newest.into_values().map(|(_, version)| version.to_owned()).collect(),
    });
    runtimes.collect()
}
