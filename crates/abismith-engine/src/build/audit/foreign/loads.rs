//! Loads each program and library of another tool's package, as it would be loaded once installed.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use abismith_abi::binary::{Binary, BinaryFormat, BinaryKind, Target};
use abismith_abi::diagnose::hazards::{self, LoadTime};
use abismith_abi::diagnose::{
    self, Code, Finding, Findings, Libraries, Load, OpenMpRuntimes, Severity, Topic, Unexamined, is_system_library,
};
use abismith_abi::file_names::{file_name, folder_of};
use abismith_common::{Mounts, Result};

use super::metadata::ForeignMetadata;
use super::python_modules::{is_python_module, release_of_python_dll};
use super::reach::installed_path;
use super::wheel::{self, WheelPolicy};
use crate::build::audit::imports::shared_libraries;
use crate::build::audit::package::AuditedFile;
use crate::build::audit::{AuditContext, search_path};
use crate::util::files::Tree;

const OF_PYTHON: &[&str] = &["Py", "_Py"];

pub(super) struct PackageLoads<'p, 'a> {
    pub(super) metadata: &'p ForeignMetadata,
    pub(super) tree: &'p Tree,
    pub(super) files: &'p Mounts,
    pub(super) context: &'p AuditContext,
    pub(super) linked: Vec<(&'p AuditedFile<'a>, &'p Binary<'a>)>,
    pub(super) supplied: &'p [String],
    /// Finding this out reads every Python file, so it is done once, and only for a finding.
    pub(super) preloads: OnceCell<bool>,
}

impl PackageLoads<'_, '_> {
    pub(super) fn check(
        &self,
        target: &Target,
        findings: &mut Findings,
        unexamined: &mut BTreeSet<Unexamined>,
    ) -> Result<()> {
        let needed: HashSet<String> = self.needed_names().map(|name| file_name(name).to_ascii_lowercase()).collect();
        let is_needed = |path: &str| needed.contains(&file_name(path).to_ascii_lowercase());
        let paths: Vec<PathBuf> = self.linked.iter().map(|(file, _)| PathBuf::from(&file.path)).collect();
        let libraries = self.libraries(&paths, &is_needed)?;
        let mut openmp = OpenMpRuntimes::default();
        for ((file, binary), load) in self.linked.iter().zip(diagnose::check_each(&paths, target, &libraries)) {
            findings.extend(hazards::of_file(&file.path, binary, LoadTime::Late));
            let load = match load {
                Ok(load) => load,
                Err(error) => {
                    let message = format!("{} needs a library that is damaged: {error}", file.path);
                    findings.add(Finding::error(Code::NotInspected, &file.path, message));
                    continue;
                }
            };
            let reached = |library| self.check_reach(&file.path, binary, is_needed(&file.path), library);
            findings.extend(load.libraries.iter().filter_map(reached));
            findings.extend(self.outside_policy(&file.path, binary, &load));
            let Load { findings: found, assumed, openmp: its_openmp, unexamined: of_types, .. } = load;
            unexamined.extend(of_types);
            findings.extend(found.into_iter().filter_map(|finding| self.judge(finding, binary, &assumed, unexamined)));
            unexamined.extend(
                assumed
                    .into_iter()
                    .filter(|name| !is_system_library(binary.format, name) && !name.starts_with("api-ms-"))
                    .map(Unexamined::Library),
            );
            match binary.kind {
                BinaryKind::SharedLibrary if self.metadata.policy.is_some() => openmp.merge(its_openmp),
                _ => findings.extend(its_openmp.duplicates()),
            }
        }
        findings.extend(openmp.duplicates());
        unexamined.extend((!libraries.host_prefixes.is_empty()).then_some(Unexamined::Host));
        Ok(())
    }

    fn needed_names(&self) -> impl Iterator<Item = &str> {
        self.linked.iter().flat_map(|(_, binary)| &binary.needed).map(|needed| needed.name)
    }

    /// Python adds a wheel's folders to Windows' search, so any folder that has a needed library counts.
    fn libraries(&self, paths: &[PathBuf], is_needed: &dyn Fn(&str) -> bool) -> Result<Libraries> {
        let mut of_dependencies = Vec::new();
        for dependency in &self.context.dependencies {
            of_dependencies.extend(shared_libraries(&Tree::scan_all(&dependency.folder)?));
        }
        let offered = self.tree.0.keys().filter(|path| is_needed(path)).chain(&of_dependencies);
        let folders: BTreeSet<&str> = offered.map(|path| folder_of(path)).collect();
        let is_for_python =
            self.metadata.policy.is_some() || self.linked.iter().any(|(_, binary)| is_python_module(binary));
        let of_python = self.needed_names().filter(|name| is_for_python && release_of_python_dll(name).is_some());
        let of_policy = self.metadata.policy.into_iter().flat_map(WheelPolicy::libraries);
        Ok(Libraries {
            against: paths.iter().cloned().chain(of_dependencies.iter().map(PathBuf::from)).collect(),
            folders: folders.into_iter().map(PathBuf::from).collect(),
            mounts: Some(self.files.clone()),
            supplied: of_python
                .map(str::to_owned)
                .chain(of_policy.map(str::to_owned))
                .chain(self.supplied.iter().cloned())
                .collect(),
            host_prefixes: if is_for_python && !self.linked.is_empty() { OF_PYTHON } else { &[] },
            ..Libraries::default()
        })
    }

    /// A compiler's runtime is assumed to be present elsewhere, but a wheel must bring its own.
    fn outside_policy(&self, path: &str, binary: &Binary<'_>, load: &Load) -> Vec<Finding> {
        let is_forbidden = |name: &&str| {
            self.metadata.policy.is_some_and(|policy| policy.forbids(binary.format, name))
                && load.assumed.iter().any(|assumed| assumed == name)
                && !self.supplied.iter().any(|supplied| supplied == name)
        };
        let finding = |name| {
            let message = format!("{path} needs {name}, which is not in the wheel, and which its tag does not promise");
            let finding = Finding::error(Code::MissingLibrary, path, message).help(BUNDLE_IT);
            match wheel::is_redistributable(name) {
                true => {
                    finding.note("it loads only where Microsoft's Visual C++ Redistributable is installed").warning()
                }
                false => finding,
            }
        };
        binary.needed.iter().map(|needed| needed.name).filter(is_forbidden).map(finding).collect()
    }

    /// Keeps a finding only as far as the package alone can prove it.
    fn judge(
        &self,
        finding: Finding,
        binary: &Binary<'_>,
        assumed: &[String],
        unexamined: &mut BTreeSet<Unexamined>,
    ) -> Option<Finding> {
        let finding = finding.without(Topic::CommandLine).without(Topic::SearchPath);
        let lacks_dependencies = self.metadata.has_dependencies && self.context.dependencies.is_empty();
        match (finding.missing_library(), self.metadata.policy) {
            (Some(name), None) if lacks_dependencies => {
                unexamined.insert(Unexamined::Library(name.to_owned()));
                None
            }
            (Some(_), None) => Some(finding.help("add it to the package, or give the package that has it too")),
            (Some(_), Some(WheelPolicy::None)) => {
                Some(finding.note("the wheel's tag does not say what the system has").warning())
            }
            (Some(_), Some(_)) if lacks_dependencies && self.searches_other_packages(&finding.file, binary) => Some(
                finding
                    .note("its search path leads out of the wheel, so one of the wheel's dependencies may have it")
                    .warning(),
            ),
            (Some(_), Some(_)) => Some(finding.help(BUNDLE_IT)),
            // Python is linked to no compiler's runtime.
            (None, Some(_)) if finding.code == Code::SystemLibrary && is_python_module(binary) => {
                let mut finding = finding;
                finding.severity = if self.may_preload() { Severity::Warning } else { Severity::Error };
                Some(finding)
            }
            (None, policy) if finding.code == Code::MissingSymbol && binary.format != BinaryFormat::Coff => {
                // An ELF import need not name its library, so it may come from any that was not read.
                let has_unread = binary.format == BinaryFormat::Elf
                    && assumed.iter().any(|name| !is_system_library(binary.format, name));
                let may_be_plug_in = policy.is_none() && lacks_dependencies && binary.kind == BinaryKind::SharedLibrary;
                unexamined.extend(may_be_plug_in.then_some(Unexamined::Host));
                (!has_unread && !may_be_plug_in).then_some(finding)
            }
            _ => Some(finding),
        }
    }

    /// The folders that auditwheel and delocate make are the wheel's own, even if they are missing.
    fn searches_other_packages(&self, path: &str, binary: &Binary<'_>) -> bool {
        let top = |folder: &str| folder.split('/').next().unwrap_or_default().to_owned();
        let folders = binary
            .rpath
            .iter()
            .chain(&binary.runpath)
            .filter_map(|entry| search_path::resolve_search_entry(installed_path(path)?, entry));
        let is_foreign = |top: String| {
            let is_own = self.tree.0.keys().any(|path| installed_path(path) == Some(&top));
            !top.is_empty() && !top.ends_with(".libs") && !top.ends_with(".dylibs") && !is_own
        };
        folders.map(|folder| top(&folder)).any(is_foreign)
    }
}

const BUNDLE_IT: &str = "put it in the wheel, with auditwheel, delocate or delvewheel";
