//! Keeps the hashes of a recipe's downloads in step with their addresses.

use std::path::Path;

use super::edit::{self, Edits};
use super::{Recipe, Release, parsed};
use crate::error::{Error, Result};
use crate::fetch::{Fetcher, Origin, Pin, Provenance};
use crate::names::Version;

/// What to do with a hash that the cache knows only from other addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repin {
    /// Fail unless the new address has the same file.
    Never,
    WhenMoved,
}

impl Recipe {
    /// A download's addresses, less any that an update has missed. Those still have the file of the old hash.
    pub(super) fn origin(&self, source: &parsed::Source) -> Option<Origin> {
        let mut origin = source.origin()?;
        let outdated = outdated_addresses(&origin, &self.package().version);
        if let Origin::Upstream { url, debian } = &mut origin {
            url.0.retain(|address| !outdated.contains(&address.to_string()));
            debian.take_if(|path| outdated.contains(&path.to_string()));
        }
        Some(origin)
    }

    pub(super) fn pin(&self, source: &parsed::Source) -> Option<Pin> {
        Some(Pin::upstream(self.origin(source)?, *source.sha256.as_ref()?.get_ref()))
    }

    /// One for each address that [`Self::origin`] leaves out.
    pub(super) fn address_warnings(&self, source: &parsed::Source) -> Vec<Error> {
        let version = &self.package().version;
        let outdated = source.origin().map(|origin| outdated_addresses(&origin, version)).unwrap_or_default();
        let warning = |address| {
            Error::input(format!("{address} is named for a release before {version}, so it is not used"))
                .help("correct or remove it")
        };
        outdated.into_iter().map(warning).collect()
    }

    /// Each download that has no hash, or one that came from another address.
    fn unsettled<'a>(&'a self, fetcher: &'a Fetcher) -> impl Iterator<Item = (&'a parsed::Source, Origin)> {
        let is_unsettled = |source: &&parsed::Source| {
            self.pin(source).is_none_or(|pin| matches!(fetcher.provenance(&pin), Provenance::Elsewhere(_)))
        };
        let downloads = self.all_sources().filter(|source| source.path.is_none());
        downloads.filter(is_unsettled).filter_map(|source| Some((source, self.origin(source)?)))
    }

    pub(crate) fn is_pinned(&self, fetcher: &Fetcher) -> bool {
        self.unsettled(fetcher).next().is_none()
    }

    /// Writes the missing hashes into the recipe's file at `path`.
    pub(crate) fn pin_sources(&self, path: &Path, fetcher: &Fetcher, repin: Repin) -> Result<()> {
        let mut edits = Edits::of(&self.document);
        for (source, origin) in Vec::from_iter(self.unsettled(fetcher)) {
            match self.pin(source).filter(|_| repin == Repin::Never) {
                Some(pin) => drop(fetcher.fetch(&pin).map_err(|error| error.context(&self.location))?),
                None => edits.set_sha256(source, fetcher.fetch_unpinned(&origin)?),
            }
        }
        let text = edits.finish();
        if text == self.document.text() { Ok(()) } else { edit::save(path, &text) }
    }
}

/// The addresses that are named for an earlier release, if another of the same file is named for `version`.
fn outdated_addresses(origin: &Origin, version: &Version) -> Vec<String> {
    let mut addresses = origin.upstream_addresses();
    if addresses.len() < 2 || addresses.iter().all(|address| address.contains(&format!("{version}."))) {
        return Vec::new();
    }
    let named_by = |address: &str| Release::named_by(address).version;
    let has_current = addresses.iter().any(|address| named_by(address).is_some_and(|it| it.order() == version.order()));
    // With fewer or more parts, it may be a date, a snapshot or another spelling of this release, as SQLite's is.
    let is_alike = |other: &Version| other.matches('.').count() == version.matches('.').count() && !other.contains('-');
    addresses.retain(|it| has_current && named_by(it).is_some_and(|it| is_alike(&it) && it.order() < version.order()));
    addresses
}
