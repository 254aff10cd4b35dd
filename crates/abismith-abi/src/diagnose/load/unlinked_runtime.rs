//! `system-library` in a load: an ELF file uses a compiler's runtime that nothing in its process is linked to.

use super::process::Process;
use super::search::LibrarySearch;
use crate::binary::{BinaryFormat, Os};
use crate::diagnose::Finding;
use crate::diagnose::causes::system_library;
use crate::diagnose::runtime::{self, Libc};
use crate::diagnose::unit::UndefinedReference;

/// The runtimes that a shared library must name. A sanitizer's is left to the program.
const RUNTIMES: [&str; 7] = ["stdc++", "gfortran", "gomp", "omp", "quadmath", "atomic", "m"];
/// The other runtimes may bring these with them.
const BROUGHT_ALONG: [&str; 3] = ["quadmath", "atomic", "m"];

/// A warning, as a host that is not given may have loaded the runtime.
pub(super) fn check(
    reference: &UndefinedReference<'_>,
    process: &Process<'_>,
    search: &LibrarySearch<'_, '_>,
) -> Option<Finding> {
    let binary = &reference.unit.binary;
    let is_linux = binary.format == BinaryFormat::Elf && matches!(binary.target.os, None | Some(Os::Linux));
    if !is_linux || reference.symbol.version.is_some() {
        return None;
    }
    let library = runtime::system_library_of(reference, None).filter(|library| RUNTIMES.contains(&library.stems[0]))?;
    // musl has the maths functions in libc, and an interpreter is always linked to them.
    if library.stems == ["m"] && (process.libc == Some(Libc::Musl) || !search.host_prefixes().is_empty()) {
        return None;
    }
    let may_have_it = |name: &&str| {
        let stem = name.strip_prefix("lib").and_then(|rest| rest.split(['.', '_']).next()).unwrap_or_default();
        let is_basic = runtime::is_part_of_libc(name) || name.starts_with("ld") || name.starts_with("libgcc_s");
        library.stems.contains(&stem.trim_end_matches("abi"))
            || !runtime::is_system_library(BinaryFormat::Elf, name)
            || !is_basic && (BROUGHT_ALONG.contains(&library.stems[0]) || stem.ends_with("san"))
    };
    (!process.assumed.iter().any(may_have_it)).then(|| system_library::not_named(reference, &library).warning())
}
