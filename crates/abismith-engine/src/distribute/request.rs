//! A package as the user names it, and the build that fits best.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use abismith_common::{Error, Result};
use abismith_platform::{Platform, Selector};

use super::index::PublishedBuild;
use super::{Identity, Repository, some_of};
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

    /// The builds that meet it, of which there is at least one.
    pub(super) fn offers(&self, repository: &Repository, platforms: Option<&Selector>) -> Result<Vec<PublishedBuild>> {
        let mut offers = repository.offers(&self.name)?;
        if offers.is_empty() {
            return Err(repository.lacks(&self.name));
        }
        let releases: BTreeSet<String> = offers.iter().map(|offer| offer.identity.release()).collect();
        offers.retain(|offer| self.allows(&offer.identity));
        if offers.is_empty() {
            return Err(
                Error::input(format!("{repository} has no {self}")).help(format!("it has {}", some_of(releases)))
            );
        }
        match platforms {
            Some(selector) => self.narrow(offers, repository, selector, |offered| selector.selects(offered)),
            None => Ok(offers),
        }
    }

    fn narrow(
        &self,
        mut offers: Vec<PublishedBuild>,
        repository: &Repository,
        wanted: &dyn fmt::Display,
        fits: impl Fn(&Platform) -> bool,
    ) -> Result<Vec<PublishedBuild>> {
        let platforms: BTreeSet<String> = offers.iter().map(|offer| offer.identity.platform.to_string()).collect();
        offers.retain(|offer| fits(&offer.identity.platform));
        if offers.is_empty() {
            return Err(Error::input(format!("{repository} has no {self} for {wanted}"))
                .help(format!("it has it for {}", Vec::from_iter(platforms).join(", "))));
        }
        Ok(offers)
    }

    /// The newest release that `host` can use. Unless `host` names a CPU level, the lowest is the one sure to run.
    pub(super) fn best(
        &self,
        repository: &Repository,
        host: &Platform,
        definitions: &Definitions,
    ) -> Result<PublishedBuild> {
        let mut offers = newest(self.narrow(self.offers(repository, None)?, repository, host, |it| host.accepts(it))?);
        if host.tag("march").is_none() {
            let levels = definitions.march_levels(host.arch());
            let rank = |offer: &PublishedBuild| {
                let level = offer.identity.platform.tag("march");
                level.map(|level| levels.iter().position(|known| *known == level).unwrap_or(usize::MAX))
            };
            let lowest = offers.iter().map(rank).min();
            offers.retain(|offer| Some(rank(offer)) == lowest);
        }
        let best = host.best_match(offers.iter().map(|offer| &offer.identity.platform));
        let best = offers.iter().find(|offer| Some(&offer.identity.platform) == best);
        Ok(best.expect("the host accepts all that are left").clone())
    }
}

/// The builds of the newest version and revision.
pub(super) fn newest(mut offers: Vec<PublishedBuild>) -> Vec<PublishedBuild> {
    let newest = offers.iter().map(|offer| offer.identity.newness()).max();
    offers.retain(|offer| Some(offer.identity.newness()) == newest);
    offers
}
