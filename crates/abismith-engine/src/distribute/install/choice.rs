//! Chooses one build of each package that is asked for or needed: the one named, or else the newest that another was built against.

use std::cmp::Ordering;
use std::collections::VecDeque;

use abismith_common::{Error, Result, suggest};
use abismith_platform::Platform;

use super::Installer;
use super::receipt::{InstallReceipt, Installed, InstalledDependency};
use crate::build::package::recorded::RecordedDependency;
use crate::distribute::package::{newness, release};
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

    /// How the package's release stands to the one that was built against.
    fn compare(&self, package: &Installed) -> Ordering {
        newness(&package.version, package.revision).cmp(&newness(&self.release.0, self.release.1))
    }

    /// Whether a package of the prefix is to stay: it is newer, or the same release for another CPU level.
    fn keeps(&self, held: &Installed) -> bool {
        let is_another_build = self.platform.as_ref().is_some_and(|platform| *platform != held.platform);
        self.is_met_by(held) && (self.compare(held).is_gt() || self.compare(held).is_eq() && is_another_build)
    }
}

fn need_of(dependency: &RecordedDependency) -> Result<InstalledDependency> {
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
        let held = old.map_or(&[][..], |receipt| &receipt.packages);
        let mut pending = VecDeque::new();
        for (place, request) in requests.iter().enumerate() {
            if requests[..place].iter().any(|earlier| earlier.name == request.name) {
                return Err(Error::input(format!("{} is named twice", request.name)));
            }
            pending.push_back(self.requested(request, platform)?);
        }
        let is_named = |name: &Name| requests.iter().any(|request| request.name == *name);
        let mut chosen: Vec<(Installed, ChosenContent)> = Vec::new();
        while let Some((installed, content)) = pending.pop_front() {
            if let ChosenContent::Package(user) = &content {
                let drivers = user.manifest.drivers.iter().filter(|_| self.with_drivers);
                for dependency in user.manifest.runtime_dependencies.iter().chain(drivers) {
                    let (name, need) = (&dependency.name, need_of(dependency)?);
                    let taken = chosen.iter().chain(&pending).find(|(other, _)| other.name == *name);
                    let held = held.iter().find(|other| other.name == *name);
                    let is_settled = match taken {
                        Some((other, _)) => need.compare(other).is_ge(),
                        None => held.is_some_and(|held| need.keeps(held)),
                    };
                    if is_settled || *name == installed.name || is_named(name) {
                        continue;
                    }
                    chosen.retain(|(other, _)| other.name != *name);
                    pending.retain(|(other, _)| other.name != *name);
                    pending.push_back(self.needed(
                        user,
                        dependency,
                        held.map_or(&self.outputs, |held| &held.outputs),
                    )?);
                }
            }
            chosen.push((installed, content));
        }
        let kept = held.iter().filter(|package| chosen.iter().all(|(other, _)| other.name != package.name));
        let is_our_choice = |name: &Name| !is_named(name) && chosen.iter().any(|(other, _)| other.name == *name);
        require_fit(&chosen.iter().map(|(package, _)| package).chain(kept).collect::<Vec<_>>(), is_our_choice)?;
        self.require_outputs(&chosen).map(|()| chosen)
    }

    fn requested(&self, request: &PackageRequest, platform: &Platform) -> Result<(Installed, ChosenContent)> {
        let name = &request.name;
        if !versions::files(self.catalog, name).is_empty() && self.repository.offers(name)?.is_empty() {
            return Ok(Self::of_artifact(self.artifact(name, &request.constraint, platform)?, platform));
        }
        let offer = request.best(self.repository, platform, self.definitions)?;
        Self::of_package(self.repository.package(&offer)?, &self.outputs)
    }

    fn needed(
        &self,
        user: &Package,
        dependency: &RecordedDependency,
        outputs: &Outputs,
    ) -> Result<(Installed, ChosenContent)> {
        if dependency.tarball.is_some() {
            return Self::of_package(self.repository.package(&self.repository.dependency(user, dependency)?)?, outputs);
        }
        let (RecordedDependency { name, version, license, packages, .. }, platform) =
            (dependency, &user.identity.platform);
        let placement = match &dependency.placement {
            Some(placement) => placement.clone(),
            // An older manifest has the packages, and only the artifact's file says where their files go.
            None => (self.artifact(name, &version.parse()?, platform).map(|artifact| artifact.placement()))
                .map_err(|error| error.context(format!("{} needs the file of {name} {version}", user.identity)))?,
        };
        Ok(Self::of_artifact(placement.of(name, version, license, packages, &self.prefix.to_string_lossy()), platform))
    }

    fn artifact(&self, name: &Name, constraint: &Constraint, platform: &Platform) -> Result<Artifact> {
        Versions::of(self.catalog, name)?.choose(constraint, None, platform, self.prefix.to_string_lossy().into_owned())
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
            needs: manifest.runtime_dependencies.iter().map(need_of).collect::<Result<_>>()?,
            glibc: manifest.abi.glibc.clone(),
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
            glibc: artifact.glibc.clone(),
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
fn require_fit(packages: &[&Installed], is_our_choice: impl Fn(&Name) -> bool) -> Result<()> {
    for (user, need) in packages.iter().flat_map(|user| user.needs.iter().map(move |need| (user, need))) {
        let Some(other) = packages.iter().find(|other| other.name == need.name) else { continue };
        if need.is_met_by(other) && need.compare(other).is_lt() && is_our_choice(&other.name) {
            let (name, built_against) = (&need.name, release(&need.release.0, need.release.1));
            return Err(Error::failed(format!(
                "{} was built against {name} {built_against}, but the prefix would have {}",
                user.name,
                other.release()
            ))
            .help(format!("to take that all the same, name {name}@{} too", other.release())));
        }
        if !need.is_met_by(other) {
            let built_for = need.platform.as_ref().map(|platform| format!(" for {platform}")).unwrap_or_default();
            let wanted =
                format!("{} {} needs {} `{}`{built_for}", user.name, user.release(), need.name, need.constraint);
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
