//! Checks that every import resolves in the package, its run-time dependencies or the system, and that every dependency
//! is used.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use abismith_abi::binary::{Binary, BinaryFormat};
use abismith_abi::diagnose::Topic;
use abismith_abi::diagnose::{self, Code, Finding, Findings, Libraries, Load, Unexamined};
use abismith_abi::file_names::{file_name, folder_of};
use abismith_common::{Mounts, Result};

use super::package::{AuditedFile, AuditedPackage, is_loadable_library};
use super::{AuditContext, AuditedDependency, Rules, search_path};
use crate::util::files::Tree;

/// Each driver's name in `system-libraries`, its files, and the prefixes of its functions' names (up to the first
/// capital).
const DRIVERS: [(&str, &[&str], &[&str]); 3] = [
    ("level-zero", &["libze_loader.so.1", "ze_loader.dll"], &["ze", "zes", "zet", "zel"]),
    ("opencl", &["libOpenCL.so.1", "OpenCL.dll"], &["cl"]),
    ("cuda", &["libcuda.so.1", "nvcuda.dll", "libnvidia-ml.so.1", "nvml.dll"], &["cu", "nvml"]),
];

/// A dependency with its shared libraries.
type DependencyLibraries<'d> = (&'d AuditedDependency, Vec<String>);

pub(super) fn check(
    package: &AuditedPackage<'_>,
    files: &Mounts,
    rules: &Rules,
    context: &AuditContext,
    unexamined: &mut BTreeSet<Unexamined>,
) -> Result<Vec<Finding>> {
    let linked: Vec<(&AuditedFile<'_>, &Binary<'_>)> =
        package.binaries.iter().filter_map(|file| Some((file, file.linked()?))).collect();
    if linked.is_empty() {
        return Ok(Vec::new());
    }
    let offers: Vec<DependencyLibraries<'_>> = (context.dependencies.iter())
        .map(|dependency| Ok((dependency, shared_libraries(&Tree::scan_all(&dependency.folder)?))))
        .collect::<Result<_>>()?;
    let paths: Vec<PathBuf> = linked.iter().map(|(file, _)| PathBuf::from(&file.path)).collect();
    let at_run_time = offers.iter().filter(|(dependency, _)| dependency.is_runtime).flat_map(|(_, all)| all);
    let own = shared_libraries(&package.tree);
    let folders: BTreeSet<&str> = own.iter().chain(at_run_time.clone()).map(|path| folder_of(path)).collect();
    let libraries = Libraries {
        against: paths.iter().cloned().chain(at_run_time.map(PathBuf::from)).collect(),
        folders: folders.into_iter().map(PathBuf::from).collect(),
        mounts: Some(files.clone()),
        runtime_folders: context.runtime_folders.clone(),
        supplied: rules.system_libraries.iter().flat_map(|name| supplied_files(name)).collect(),
        ..Libraries::default()
    };

    // These are merged, as each file that loads the libraries would repeat them.
    let mut among_libraries = Findings::default();
    let (mut findings, mut reached) = (Vec::new(), HashSet::new());
    for ((file, binary), load) in linked.iter().zip(diagnose::check_each(&paths, &rules.target(), &libraries)) {
        let load = load.unwrap_or_else(|error| {
            let message = format!("{} needs a library that is damaged: {error}", file.path);
            Load { findings: vec![Finding::error(Code::NotInspected, &file.path, message)], ..Load::default() }
        });
        findings.extend(check_needed_libraries(&file.path, binary, &load));
        reached.extend(load.all_libraries.iter().filter_map(|path| files.resolve(path)));
        unexamined.extend(load.unexamined);
        let is_among_libraries = |finding: &Finding| matches!(finding.code, Code::SymbolClash | Code::RuntimeTooOld);
        let (shared, own): (Vec<_>, Vec<_>) = load.findings.into_iter().partition(is_among_libraries);
        among_libraries.extend(shared.into_iter().chain(load.openmp.duplicates()));
        let remaining = own.into_iter().filter_map(|finding| unless_supplied(finding, binary, rules));
        findings.extend(remaining.map(|finding| with_advice(finding, binary, &offers)));
    }
    findings.extend(among_libraries.into_sorted());
    findings.extend(offers.iter().filter_map(|offer| unused(offer, &reached)));
    Ok(findings)
}

pub(super) fn shared_libraries(tree: &Tree) -> Vec<String> {
    tree.0.keys().filter(|path| is_loadable_library(path)).cloned().collect()
}

pub(super) fn supplied_files(name: &str) -> Vec<String> {
    let driver = DRIVERS.iter().find(|(driver, ..)| *driver == name);
    driver.map_or(&[name][..], |(_, files, _)| files).iter().map(|file| (*file).to_owned()).collect()
}

/// Drops missing symbols that a library in `system-libraries` may define. That library is not available here, and an
/// ELF import does not name its library.
fn unless_supplied(mut finding: Finding, binary: &Binary<'_>, rules: &Rules) -> Option<Finding> {
    if finding.code != Code::MissingSymbol || binary.format != BinaryFormat::Elf {
        return Some(finding);
    }
    for name in &rules.system_libraries {
        if binary.needed.iter().any(|needed| supplied_files(name).iter().any(|file| file == needed.name)) {
            let driver = DRIVERS.iter().find(|(driver, ..)| *driver == &**name);
            let is_driver_symbol = |symbol: &str, starts: &[&str]| {
                symbol.split_once(char::is_uppercase).is_some_and(|(start, _)| starts.contains(&start))
            };
            finding
                .symbols
                .retain(|symbol| driver.is_some_and(|(.., starts)| !is_driver_symbol(&symbol.wanted, starts)));
        }
    }
    (!finding.symbols.is_empty()).then_some(finding)
}

/// Replaces advice that mentions the options of `abismith check` with advice on what to write in a recipe.
fn with_advice(finding: Finding, binary: &Binary<'_>, offers: &[DependencyLibraries<'_>]) -> Finding {
    let mut finding = finding.without(Topic::CommandLine);
    let absent = binary.needed.iter().find(|needed| finding.missing_library() == Some(needed.name));
    let Some(name) = absent.map(|needed| file_name(needed.name)) else { return finding };
    finding = finding.without(Topic::SearchPath);
    let has_it = |paths: &[String]| paths.iter().any(|path| file_name(path).eq_ignore_ascii_case(name));
    if let Some((dependency, _)) = offers.iter().find(|(dependency, all)| !dependency.is_runtime && has_it(all)) {
        finding =
            finding.help(format!("{} has it: move that from [build-dependencies] to [dependencies]", dependency.name));
    } else {
        finding = finding.help("install it in the package, or add the package that has it to [dependencies]");
    }
    let driver = DRIVERS.iter().find(|(_, files, _)| files.iter().any(|file| file.eq_ignore_ascii_case(name)));
    let listed = driver.map_or(name, |(driver, ..)| driver);
    finding.help(format!("if the user's machine supplies it, add `system-libraries = [\"{listed}\"]` under [audit]"))
}

/// Reports the libraries in the prefix that a file needs but its search path misses, and those that it needs but never
/// uses.
fn check_needed_libraries(path: &str, binary: &Binary<'_>, load: &Load) -> Vec<Finding> {
    let in_prefix = || load.libraries.iter().filter(|library| library.path.is_relative());
    let unreached = in_prefix()
        .filter_map(|library| search_path::check(path, binary, &library.name, &library.path.to_string_lossy()));
    let is_runtime = |name: &str| diagnose::is_system_library(binary.format, name);
    let unused_libraries: Vec<&str> =
        in_prefix().filter(|it| !it.is_used && !is_runtime(&it.name)).map(|it| &*it.name).collect();
    let overlinked = (!unused_libraries.is_empty()).then(|| {
        let message = format!("{path} needs {}, but uses no symbol from there", unused_libraries.join(", "));
        Finding::build_error(Code::UnusedDependency, path, message).help("link it with -Wl,--as-needed").warning()
    });
    unreached.chain(overlinked).collect()
}

/// A dependency with no shared library may be there for its headers or its data.
fn unused((dependency, libraries): &DependencyLibraries<'_>, reached: &HashSet<PathBuf>) -> Option<Finding> {
    let folder = fs_err::canonicalize(&dependency.folder).ok()?;
    let is_reached = reached.iter().any(|path| Path::starts_with(path, &folder));
    (dependency.is_direct && !libraries.is_empty() && !is_reached).then(|| {
        let name = &dependency.name;
        Finding::build_error(
            Code::UnusedDependency,
            name,
            format!("{name} is a dependency, but nothing links its libraries"),
        )
        .help("remove it, or move it to [build-dependencies]; if it is loaded with dlopen, allow this")
        .warning()
    })
}
