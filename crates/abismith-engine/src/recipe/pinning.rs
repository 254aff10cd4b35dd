//! Keeps the hashes of a recipe's downloads in step with their addresses.

use std::path::Path;

use abismith_common::{Error, Result};

use super::edit::{self, Edits};
use super::{PackageTable, Recipe, ReleaseName, parsed};
use crate::fetch::{Fetcher, Origin, Pin, Provenance};
use crate::util::names::Version;

/// What to do with a hash that the cache knows only from other addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repin {
    /// Fail unless the new address has the same file.
    Never,
    WhenMoved,
}

impl Recipe {
    /// A download's addresses, without any that an update missed. Those still serve the file with the old hash.
    pub(super) fn origin(&self, source: &parsed::SourceTable) -> Option<Origin> {
        let mut origin = source.origin()?;
        let outdated = outdated_addresses(&origin, &self.package().version);
        if let Origin::Upstream { url, debian } = &mut origin {
            url.0.retain(|address| !outdated.contains(&address.to_string()));
            debian.take_if(|path| outdated.contains(&path.to_string()));
        }
        Some(origin)
    }

    pub(super) fn pin(&self, source: &parsed::SourceTable) -> Option<Pin> {
        Some(Pin::upstream(self.origin(source)?, *source.sha256.as_ref()?.get_ref()))
    }

    /// A warning for each address that [`Self::origin`] leaves out, or one if the package's own source looks outdated.
    pub(super) fn address_warnings(&self, source: &parsed::SourceTable) -> Vec<Error> {
        let (PackageTable { name, version, .. }, Some(origin)) = (self.package(), source.origin()) else {
            return Vec::new();
        };
        let addresses = origin.upstream_addresses();
        let is_own_and_earlier = |address: &String| {
            is_earlier(address, version)
                && ReleaseName::named_by(address).name.is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        if addresses.iter().all(is_own_and_earlier) {
            let warning = Error::input(format!("{} is named for a release before {version}", addresses[0]));
            return vec![warning.help("if `version` was raised by hand, set it back and run `abismith update`")];
        }
        let warning = |address| {
            Error::input(format!("{address} is named for a release before {version}, so it is not used"))
                .help("correct or remove it")
        };
        outdated_addresses(&origin, version).into_iter().map(warning).collect()
    }

    /// Each download that has no hash, or whose hash came from a different address.
    fn sources_to_pin<'a>(&'a self, fetcher: &'a Fetcher) -> impl Iterator<Item = (&'a parsed::SourceTable, Origin)> {
        let needs_pinning = |source: &&parsed::SourceTable| {
            self.pin(source).is_none_or(|pin| matches!(fetcher.provenance(&pin), Provenance::Elsewhere(_)))
        };
        let downloads = self.all_sources().filter(|source| source.path.is_none());
        downloads.filter(needs_pinning).filter_map(|source| Some((source, self.origin(source)?)))
    }

    /// The downloads of every platform that have a hash.
    pub fn pins(&self) -> impl Iterator<Item = Pin> {
        self.all_sources().filter_map(|source| self.pin(source))
    }

    /// Checks the addresses of each stored download that has no record, so that [`Self::is_pinned`] is accurate.
    pub fn trace_downloads(&self, fetcher: &Fetcher) {
        for pin in self.pins() {
            if fetcher.has(&pin) && matches!(fetcher.provenance(&pin), Provenance::Unknown) {
                // A mismatch is recorded now, and `pin_sources` reports it.
                let _ = fetcher.fetch(&pin);
            }
        }
    }

    pub fn is_pinned(&self, fetcher: &Fetcher) -> bool {
        self.sources_to_pin(fetcher).next().is_none()
    }

    /// Writes the missing hashes into the recipe's file at `path`.
    pub fn pin_sources(&self, path: &Path, fetcher: &Fetcher, repin: Repin) -> Result<()> {
        let mut edits = Edits::of(&self.document);
        for (source, origin) in Vec::from_iter(self.sources_to_pin(fetcher)) {
            match self.pin(source).filter(|_| repin == Repin::Never) {
                Some(pin) => drop(fetcher.fetch(&pin).map_err(|error| error.context(&self.location))?),
                None => edits.set_sha256(source, fetcher.fetch_unpinned(&origin)?),
            }
        }
        let text = edits.finish();
        if text == self.document.text() { Ok(()) } else { edit::save(path, &text) }
    }
}

fn is_earlier(address: &str, version: &Version) -> bool {
    // If only one of the versions has dots, or there is a suffix, it may be a date, a snapshot or a different spelling
    // of this release.
    let is_earlier = |other: Version| {
        other.contains('.') == version.contains('.') && !other.contains('-') && other.order() < version.order()
    };
    // Most addresses have the version as it is, and need not be parsed.
    !address.contains(&format!("{version}.")) && ReleaseName::named_by(address).version.is_some_and(is_earlier)
}

/// The addresses that name an earlier release, provided that some address of the same file names `version`.
fn outdated_addresses(origin: &Origin, version: &Version) -> Vec<String> {
    let (earlier, others): (Vec<_>, Vec<_>) =
        origin.upstream_addresses().into_iter().partition(|it| is_earlier(it, version));
    let is_current =
        |address: &String| ReleaseName::named_by(address).version.is_some_and(|it| it.order() == version.order());
    if !earlier.is_empty() && others.iter().any(is_current) { earlier } else { Vec::new() }
}
