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

/// The folders that the linker searches. Libraries elsewhere in a dependency may well be for other platforms.
const SEARCHED: [&str; 3] = ["lib", "lib64", "bin"];

/// Each finding's file is `DEPENDENCY/PATH`.
pub fn preflight(rules: &Rules, dependencies: &[AuditedDependency]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = dependencies.iter().flat_map(|dependency| check(dependency, rules)).collect();
    findings.sort_by_key(|finding| (finding.severity, finding.code));
    findings
}

fn check(dependency: &AuditedDependency, rules: &Rules) -> Vec<Finding> {
    let files = context::mounts_of_prefix(&dependency.folder);
    let (mut problems, mut compatible, mut seen) = (Vec::new(), CompatibleLibraries::default(), HashSet::new());
    for folder in SEARCHED {
        for name in files.names(Path::new(folder)).iter().filter_map(|name| name.to_str()) {
            let place = files.resolve(format!("{folder}/{name}")).filter(|_| is_library_name(name));
            let Some(place) = place.filter(|place| place.is_file() && seen.insert(place.clone())) else { continue };
            let store = FileStore::default();
            match AuditedFile::read(&store, &place, &format!("{}/{folder}/{name}", dependency.name)) {
                Ok(file) => match incompatibility(&file, dependency, rules) {
                    Some(finding) => problems.push((finding, is_named_for_its_dll(&file))),
                    None => compatible.add(&file, rules),
                },
                Err(unread) => problems.extend(unread.map(|finding| (finding.warning(), false))),
            }
        }
    }
    problems.retain(|(finding, _)| !compatible.replaces(&finding.file, rules));
    // The library that a link most likely wants comes first: a large import library with a plain name.
    problems.sort_by_key(|(finding, is_import_library)| {
        (!is_import_library, Reverse(finding.symbols.len().checked_ilog2()), finding.file.len())
    });
    problems.into_iter().map(|(finding, _)| finding).collect()
}

/// Keeps one finding for each dependency and cause. Call it after applying allowances, which match single libraries.
pub fn group_by_dependency(findings: Vec<Finding>) -> Vec<Finding> {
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

/// A dependency's libraries that suit the platform. A package may ship the same library in a form for each toolchain.
#[derive(Default)]
struct CompatibleLibraries {
    /// For each library name, the best rank in the linker's order of preference.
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

    /// Whether the linker would pick one of these libraries, and so never open the file at `path`.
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

/// The most fundamental reason that a library is unusable. It is at most a warning if the library's C API would still
/// work.
fn incompatibility(file: &AuditedFile<'_>, dependency: &AuditedDependency, rules: &Rules) -> Option<Finding> {
    let is_static = file.binaries().all(|binary| binary.kind == BinaryKind::Object);
    let strings = || cxx::check_string_abi(file, cxx::toolchain_string_abi(rules)?, rules);
    let other_crt = || {
        let (platform, ours) = crt::platform_crt(rules)?;
        let (finding, theirs) = crt::check_same_crt(file, &platform, &ours)?;
        // Each CRT has its own build of libstdc++ under one name, and a process can load only one.
        let shares_libstdcxx =
            file.linked().is_some_and(|dll| dll.needed.iter().any(|it| it.name == "libstdc++-6.dll"));
        if shares_libstdcxx && rules.platform.system() == System::WindowsMingw {
            let finding =
                finding.note(format!("it imports libstdc++-6.dll, and would abort or hang on the one for {ours}"));
            return Some(if cxx::has_c_api(file) { finding.warning() } else { finding });
        }
        // A DLL keeps its runtime to itself, and a linker accepts C code for /MT among code for /MD.
        let may_work = !is_static || matches!(theirs, CLibrary::UcrtWith(_));
        Some(if may_work { finding.warning() } else { finding })
    };
    // Linking needs every glibc version to be within the floor. The other floors matter only for a run-time dependency.
    let above_floors = || match dependency.is_runtime {
        true => versions::check(file, rules).into_iter().next().or_else(|| machine::check_os_version(file, rules)),
        false => versions::above_glibc_floor(file, rules.glibc.as_ref()),
    };
    let soften_for_c_api = |finding: Finding| if cxx::has_c_api(file) { finding.warning() } else { finding };
    machine::check_target(file, rules)
        .or_else(|| cxx::check_callable(file, rules))
        .or_else(|| crt::check_toolchain_runtime(file, rules).map(soften_for_c_api))
        .or_else(above_floors)
        .or_else(|| strings().map(soften_for_c_api))
        .or_else(other_crt)
}
