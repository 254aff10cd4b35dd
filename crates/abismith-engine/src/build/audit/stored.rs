//! Audits a prefix or a tarball on its own, with whatever its manifest says.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform};

use super::foreign::{self, ForeignMetadata};
use super::{Allowances, AuditContext, AuditReport, AuditedDependency, Rules};
use crate::build::package::recorded::{self, RecordedManifest};
use crate::build::package::{OpenedPackage, unpack};
use crate::fetch::Fetcher;
use crate::fetch::artifact::{self, versions::Versions};
use crate::recipe::AuditSettings;
use crate::toolchain::Definitions;
use crate::toolchain::sandbox::layout;
use crate::util::catalog::Catalog;
use crate::util::digest::Sha256;

/// What the user declares about a package. It overrides the manifest.
#[derive(Default)]
pub struct DeclaredSettings {
    pub platform: Option<Platform>,
    pub glibc: Option<DottedVersion>,
    pub os_version: Option<DottedVersion>,
    pub has_microsoft_stl: bool,
    pub settings: AuditSettings,
    /// Prefixes or tarballs. If there are any, the manifest's dependencies are not looked for.
    pub dependencies: Vec<PathBuf>,
}

pub fn audit_stored(
    path: &Path,
    declared: DeclaredSettings,
    catalog: &Catalog,
    fetcher: &Fetcher,
) -> Result<AuditReport> {
    let package = OpenedPackage::new(path)?;
    let mut manifest = RecordedManifest::read_for_tarball(path)?;
    if manifest.as_ref().is_some_and(|manifest| Sha256::of_file(path).ok() != Some(manifest.sha256)) {
        fetcher
            .progress
            .note(&format!("the manifest beside {} is for a different tarball, and is not used", path.display()));
        manifest = None;
    }
    if manifest.is_none()
        && let Some(metadata) = ForeignMetadata::read(path, package.root())?
    {
        return foreign::audit(package.root(), &metadata, &declared);
    }
    // A build that is split into several outputs can only be audited as a whole.
    for output in manifest.iter().flat_map(|manifest| &manifest.outputs) {
        let tarball = path.with_file_name(output.tarball.file_name());
        unpack(&tarball, &output.packed.files, &package.folder)
            .map_err(|error| Error::input(format!("cannot read the output {}: {error}", tarball.display())))?;
    }
    let platform =
        declared.platform.clone().or_else(|| Some(manifest.as_ref()?.platform.clone())).ok_or_else(|| {
            Error::input(format!("{} has no manifest to say which platform it is for", path.display()))
                .help("name the platform, as in `-p x86_64-linux-gnu`")
        })?;
    let rules = rules(Rules::for_platform(&platform, &Definitions::load(catalog)?), manifest.as_ref(), &declared)?;

    let _in_use = manifest
        .as_ref()
        .filter(|it| !it.runtime_dependencies.is_empty())
        .map(|_| fetcher.cache.lock_against_pruning());
    let mut found = StoredDependencies { catalog, fetcher, all: Vec::new(), opened: Vec::new() };
    for path in &declared.dependencies {
        found.add_package(&path.display().to_string(), path, Relation::Direct)?;
    }
    if let Some(manifest) = manifest.as_ref().filter(|_| declared.dependencies.is_empty()) {
        found.add_listed(manifest, path, Relation::Direct)?;
    }
    let report = super::audit(&package.folder, &rules, &AuditContext::new(std::mem::take(&mut found.all)))?;
    let allowed = manifest.as_ref().map_or(&[][..], |manifest| &manifest.audit.allow);
    Ok(AuditReport { findings: Allowances::new(allowed).apply(report.findings), ..report })
}

fn rules(mut rules: Rules, manifest: Option<&RecordedManifest>, declared: &DeclaredSettings) -> Result<Rules> {
    if let Some(manifest) = manifest {
        rules = Rules { products: manifest.products()?, ..rules }.with(&manifest.audit);
        if rules.platform.system() == manifest.platform.system() {
            rules.glibc = manifest.abi.glibc.clone().or(rules.glibc);
            rules.c_library = Some(manifest.abi.c_library.clone());
            rules.cxx_library = Some(manifest.abi.cxx_library.clone());
            rules.has_stand_in_sdk &= manifest.toolchain.msvc_sdk_sha256.is_none();
        }
    }
    rules.glibc = declared.glibc.clone().or(rules.glibc);
    rules.os_version = declared.os_version.clone().or(rules.os_version);
    rules.has_stand_in_sdk &= !declared.has_microsoft_stl;
    rules.products.libraries.extend_from_slice(&declared.settings.c_abi);
    Ok(rules.with(&declared.settings))
}

/// How the audited package depends on another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    Direct,
    Transitive,
}

struct StoredDependencies<'a> {
    catalog: &'a Catalog,
    fetcher: &'a Fetcher,
    all: Vec<AuditedDependency>,
    /// Keeps the unpacked tarballs from being removed.
    opened: Vec<OpenedPackage>,
}

impl StoredDependencies<'_> {
    fn add(&mut self, name: &str, folder: PathBuf, relation: Relation) {
        let is_direct = relation == Relation::Direct;
        self.all.push(AuditedDependency { name: name.to_owned(), folder, is_runtime: true, is_direct });
    }

    fn add_package(&mut self, name: &str, path: &Path, relation: Relation) -> Result<()> {
        let opened = OpenedPackage::new(path)?;
        self.add(name, opened.folder.clone(), relation);
        self.opened.push(opened);
        RecordedManifest::read_for_tarball(path)?
            .map_or(Ok(()), |manifest| self.add_listed(&manifest, path, Relation::Transitive))
    }

    /// A recipe's tarball is looked for beside `tarball`, and an artifact in the catalog.
    fn add_listed(&mut self, manifest: &RecordedManifest, tarball: &Path, relation: Relation) -> Result<()> {
        for dependency in &manifest.runtime_dependencies {
            let name = &dependency.name;
            if let Some(known) = self.all.iter_mut().find(|known| known.name == **name) {
                known.is_direct |= relation == Relation::Direct;
                continue;
            }
            let added = match &dependency.tarball {
                Some(file) => self.add_package(name, &tarball.with_file_name(file.file_name()), relation),
                None => self.artifact(dependency, &manifest.platform).map(|folder| self.add(name, folder, relation)),
            };
            added.map_err(|error| {
                error.context(format!("{} needs {name}", tarball.display())).help("give its dependencies with --with")
            })?;
        }
        Ok(())
    }

    fn artifact(&self, wanted: &recorded::RecordedDependency, platform: &Platform) -> Result<PathBuf> {
        let name = &wanted.name;
        let exactly = format!("=={}", wanted.version).parse()?;
        let artifact =
            Versions::load(self.catalog, name)?.choose(&exactly, None, platform, layout::dependency(name))?;
        artifact::install(self.fetcher, &[&artifact], &[])?;
        artifact.unpacked(self.fetcher)
    }
}
