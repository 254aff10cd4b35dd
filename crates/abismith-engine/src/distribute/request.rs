//! A package as the user names it, and the build that fits best.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use abismith_common::{Error, Result};
use abismith_platform::{Platform, Selector};

use super::index::PublishedBuild;
use super::{Identity, Repository, abbreviated_list};
use crate::toolchain::Definitions;
use crate::util::names::{Constraint, Name};

/// `NAME`, `NAME@CONSTRAINT` or `NAME@VERSION+REVISION`.
#[derive(Clone)]
pub struct PackageRequest {
    pub(super) name: Name,
    pub(super) constraint: Constraint,
    revision: Option<u32>,
}

impl FromStr for PackageRequest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, release) = text.split_once('@').unwrap_or((text, "*"));
        let revised = release.split_once('+').and_then(|(version, revision)| Some((version, revision.parse().ok()?)));
        let constraint = revised.map_or(release, |(version, _)| version).parse()?;
        Ok(Self { name: name.parse()?, constraint, revision: revised.map(|(_, revision)| revision) })
    }
}

impl fmt::Display for PackageRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&*self.constraint, self.revision) {
            ("*", None) => self.name.fmt(formatter),
            (constraint, None) => write!(formatter, "{}@{constraint}", self.name),
            (constraint, Some(revision)) => write!(formatter, "{}@{constraint}+{revision}", self.name),
        }
    }
}

impl PackageRequest {
    fn allows(&self, identity: &Identity) -> bool {
        self.constraint.allows(&identity.version) && self.revision.is_none_or(|it| it == identity.revision)
    }

    /// The builds that match the request. It is an error if there are none.
    pub(super) fn builds(&self, repository: &Repository, platforms: Option<&Selector>) -> Result<Vec<PublishedBuild>> {
        let mut builds = repository.builds(&self.name)?;
        if builds.is_empty() {
            return Err(repository.missing_package_error(&self.name));
        }
        let releases: BTreeSet<String> = builds.iter().map(|build| build.identity.release()).collect();
        builds.retain(|build| self.allows(&build.identity));
        if builds.is_empty() {
            return Err(Error::input(format!("{repository} has no {self}"))
                .help(format!("it has {}", abbreviated_list(releases))));
        }
        match platforms {
            Some(selector) => self.narrow(builds, repository, selector, |offered| selector.asks_for(offered)),
            None => Ok(builds),
        }
    }

    fn narrow(
        &self,
        mut builds: Vec<PublishedBuild>,
        repository: &Repository,
        wanted: &dyn fmt::Display,
        fits: impl Fn(&Platform) -> bool,
    ) -> Result<Vec<PublishedBuild>> {
        let platforms: BTreeSet<String> = builds.iter().map(|build| build.identity.platform.to_string()).collect();
        builds.retain(|build| fits(&build.identity.platform));
        if builds.is_empty() {
            return Err(Error::input(format!("{repository} has no {self} for {wanted}"))
                .help(format!("it has it for {}", Vec::from_iter(platforms).join(", "))));
        }
        Ok(builds)
    }

    /// The newest release that `host` can use. If `host` names no CPU level, the lowest is chosen, as it is sure to
    /// run.
    pub(super) fn best(
        &self,
        repository: &Repository,
        host: &Platform,
        definitions: &Definitions,
    ) -> Result<PublishedBuild> {
        let mut builds = newest(self.narrow(self.builds(repository, None)?, repository, host, |it| host.accepts(it))?);
        if host.tag("march").is_none() {
            let levels = definitions.march_levels(host.arch());
            let rank = |build: &PublishedBuild| {
                let level = build.identity.platform.tag("march");
                level.map(|level| levels.iter().position(|known| *known == level).unwrap_or(usize::MAX))
            };
            let lowest = builds.iter().map(rank).min();
            builds.retain(|build| Some(rank(build)) == lowest);
        }
        let best = host.best_match(builds.iter().map(|build| &build.identity.platform));
        let best = builds.iter().find(|build| Some(&build.identity.platform) == best);
        Ok(best.expect("the host accepts all that are left").clone())
    }
}

/// The builds of the newest version and revision.
pub(super) fn newest(mut builds: Vec<PublishedBuild>) -> Vec<PublishedBuild> {
    let newest = builds.iter().map(|build| build.identity.release_order()).max();
    builds.retain(|build| Some(build.identity.release_order()) == newest);
    builds
}
