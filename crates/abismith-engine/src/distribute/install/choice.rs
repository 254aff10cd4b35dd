//! Chooses one build of each requested or needed package: the one that the user named, or else the newest that a
//! dependent was built against.

use std::cmp::Ordering;
use std::collections::VecDeque;

use abismith_abi::diagnose::CLibrary;
use abismith_common::{Error, Result, suggest};
use abismith_platform::Platform;

use super::Installer;
use super::receipt::{InstallReceipt, Installed, InstalledDependency};
use crate::build::package::recorded::RecordedDependency;
use crate::distribute::package::{release, release_order};
use crate::distribute::{Identity, Outputs, Package, PackageRequest};
use crate::fetch::artifact::Artifact;
use crate::fetch::artifact::versions::{self, Versions};
use crate::util::names::{Constraint, Name};

pub(super) enum ChosenContent {
    Package(Box<Package>),
    Artifact(Box<Artifact>),
}

impl InstalledDependency {
    /// Any CPU level will do, as in a build, but no other tag may differ.
    fn is_met_by(&self, package: &Installed) -> bool {
        let fits = |wanted: &Platform| {
            let mut tags = wanted.tags().iter().filter(|(key, _)| *key != "march");
            wanted.system() == package.platform.system()
                && tags.all(|(key, value)| package.platform.tag(key).is_none_or(|theirs| theirs == value))
        };
        self.constraint.allows(&package.version) && self.platform.as_ref().is_none_or(fits)
    }

    /// Compares the package's release with the one that the dependent was built against.
    fn compare(&self, package: &Installed) -> Ordering {
        release_order(&package.version, package.revision).cmp(&release_order(&self.release.0, self.release.1))
    }

    /// Whether an installed package stays: it is newer, or is the same release for a different CPU level.
    fn keeps(&self, existing: &Installed) -> bool {
        let is_different_build = self.platform.as_ref().is_some_and(|platform| *platform != existing.platform);
        self.is_met_by(existing)
            && (self.compare(existing).is_gt() || self.compare(existing).is_eq() && is_different_build)
    }
}

fn installed_dependency(dependency: &RecordedDependency) -> Result<InstalledDependency> {
    let constraint = dependency.constraint.clone().map_or_else(|| dependency.version.parse(), Ok)?;
    let (revision, platform) = Identity::of(dependency).map(|it| (it.revision, it.platform)).unzip();
    let release = (dependency.version.clone(), revision.unwrap_or(0));
    Ok(InstalledDependency { name: dependency.name.clone(), constraint, release, platform })
}

impl Installer<'_> {
    pub(super) fn choose(
        &self,
        requests: &[PackageRequest],
        platform: &Platform,
        old: Option<&InstallReceipt>,
    ) -> Result<Vec<(Installed, ChosenContent)>> {
        let existing = old.map_or(&[][..], |receipt| &receipt.packages);
        let mut pending = VecDeque::new();
        for (place, request) in requests.iter().enumerate() {
            if requests[..place].iter().any(|earlier| earlier.name == request.name) {
                return Err(Error::input(format!("{} is named twice", request.name)));
            }
            pending.push_back(self.requested(request, platform)?);
        }
        let is_named = |name: &Name| requests.iter().any(|request| request.name == *name);
        let mut chosen: Vec<(Installed, ChosenContent)> = Vec::new();
        while let Some((mut installed, content)) = pending.pop_front() {
            let was_named = existing.iter().any(|other| other.name == installed.name && !other.is_dependency);
            installed.is_dependency = !was_named && !is_named(&installed.name);
            if let ChosenContent::Package(dependent) = &content {
                let drivers = dependent.manifest.drivers.iter().filter(|_| self.with_drivers);
                for dependency in dependent.manifest.runtime_dependencies.iter().chain(drivers) {
                    let (name, need) = (&dependency.name, installed_dependency(dependency)?);
                    let taken = chosen.iter().chain(&pending).find(|(other, _)| other.name == *name);
                    let existing = existing.iter().find(|other| other.name == *name);
                    let is_settled = match taken {
                        Some((other, _)) => need.compare(other).is_ge(),
                        None => existing.is_some_and(|existing| need.keeps(existing)),
                    };
                    if is_settled || *name == installed.name || is_named(name) {
                        continue;
                    }
                    chosen.retain(|(other, _)| other.name != *name);
                    pending.retain(|(other, _)| other.name != *name);
                    pending.push_back(self.needed(
                        dependent,
                        dependency,
                        existing.map_or(&self.outputs, |existing| &existing.outputs),
                    )?);
                }
            }
            chosen.push((installed, content));
        }
        let kept = existing.iter().filter(|package| chosen.iter().all(|(other, _)| other.name != package.name));
        let is_our_choice = |name: &Name| !is_named(name) && chosen.iter().any(|(other, _)| other.name == *name);
        require_compatible(&chosen.iter().map(|(package, _)| package).chain(kept).collect::<Vec<_>>(), is_our_choice)?;
        self.require_outputs(&chosen).map(|()| chosen)
    }

    fn requested(&self, request: &PackageRequest, platform: &Platform) -> Result<(Installed, ChosenContent)> {
        let name = &request.name;
        if !versions::files(self.catalog, name).is_empty() && self.repository.builds(name)?.is_empty() {
            if let Some(refusal) = self.repository.refusal() {
                self.fetcher.progress.note(&format!("{name} is taken from the artifact of that name, as {refusal}"));
            }
            return Ok(Self::of_artifact(self.artifact(name, &request.constraint, platform)?, platform));
        }
        let build = request.best(self.repository, platform, self.definitions)?;
        Self::of_package(self.repository.package(&build)?, &self.outputs)
    }

    fn needed(
        &self,
        dependent: &Package,
        dependency: &RecordedDependency,
        outputs: &Outputs,
    ) -> Result<(Installed, ChosenContent)> {
        if dependency.tarball.is_some() {
            return Self::of_package(
                self.repository.package(&self.repository.dependency(dependent, dependency)?)?,
                outputs,
            );
        }
        let artifact = dependent.artifact(dependency, self.catalog, &self.prefix.to_string_lossy())?;
        Ok(Self::of_artifact(artifact, &dependent.identity.platform))
    }

    fn artifact(&self, name: &Name, constraint: &Constraint, platform: &Platform) -> Result<Artifact> {
        Versions::load(self.catalog, name)?.choose(
            constraint,
            None,
            platform,
            self.prefix.to_string_lossy().into_owned(),
        )
    }

    fn of_package(package: Package, outputs: &Outputs) -> Result<(Installed, ChosenContent)> {
        let manifest = &package.manifest;
        let installed = Installed {
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            revision: manifest.revision,
            platform: manifest.platform.clone(),
            license: manifest.license.clone(),
            key: outputs.key(&package),
            outputs: outputs.clone(),
            needs: manifest.runtime_dependencies.iter().map(installed_dependency).collect::<Result<_>>()?,
            drivers: manifest.drivers.iter().map(|driver| driver.name.clone()).collect(),
            is_dependency: false,
            glibc: manifest.abi.glibc.clone(),
            crt: Some(manifest.abi.c_library.clone()).filter(|crt| *crt == CLibrary::Msvcrt),
            compiler_runtimes: manifest.compiler_runtimes.clone(),
            env: Default::default(),
            registry: Default::default(),
            files: Vec::new(),
            lost: Vec::new(),
        };
        Ok((installed, ChosenContent::Package(Box::new(package))))
    }

    fn of_artifact(artifact: Artifact, platform: &Platform) -> (Installed, ChosenContent) {
        let setup = artifact.test_setup.clone();
        let installed = Installed {
            name: artifact.name.clone(),
            version: artifact.version.clone(),
            revision: 0,
            platform: platform.clone(),
            license: artifact.license.clone(),
            key: artifact.key(),
            outputs: Outputs::default(),
            needs: Vec::new(),
            drivers: Vec::new(),
            is_dependency: false,
            glibc: artifact.glibc.clone(),
            crt: None,
            compiler_runtimes: Vec::new(),
            env: setup.env.into_iter().collect(),
            registry: setup.registry.into_iter().map(|(key, values)| (key, values.into_iter().collect())).collect(),
            files: Vec::new(),
            lost: Vec::new(),
        };
        (installed, ChosenContent::Artifact(Box::new(artifact)))
    }

    fn require_outputs(&self, chosen: &[(Installed, ChosenContent)]) -> Result<()> {
        let Outputs::Named(names) = &self.outputs else { return Ok(()) };
        let outputs = chosen.iter().flat_map(|(_, content)| match content {
            ChosenContent::Package(package) => &package.manifest.outputs[..],
            ChosenContent::Artifact(_) => &[],
        });
        let known: Vec<&str> = outputs.map(|output| &*output.name).collect();
        match names.iter().find(|name| !known.contains(&&***name)) {
            Some(name) => {
                Err(Error::input(format!("no package has an output `{name}`")).help(suggest::advice(name, known)))
            }
            None => Ok(()),
        }
    }
}

/// Only the user may choose a release that is older than one that was built against, as it can lack symbols.
fn require_compatible(packages: &[&Installed], is_our_choice: impl Fn(&Name) -> bool) -> Result<()> {
    for (dependent, need) in
        packages.iter().flat_map(|dependent| dependent.needs.iter().map(move |need| (dependent, need)))
    {
        let Some(other) = packages.iter().find(|other| other.name == need.name) else { continue };
        if need.is_met_by(other) && need.compare(other).is_lt() && is_our_choice(&other.name) {
            let (name, built_against) = (&need.name, release(&need.release.0, need.release.1));
            return Err(Error::failed(format!(
                "{} was built against {name} {built_against}, but the prefix would have {}",
                dependent.name,
                other.release()
            ))
            .help(format!("to accept the older release, name {name}@{} too", other.release())));
        }
        if !need.is_met_by(other) {
            let built_for = need.platform.as_ref().map(|platform| format!(" for {platform}")).unwrap_or_default();
            let wanted = format!(
                "{} {} needs {} `{}`{built_for}",
                dependent.name,
                dependent.release(),
                need.name,
                need.constraint
            );
            return Err(Error::failed(format!(
                "{wanted}, but the prefix would have {} for {}",
                other.release(),
                other.platform
            ))
            .help("choose versions that fit, as in NAME@1.2, or use two prefixes"));
        }
    }
    Ok(())
}
