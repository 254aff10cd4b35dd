//! Checks a package against its platform: [`audit`] checks what was built, and [`preflight`] checks its dependencies.
//!
//! Each check has its own file. No check executes the files that it reads, or follows a link to a file on the host.

mod allowances;
mod archives;
mod build_paths;
mod conflicts;
mod context;
mod crt;
mod cxx;
mod devices;
mod dlls;
mod foreign;
mod held_std_types;
mod imports;
mod instructions;
mod layout;
mod machine;
mod newer_imports;
mod package;
mod preflight;
mod reserved_names;
mod rules;
mod runtimes;
mod search_path;
mod std_types;
mod stored;
mod versions;

use std::collections::BTreeSet;
use std::path::Path;

use abismith_abi::binary::FileStore;
use abismith_abi::diagnose::hazards::{self, LoadTime};
use abismith_abi::diagnose::{Code, Finding, Unexamined, describe_unexamined};
use abismith_abi::types::DebugSearch;
use abismith_common::Result;
use serde::{Deserialize, Serialize};

use crate::build::package::manifest::ManifestRuntime;
use package::AuditedPackage;

pub use allowances::Allowances;
pub use context::{AuditContext, AuditedDependency};
pub use foreign::{check_package, is_package};
pub use layout::is_license_name;
pub use package::is_loadable_library;
pub use preflight::{group_by_dependency, preflight};
pub use rules::Rules;
pub use search_path::{origin_token, resolve_search_entry};
pub use stored::{DeclaredSettings, audit_stored};

/// Raise this when a change gives different findings for the same package, as reports are cached.
pub const VERSION: u32 = 10;

#[derive(Serialize, Deserialize)]
pub struct AuditReport {
    pub findings: Vec<Finding>,
    pub runtimes: Vec<ManifestRuntime>,
    #[serde(skip)]
    pub not_examined: Vec<String>,
}

pub fn audit(folder: &Path, rules: &Rules, context: &AuditContext) -> Result<AuditReport> {
    let store = FileStore::default();
    let (mut package, mut findings) =
        AuditedPackage::read(folder, &store, &build_paths::PathSearch::new(folder, context))?;
    let files = context.mounts_with(folder);
    findings.extend(layout::check(&package, &files, rules));
    findings.extend(reserved_names::check(&package.tree, rules));
    findings.extend(conflicts::check(&package.tree, context)?);

    // A file built for a different platform is skipped by the remaining checks.
    package.binaries.retain(|file| {
        let mismatch = machine::check_target(file, rules);
        mismatch.map(|finding| findings.push(finding)).is_none()
    });
    let debug_files = files.clone();
    let debug_search = DebugSearch::new(&store, &[], move |path| debug_files.resolve(path));
    let c_libraries = cxx::c_libraries(&files, rules);
    for file in &package.binaries {
        findings.extend(machine::check_os_version(file, rules));
        findings.extend(versions::check(file, rules));
        findings.extend(cxx::check(file, rules));
        if files.resolve(&file.path).is_some_and(|place| c_libraries.contains(&place)) {
            findings.extend(cxx::check_only_c_exports(file, rules));
        }
        findings.extend(std_types::check(file, rules));
        findings.extend(held_std_types::check(file, rules, &debug_search));
        findings.extend(instructions::check(file, rules));
        findings.extend(file.linked().iter().flat_map(|binary| hazards::of_file(&file.path, binary, LoadTime::Late)));
    }
    findings.extend(newer_imports::check(&package, &files, rules, context)?);
    findings.extend(crt::check(&package.binaries, rules));
    findings.extend(dlls::check(&package.binaries, rules));
    findings.extend(devices::check(&package, folder, rules));

    let mut unexamined = BTreeSet::from([Unexamined::RunTimeLoads]);
    let mut unresolved = imports::check(&package, &files, rules, context, &mut unexamined)?;
    // A symbol version above the floor is also missing from the toolchain's libraries, so avoid reporting it twice.
    let is_version = |finding: &Finding| finding.code == Code::SymbolVersion;
    unresolved.retain(|new| !is_version(new) || !findings.iter().any(|old| is_version(old) && old.file == new.file));
    findings.extend(unresolved);

    findings.sort_by_key(|finding| (finding.severity, finding.code));
    unexamined.extend(context.runtime_folders.is_empty().then_some(Unexamined::SystemLibraries));
    unexamined.extend(rules.system_libraries.iter().map(|name| Unexamined::Library(name.to_string())));
    let runtimes = runtimes::needed(&package.binaries, &files, &context.runtime_folders);
    Ok(AuditReport { findings, runtimes, not_examined: describe_unexamined(&unexamined) })
}
