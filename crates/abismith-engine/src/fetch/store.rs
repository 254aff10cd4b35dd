//! Puts files into the store, and decides when a stored file satisfies a pin.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::http::Client;
use super::{Address, Fetcher, Origin, Pin, Provenance, archive, download, origins};
use crate::util::digest::Sha256;
use crate::util::files::{self, Cache, CacheBucket};

/// Why no address gave a pin's bytes.
enum DownloadFailure {
    /// At least one address served a file with a different hash.
    OtherBytes(Error),
    Unreachable(Error),
}

impl Fetcher {
    pub(super) fn stored(&self, sha256: Sha256) -> PathBuf {
        self.cache.path(CacheBucket::Store, &sha256.to_string())
    }

    pub fn has(&self, pin: &Pin) -> bool {
        self.stored(pin.sha256).is_file()
    }

    pub fn mark_used(&self, sha256: Sha256) {
        for bucket in [CacheBucket::Store, CacheBucket::Origins] {
            Cache::mark_used(&self.cache.path(bucket, &sha256.to_string()));
        }
    }

    pub fn provenance(&self, pin: &Pin) -> Provenance {
        origins::provenance(&self.cache, pin, self.http.network())
    }

    /// Fetches again each pin whose hash is known only from other addresses. Results built from it may then be reused.
    pub fn confirm_addresses<'a>(&self, pins: impl IntoIterator<Item = &'a Pin>) -> Result<()> {
        self.fetch_all(pins.into_iter().filter(|pin| matches!(self.provenance(pin), Provenance::Elsewhere(_))))
    }

    /// The pin's file in the store, checked against its hash.
    pub fn fetch(&self, pin: &Pin) -> Result<PathBuf> {
        let verified = || self.verified.lock().expect("no holder of this lock panics");
        let identity = (pin.sha256, pin.origin.clone());
        if !verified().contains(&identity) {
            self.obtain(pin).map_err(|error| error.context(format!("cannot fetch {}", pin.origin.file_name())))?;
            self.mark_used(pin.sha256);
            verified().insert(identity);
        }
        Ok(self.stored(pin.sha256))
    }

    fn obtain(&self, pin: &Pin) -> Result<()> {
        let (stored, name) = (self.stored(pin.sha256), pin.origin.file_name());
        let is_intact = || Sha256::of_file(&stored).is_ok_and(|found| found == pin.sha256);
        if matches!(self.provenance(pin), Provenance::Confirmed) && is_intact() {
            return Ok(());
        }
        // A read-only cache can still serve its files, so a failure to lock is not an error yet.
        let lock = self.cache.lock_awaiting(&pin.sha256.to_string(), &format!("another download of {name}"));
        let provenance = self.provenance(pin);
        if is_intact() {
            return match provenance {
                Provenance::Confirmed => Ok(()),
                Provenance::Unknown => self.confirm_if_possible(pin, &stored),
                Provenance::Elsewhere(_) => lock.and_then(|_held| self.get(pin, &stored, &provenance)),
            };
        }
        let _held = lock?;
        if stored.exists() {
            self.progress.note(&format!("the stored copy of {name} is damaged, so it is fetched again"));
            fs_err::remove_file(&stored)?;
        }
        self.get(pin, &stored, &provenance)
    }

    /// Takes the file from the user's folder or from its addresses, whether or not the store has it.
    fn get(&self, pin: &Pin, stored: &Path, provenance: &Provenance) -> Result<()> {
        if let Provenance::Elsewhere(others) = provenance {
            return self.get_moved(pin, stored, others);
        }
        if self.take_supplied(pin, stored)? {
            return origins::record(&self.cache, pin.sha256, pin.origin.upstream_addresses());
        }
        self.require_online()?;
        self.download(&self.http, pin, stored).map_err(DownloadFailure::into_error)
    }

    /// `others` are the addresses that served the pin's hash. The pin lists none of them.
    fn get_moved(&self, pin: &Pin, stored: &Path, others: &BTreeSet<String>) -> Result<()> {
        let (name, others) = (pin.origin.file_name(), Vec::from_iter(others.iter().cloned()).join(" and "));
        let refuse = |cause: &dyn Display| {
            Error::failed(format!("{cause}\n  the recipe's SHA-256 is that of {others}"))
                .help("for a new version, run `abismith lock --update` on the recipe, or correct `sha256`")
                .help("if the hash is right, supply the file with --sources-dir")
        };
        let has_same_name = |file: &PathBuf| file.ends_with(&name);
        if !self.sources()?.get(&pin.sha256).is_some_and(has_same_name)
            && let Some(same_name) = self.sources()?.values().filter(|file| has_same_name(file)).min()
        {
            return Err(refuse(&format!("{} has another SHA-256", same_name.display())));
        }
        if self.take_supplied(pin, stored)? {
            self.progress.note(&format!("{name} is taken from --sources-dir, but its SHA-256 is that of {others}"));
            return origins::record_supplied(&self.cache, pin);
        }
        if self.http.is_offline() {
            return Err(refuse(&"its new address cannot be checked with --offline"));
        }
        self.download(&self.http, pin, stored).map_err(|failure| refuse(&failure.into_error()))
    }

    /// A stored file with no record must be usable offline, so it is rejected only if an address serves different
    /// bytes.
    fn confirm_if_possible(&self, pin: &Pin, stored: &Path) -> Result<()> {
        if self.sources()?.contains_key(&pin.sha256) {
            return Ok(());
        }
        match (!self.http.is_offline()).then(|| self.download(&self.http.without_retries(), pin, stored)) {
            Some(Ok(())) => {}
            Some(Err(DownloadFailure::OtherBytes(error))) => {
                origins::record(&self.cache, pin.sha256, [origins::UNRECORDED.to_owned()])?;
                return Err(error.help(format!("if the hash is right, supply {} with --sources-dir", stored.display())));
            }
            Some(Err(DownloadFailure::Unreachable(_))) | None => self.progress.note(&format!(
                "{} is taken from the store by its hash alone, as the cache does not say where it came from",
                pin.origin.file_name()
            )),
        }
        Ok(())
    }

    /// Returns whether `--sources-dir` has the file.
    fn take_supplied(&self, pin: &Pin, stored: &Path) -> Result<bool> {
        let Some(local) = self.sources()?.get(&pin.sha256) else { return Ok(false) };
        if !stored.exists() {
            files::write_atomically(stored, |to| io::copy(&mut fs_err::File::open(local)?, to).map(drop))?;
        }
        Ok(true)
    }

    fn download(&self, http: &Client, pin: &Pin, stored: &Path) -> Result<(), DownloadFailure> {
        let mismatches = RefCell::new(Vec::<Address>::new());
        let attempt = |partial: &Path, address: &Address| match download::pinned(http, address, pin, partial)? {
            found if found == pin.sha256 => Ok(()),
            found => {
                mismatches.borrow_mut().push(address.clone());
                let hashes = format!("expected {}\n    found    {found}", pin.sha256);
                Err(Error::failed(format!("{address} has the wrong SHA-256\n    {hashes}"))
                    .help("if the file was meant to change, pin the new hash; otherwise do not trust this copy"))
            }
        };
        let downloaded =
            self.cache.writable_path(CacheBucket::Store, &format!("{}.partial", pin.sha256)).and_then(|partial| {
                let ((), named) = self.first_that_works(&pin.origin, Some(pin.sha256), |it| attempt(&partial, it))?;
                origins::record(&self.cache, pin.sha256, named)?;
                Ok(fs_err::rename(partial, stored)?)
            });
        let mismatches = mismatches.into_inner();
        downloaded.map_err(if mismatches.is_empty() {
            DownloadFailure::Unreachable
        } else {
            DownloadFailure::OtherBytes
        })?;
        for address in mismatches {
            self.progress.note(&format!("{address} has another SHA-256, so the file was taken from a later address"));
        }
        Ok(())
    }

    /// Stores a file whose hash is not known yet, and returns that hash.
    pub fn fetch_unpinned(&self, origin: &Origin) -> Result<Sha256> {
        let scratch = tempfile::Builder::new()
            .suffix(".partial")
            .tempdir_in(self.cache.writable_path(CacheBucket::Store, "")?)?;
        let (partial, name) = (scratch.path().join("download"), origin.file_name());
        let (sha256, named) = self
            .first_that_works(origin, None, |address| download::unpinned(&self.http, address, &partial))
            .map_err(|error| error.context(format!("cannot fetch {name}")))?;
        // Some servers answer for a missing file with a page, and status 200.
        let mut start = Vec::new();
        fs_err::File::open(&partial)?.take(64).read_to_end(&mut start)?;
        if archive::has_archive_extension(&name)
            && start.trim_ascii_start().starts_with(b"<")
            && !archive::is_archive(&partial)?
        {
            return Err(Error::failed(format!("what the server gave for {name} is a page, and is not an archive"))
                .help("check the address, and that this version exists"));
        }
        origins::record(&self.cache, sha256, named)?;
        fs_err::rename(&partial, self.stored(sha256))?;
        Ok(sha256)
    }
}

impl DownloadFailure {
    fn into_error(self) -> Error {
        let (Self::OtherBytes(error) | Self::Unreachable(error)) = self;
        error
    }
}
