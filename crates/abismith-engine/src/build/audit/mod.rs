//! Holds a package to its platform: the [`audit`] of what was built, and the [`preflight`] of what it builds on.
//!
//! Each pass is a file. None runs what it reads, or follows a link to a file of the host.

mod allowances;
mod archives;
mod build_paths;
mod conflicts;
mod context;
mod crt;
mod cxx;
mod devices;
mod dlls;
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

use std::path::Path;

use abismith_abi::binary::FileStore;
use abismith_abi::diagnose::{Code, Finding};
use abismith_common::Result;
use serde::{Deserialize, Serialize};

use crate::build::package::manifest::ManifestRuntime;
use package::AuditedPackage;

pub use allowances::Allowances;
pub use context::{AuditContext, AuditedDependency};
pub use layout::is_license_name;
pub use package::is_for_loading;
pub use preflight::{by_dependency, preflight};
pub use rules::Rules;
pub use search_path::{folder_named, origin_token};
pub use stored::{DeclaredSettings, audit_stored};

/// Raise this when a change gives other findings for the same package, as reports are cached.
pub const VERSION: u32 = 4;

#[derive(Serialize, Deserialize)]
pub struct AuditReport {
    pub findings: Vec<Finding>,
    pub runtimes: Vec<ManifestRuntime>,
}

pub fn audit(folder: &Path, rules: &Rules, surroundings: &AuditContext) -> Result<AuditReport> {
    let store = FileStore::default();
    let (mut package, mut findings) =
        AuditedPackage::read(folder, &store, &build_paths::PathSearch::new(folder, surroundings))?;
    let files = surroundings.around(folder);
    findings.extend(layout::check(&package, &files, rules));
    findings.extend(reserved_names::check(&package.tree, rules));
    findings.extend(conflicts::check(&package.tree, surroundings)?);

    // Of a file for another machine, nothing more is worth saying.
    package.binaries.retain(|file| {
        let misfit = machine::misfit(file, rules);
        misfit.map(|finding| findings.push(finding)).is_none()
    });
    let c_libraries = cxx::c_libraries(&files, rules);
    for file in &package.binaries {
        let promises_c = files.resolve(&file.path).is_some_and(|place| c_libraries.contains(&place));
        findings.extend(machine::too_new(file, rules));
        findings.extend(versions::check(file, rules));
        findings.extend(cxx::check(file, promises_c, rules));
        findings.extend(std_types::check(file, rules));
        findings.extend(instructions::check(file, rules));
    }
    findings.extend(newer_imports::check(&package, &files, rules, surroundings)?);
    findings.extend(crt::check(&package.binaries, rules));
    findings.extend(dlls::check(&package.binaries));
    findings.extend(devices::check(&package, folder, rules));

    let mut unresolved = imports::check(&package, &files, rules, surroundings)?;
    // The toolchain's own libraries lack the same versions that the floors rule out.
    let is_version = |finding: &Finding| finding.code == Code::SymbolVersion;
    unresolved.retain(|new| !is_version(new) || !findings.iter().any(|old| is_version(old) && old.file == new.file));
    findings.extend(unresolved);

    findings.sort_by_key(|finding| (finding.severity, finding.code));
    Ok(AuditReport { findings, runtimes: runtimes::needed(&package.binaries, &files, &surroundings.runtime_folders) })
}
