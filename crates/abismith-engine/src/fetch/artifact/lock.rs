//! The lock beside an artifact's file: the exact packages that its requests resolved to.

use std::path::Path;

use abismith_common::{Error, Result};
use abismith_platform::Selector;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::definition::{ArtifactFile, ArtifactTarget};
use crate::fetch::{Fetcher, Pin, conda, pypi};
use crate::util::catalog::Location;
use crate::util::document::FormatVersion;
use crate::util::files;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ArtifactLock {
    #[serde(default)]
    format: FormatVersion,
    #[serde(default)]
    target: IndexMap<Selector, LockedTarget>,
}

/// The requests are kept so that a change to them is noticed.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LockedTarget {
    conda: Option<conda::CondaRequest>,
    pypi: Option<pypi::PypiRequest>,
    #[serde(default)]
    package: Vec<Pin>,
}

impl ArtifactLock {
    fn read_for(definition: &Location) -> Result<Self> {
        let location = match definition {
            Location::Disk(path) => Location::Disk(path.with_extension("lock")),
            Location::Bundled(path) => Location::Bundled(format!("{}.lock", path.trim_end_matches(".toml"))),
        };
        if location.is_file() { location.document()?.parse() } else { Ok(Self::default()) }
    }

    fn entry_for(&self, selector: &Selector, target: &ArtifactTarget) -> Option<&LockedTarget> {
        self.target.get(selector).filter(|locked| locked.conda == target.conda && locked.pypi == target.pypi)
    }
}

fn needs_lock(target: &ArtifactTarget) -> bool {
    target.conda.is_some() || target.pypi.is_some()
}

pub(super) fn pins(
    definition: &Location,
    name: &str,
    selector: &Selector,
    target: &ArtifactTarget,
) -> Result<Vec<Pin>> {
    if !needs_lock(target) {
        return Ok(Vec::new());
    }
    ArtifactLock::read_for(definition)?.entry_for(selector, target).map(|locked| locked.package.clone()).ok_or_else(
        || {
            Error::input(format!("{definition} has changed since it was locked, or has no lock"))
                .help(format!("run `abismith lock {name}`"))
        },
    )
}

/// The files of every platform, as far as they are locked.
pub fn all_pins(location: &Location) -> Result<Vec<Pin>> {
    let (definition, lock): (ArtifactFile, _) = (location.document()?.parse()?, ArtifactLock::read_for(location)?);
    let mut pins = Vec::new();
    for (selector, target) in &definition.target {
        pins.extend(lock.entry_for(selector, target).into_iter().flat_map(|locked| locked.package.clone()));
        pins.extend(target.own_pins());
    }
    Ok(pins)
}

pub fn lock_is_current(location: &Location) -> Result<bool> {
    let (definition, lock): (ArtifactFile, _) = (location.document()?.parse()?, ArtifactLock::read_for(location)?);
    Ok(definition
        .target
        .iter()
        .all(|(selector, target)| !needs_lock(target) || lock.entry_for(selector, target).is_some()))
}

/// Which requests to resolve when a lock is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relock {
    /// Only the requests that the existing lock does not satisfy.
    Changed,
    All,
}

/// Resolves the requests that `relock` selects, and writes the lock.
pub fn lock(path: &Path, fetcher: &Fetcher, conda: &mut conda::Resolver, relock: Relock) -> Result<()> {
    let location = Location::Disk(path.to_owned());
    let definition: ArtifactFile = location.document()?.parse()?;
    let old = if relock == Relock::All { ArtifactLock::default() } else { ArtifactLock::read_for(&location)? };
    let mut new = ArtifactLock::default();
    for (selector, target) in definition.target.into_iter().filter(|(_, target)| needs_lock(target)) {
        let locked = match old.entry_for(&selector, &target) {
            Some(locked) => locked.clone(),
            None => resolve(target, fetcher, conda)
                .map_err(|error| error.context(format!("cannot lock {location} for `{selector}`")))?,
        };
        new.target.insert(selector, locked);
    }
    if new.target.is_empty() {
        return Ok(());
    }
    let text = toml::to_string(&new).map_err(Error::failed)?;
    files::write_atomically(&path.with_extension("lock"), |file| write!(file, "# Written by `abismith lock`.\n{text}"))
}

fn resolve(target: ArtifactTarget, fetcher: &Fetcher, conda: &mut conda::Resolver) -> Result<LockedTarget> {
    let mut package = Vec::new();
    if let Some(request) = &target.conda {
        package.extend(conda.resolve(fetcher, request)?);
    }
    if let Some(request) = &target.pypi {
        package.extend(pypi::resolve(fetcher, request)?);
    }
    Ok(LockedTarget { conda: target.conda, pypi: target.pypi, package })
}
