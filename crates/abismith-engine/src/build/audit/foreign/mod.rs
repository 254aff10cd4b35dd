//! Checks another tool's package by that tool's rules. The rules of abismith's own prefixes stay out.

mod loads;
mod metadata;
mod python_modules;
mod reach;
mod wheel;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use abismith_abi::binary::{Binary, Cpu, FileStore, Target};
use abismith_abi::diagnose::{Finding, Findings, Severity, Unexamined, describe_unexamined};
use abismith_common::{Error, Result};

use super::imports::supplied_files;
use super::package::{AuditedFile, AuditedPackage};
use super::{AuditContext, AuditReport, AuditedDependency, DeclaredSettings, Rules, machine, runtimes, versions};
use crate::build::package::OpenedPackage;
use crate::fetch::archive;
use loads::PackageLoads;
pub(super) use metadata::ForeignMetadata;
use metadata::ForeignTarget;
use python_modules::is_python_module;

/// Whether this is a folder or an archive of files, and not a binary.
pub fn is_package(path: &Path) -> bool {
    path.is_dir() || path.is_file() && archive::is_archive(path).unwrap_or(false)
}

/// Checks only that each program and library of a package loads. `dependencies` are packages too.
pub fn check_package(path: &Path, dependencies: &[PathBuf]) -> Result<AuditReport> {
    let package = OpenedPackage::new(path)?;
    let declared = DeclaredSettings { dependencies: dependencies.to_vec(), ..DeclaredSettings::default() };
    match ForeignMetadata::read(path, package.root())? {
        Some(metadata) => audit(package.root(), &metadata, &declared),
        None => {
            let store = FileStore::default();
            let (contents, unreadable) =
                AuditedPackage::read_binaries(&package.folder, &store).map_err(Error::input)?;
            if unreadable.is_empty() && contents.binaries.iter().all(|file| file.linked().is_none()) {
                return Err(Error::input(format!(
                    "cannot check {}: it has no program or shared library",
                    path.display()
                )));
            }
            audit(&package.folder, &ForeignMetadata::default(), &declared)
        }
    }
}

pub(super) fn audit(folder: &Path, metadata: &ForeignMetadata, declared: &DeclaredSettings) -> Result<AuditReport> {
    let opened: Vec<_> = declared.dependencies.iter().map(|path| OpenedPackage::new(path)).collect::<Result<_>>()?;
    let dependency = |(path, opened): (&PathBuf, &OpenedPackage)| {
        let is_foreign = ForeignMetadata::read(path, opened.root())?.is_some();
        let folder = if is_foreign { opened.root() } else { &opened.folder }.to_owned();
        Ok(AuditedDependency { name: path.display().to_string(), folder, is_runtime: true, is_direct: true })
    };
    let context = AuditContext::new(declared.dependencies.iter().zip(&opened).map(dependency).collect::<Result<_>>()?);
    let (store, files) = (FileStore::default(), context.mounts_with(folder));
    let (package, unreadable) = AuditedPackage::read_binaries(folder, &store)?;
    let supplied: Vec<_> = declared.settings.system_libraries.iter().flat_map(|name| supplied_files(name)).collect();

    let (mut findings, mut unexamined) = (Findings::default(), BTreeSet::from([Unexamined::RunTimeLoads]));
    if metadata.policy.is_some() {
        findings.extend(python_modules::check(&package, metadata.python_release.as_deref(), &unreadable));
    }
    findings.extend(unreadable);
    for target in targets(metadata, declared) {
        let rules = target.platform.as_ref().map(|platform| Rules::new(platform, None, target.os_version.as_ref()));
        let mut linked = Vec::new();
        for file in package.binaries.iter().filter(|file| file.linked().is_some()) {
            match rules.as_ref().and_then(|rules| machine::check_target(file, rules)) {
                Some(finding) if must_fit(file, &package) => findings.add(without_advice(finding)),
                Some(_) => _ = unexamined.insert(Unexamined::File(file.path.clone())),
                None => linked.extend(slice_for(file, rules.as_ref()).map(|binary| (file, binary))),
            }
        }
        for (file, _) in &linked {
            let too_new = versions::check_floors(file, target.glibc.as_ref(), target.libstdcxx.as_ref());
            let too_new =
                too_new.into_iter().chain(rules.as_ref().and_then(|rules| machine::check_os_version(file, rules)));
            findings.extend(too_new.map(|finding| {
                without_advice(finding)
                    .help("build it for the oldest system that the package names, or name a newer one")
            }));
        }
        unexamined.extend((!linked.is_empty()).then_some(Unexamined::SystemLibraries));
        let machine = rules.as_ref().map_or(Target::new(Cpu::Any, 64), Rules::target);
        let loads = PackageLoads {
            metadata,
            tree: &package.tree,
            files: &files,
            context: &context,
            linked,
            supplied: &supplied,
            preloads: Default::default(),
        };
        loads.check(&machine, &mut findings, &mut unexamined)?;
    }
    let unlinked = package.binaries.iter().filter(|file| file.linked().is_none());
    unexamined.extend(unlinked.map(|file| Unexamined::File(file.path.clone())));
    let mut findings = findings.into_sorted();
    findings.retain(|finding| finding.severity != Severity::Note);
    let runtimes = runtimes::needed(&package.binaries, &files, &[]);
    Ok(AuditReport { findings, runtimes, not_examined: describe_unexamined(&unexamined) })
}

/// The package's own targets, with what the user declares in place of what they say.
fn targets(metadata: &ForeignMetadata, declared: &DeclaredSettings) -> Vec<ForeignTarget> {
    let mut targets = metadata.targets.clone();
    if let Some(platform) = &declared.platform {
        let machine = |platform: &abismith_platform::Platform| (platform.arch(), platform.system().family());
        let own = targets.iter().find(|target| target.platform.as_ref().map(machine) == Some(machine(platform)));
        targets = vec![ForeignTarget { platform: Some(platform.clone()), ..own.cloned().unwrap_or_default() }];
    }
    targets.extend(targets.is_empty().then(ForeignTarget::default));
    let overridden = |target: ForeignTarget| ForeignTarget {
        glibc: declared.glibc.clone().or(target.glibc),
        libstdcxx: declared.settings.libstdcxx.clone().or(target.libstdcxx),
        os_version: declared.os_version.clone().or(target.os_version),
        ..target
    };
    targets.into_iter().map(overridden).collect()
}

/// A package may carry programs for other platforms as data, as launchers and debuggers do. A Python module is never
/// that, and nor is anything in a package that has only one platform's binaries.
fn must_fit(file: &AuditedFile<'_>, package: &AuditedPackage<'_>) -> bool {
    let kind = |file: &AuditedFile<'_>| file.linked().map(|binary| (binary.format, binary.target.cpu_name()));
    file.linked().is_some_and(is_python_module)
        || package.binaries.iter().filter_map(kind).all(|other| Some(other) == kind(file))
}

fn slice_for<'f, 'a>(file: &'f AuditedFile<'a>, rules: Option<&Rules>) -> Option<&'f Binary<'a>> {
    let target = rules.map(Rules::target);
    file.binaries().find(|binary| target.as_ref().is_none_or(|target| binary.target.mixes_with(target)))
}

/// The audit's own advice is about recipes.
fn without_advice(mut finding: Finding) -> Finding {
    finding.help.clear();
    finding
}
