//! The compiler's libraries that a package needs and does not bring.

use std::collections::{BTreeMap, BTreeSet};

use super::package::{File, file_name};
use crate::diagnose::split_version;
use crate::files::Mounts;
use crate::package::manifest::Runtime;

const REDISTRIBUTABLE: &str = "Visual C++ Redistributable";
/// How the names of each runtime's libraries start.
#[rustfmt::skip]
const RUNTIMES: [(&str, &str); 17] = [
    ("libstdc++", "libstdc++"), ("libgcc_s", "libgcc"), ("libwinpthread", "winpthreads"), ("libgfortran", "libgfortran"),
    ("libquadmath", "libquadmath"), ("libgomp", "libgomp"), ("libatomic.", "libatomic"), ("libatomic-", "libatomic"),
    ("libssp-", "libssp"), ("libc++", "libc++"), ("libunwind.", "libunwind"), ("libomp.", "libomp"),
    ("vcruntime", REDISTRIBUTABLE), ("msvcp1", REDISTRIBUTABLE), ("concrt", REDISTRIBUTABLE),
    ("vcomp", REDISTRIBUTABLE), ("vccorlib", REDISTRIBUTABLE),
];

pub(super) fn needed(binaries: &[File<'_>], files: &Mounts) -> Vec<Runtime> {
    let mut found = BTreeMap::<&str, (BTreeSet<String>, BTreeMap<&str, _>)>::new();
    // What a Mac has under /usr/lib is part of the system.
    let needs = binaries.iter().filter_map(File::linked).flat_map(|binary| &binary.needed);
    for needed in needs.filter(|needed| !needed.name.starts_with('/')) {
        let (name, lower) = (file_name(needed.name), file_name(needed.name).to_lowercase());
        let Some((_, runtime)) = RUNTIMES.iter().find(|(start, _)| lower.starts_with(start)) else { continue };
        if ["lib", "bin"].iter().any(|folder| files.is_file(format!("{folder}/{name}"))) {
            continue;
        }
        let (libraries, newest) = found.entry(runtime).or_default();
        libraries.insert(lower);
        for version in &needed.versions {
            let (family, number) = split_version(version);
            let known = newest.entry(family).or_insert((None, *version));
            *known = (number, *version).max(known.clone());
        }
    }
    let runtimes = found.into_iter().map(|(name, (libraries, newest))| Runtime {
        name: name.to_owned(),
        libraries: libraries.into_iter().collect(),
        versions: newest.into_values().map(|(_, version)| version.to_owned()).collect(),
    });
    runtimes.collect()
}
