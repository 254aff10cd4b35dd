//! Before a build: can the platform's compiler use the libraries of each dependency?

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use abismith_abi::binary::{BinaryKind, FileStore};
use abismith_abi::diagnose::CLibrary;
use abismith_abi::diagnose::Finding;
use abismith_abi::file_names::{file_name, is_library_name};
use abismith_platform::System;
use indexmap::IndexMap;

use super::package::AuditedFile;
use super::{AuditedDependency, Rules, context, crt, cxx, machine, versions};

/// Where a link looks. What a dependency keeps elsewhere may well be for other platforms.
const SEARCHED: [&str; 3] = ["lib", "lib64", "bin"];

/// A finding's file is the dependency's name, then the path in it.
pub fn preflight(rules: &Rules, dependencies: &[AuditedDependency]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = dependencies.iter().flat_map(|dependency| check(dependency, rules)).collect();
    findings.sort_by_key(|finding| (finding.severity, finding.code));
    findings
}

fn check(dependency: &AuditedDependency, rules: &Rules) -> Vec<Finding> {
    let files = context::alone(&dependency.folder);
    let (mut faults, mut sound, mut seen) = (Vec::new(), CompatibleLibraries::default(), HashSet::new());
    for folder in SEARCHED {
        for name in files.names(Path::new(folder)).iter().filter_map(|name| name.to_str()) {
            let place = files.resolve(format!("{folder}/{name}")).filter(|_| is_library_name(name));
            let Some(place) = place.filter(|place| place.is_file() && seen.insert(place.clone())) else { continue };
            let store = FileStore::default();
            match AuditedFile::read(&store, &place, &format!("{}/{folder}/{name}", dependency.name)) {
                Ok(file) => match fault(&file, dependency, rules) {
                    Some(finding) => faults.push((finding, is_named_for_its_dll(&file))),
                    None => sound.add(&file, rules),
                },
                Err(unread) => faults.extend(unread.map(|finding| (finding.warning(), false))),
            }
        }
    }
    faults.retain(|(finding, _)| !sound.replaces(&finding.file, rules));
    // The library that a link most likely wants comes first: a large import library with a plain name.
    faults.sort_by_key(|(finding, is_import_library)| {
        (!is_import_library, Reverse(finding.symbols.len().checked_ilog2()), finding.file.len())
    });
    faults.into_iter().map(|(finding, _)| finding).collect()
}

/// Keeps one finding for each dependency and cause, once allowances have picked single libraries out.
pub fn by_dependency(findings: Vec<Finding>) -> Vec<Finding> {
    let mut groups = IndexMap::<_, Vec<Finding>>::new();
    for finding in findings {
        let dependency = finding.file.split('/').next().unwrap_or_default().to_owned();
        groups.entry((finding.severity, finding.code, dependency)).or_default().push(finding);
    }
    let summary = |mut group: Vec<Finding>| {
        let first = group.remove(0);
        let others: Vec<&str> = group.iter().map(|finding| file_name(&finding.file)).collect();
        if others.is_empty() { first } else { first.note(format!("the same holds for {}", others.join(", "))) }
    };
    groups.into_values().map(summary).collect()
}

fn is_named_for_its_dll(file: &AuditedFile<'_>) -> bool {
    let mut imports = file.binaries().filter(|binary| binary.kind == BinaryKind::Import);
    imports.next().and_then(|binary| binary.soname).is_some_and(|dll| stem(dll) == stem(file_name(&file.path)))
}

/// A dependency's libraries that fit. One package may have a library in a form for each toolchain.
#[derive(Default)]
struct CompatibleLibraries {
    /// For each name, the place of the best of them in the linker's order.
    ranks: HashMap<String, usize>,
    imported_dlls: HashSet<String>,
}

impl CompatibleLibraries {
    fn add(&mut self, file: &AuditedFile<'_>, rules: &Rules) {
        let imports = file.binaries().filter(|binary| binary.kind == BinaryKind::Import);
        self.imported_dlls.extend(imports.filter_map(|binary| binary.soname).map(str::to_lowercase));
        if file.binaries().next().is_some() {
            let best = self.ranks.entry(stem(file_name(&file.path))).or_insert(usize::MAX);
            *best = rank(&file.path, rules).min(*best);
        }
    }

    /// Whether a link takes one of these, and so never meets the file at `path`.
    fn replaces(&self, path: &str, rules: &Rules) -> bool {
        let name = file_name(path);
        self.ranks.get(&stem(name)).is_some_and(|best| *best < rank(path, rules))
            && !self.imported_dlls.contains(&name.to_lowercase())
    }
}

fn rank(path: &str, rules: &Rules) -> usize {
    let endings: &[&str] = match rules.platform.system() {
        System::WindowsMsvc => &[".lib"],
        System::WindowsMingw => &[".dll.a", ".a", ".lib"],
        _ => &[".so", ".dylib", ".a"],
    };
    endings.iter().position(|ending| path.ends_with(ending)).unwrap_or(endings.len())
}

/// `z` for `libz.so.1`, `libz.dll.a` and `z.lib`.
fn stem(name: &str) -> String {
    name.strip_prefix("lib").unwrap_or(name).split('.').next().unwrap_or_default().to_lowercase()
}

/// The deepest reason against a library. Where its C API would still work, that is at most a warning.
fn fault(file: &AuditedFile<'_>, dependency: &AuditedDependency, rules: &Rules) -> Option<Finding> {
    let is_static = file.binaries().all(|binary| binary.kind == BinaryKind::Object);
    let strings = || cxx::other_strings(file, cxx::compiled_strings(rules)?, rules);
    let other_crt = || {
        let (platform, ours) = crt::of_platform(rules)?;
        let (finding, theirs) = crt::other_than(file, &platform, &ours)?;
        // A DLL keeps its runtime to itself, and a linker accepts C code for /MT among code for /MD.
        let may_work = !is_static || matches!(theirs, CLibrary::UcrtWith(_));
        Some(if may_work { finding.warning() } else { finding })
    };
    // A link needs the floor's glibc to have every version. The other floors matter only where the library is to run.
    let above_floors = || match dependency.is_for_running {
        true => versions::check(file, rules).into_iter().next().or_else(|| machine::too_new(file, rules)),
        false => versions::above_glibc_floor(file, rules),
    };
    let soften_for_c_api = |finding: Finding| if cxx::has_c_api(file) { finding.warning() } else { finding };
    machine::misfit(file, rules)
        .or_else(|| cxx::unusable(file, rules))
        .or_else(|| crt::other_toolchain(file, rules).map(soften_for_c_api))
        .or_else(above_floors)
        .or_else(|| strings().map(soften_for_c_api))
        .or_else(other_crt)
}
