//! Records which upstream addresses each stored file came from.
//!
//! People write an upstream address and its hash by hand. If they change only the address, the store still has the old
//! file under that hash. Registries' pins are written whole by `abismith lock`, and need no record.

use std::collections::BTreeSet;

use abismith_common::Result;

use super::http::NetworkAccess;
use super::{Origin, Pin};
use crate::util::digest::Sha256;
use crate::util::files::{self, Cache, CacheBucket};

const SUPPLIED: &str = "supplied";

/// What the cache knows of a pin's hash at the pin's addresses.
pub enum Provenance {
    /// One of the addresses served the file, or the user supplied the file for them.
    Confirmed,
    /// The file came only from these other addresses.
    Elsewhere(BTreeSet<String>),
    /// The file was never fetched here, or only by a release that kept no record.
    Unknown,
}

/// The placeholder address for a stored file with no record, once an address of its pin has served different bytes.
pub(super) const UNRECORDED: &str = "a file that was stored earlier";

/// A file recorded by [`record_supplied`] counts as confirmed only when offline.
pub(super) fn provenance(cache: &Cache, pin: &Pin, network: NetworkAccess) -> Provenance {
    let Origin::Upstream { .. } = pin.origin else { return Provenance::Confirmed };
    let folder = cache.path(CacheBucket::Origins, &pin.sha256.to_string());
    let has_record = |address: &String| {
        let record = folder.join(file_name(address));
        record.is_file() || network == NetworkAccess::Offline && record.with_extension(SUPPLIED).is_file()
    };
    if pin.origin.upstream_addresses().iter().any(has_record) {
        return Provenance::Confirmed;
    }
    let records = fs_err::read_dir(folder).into_iter().flatten().flatten();
    let read_address = |record: fs_err::DirEntry| {
        fs_err::read_to_string(record.path()).ok().filter(|address| record.file_name() == *file_name(address))
    };
    let others: BTreeSet<String> = records.filter_map(read_address).collect();
    if others.is_empty() { Provenance::Unknown } else { Provenance::Elsewhere(others) }
}

/// Each address is recorded in its own file, so that writers need no lock.
pub(super) fn record(cache: &Cache, sha256: Sha256, addresses: impl IntoIterator<Item = String>) -> Result<()> {
    write(cache, sha256, addresses, "")
}

/// Records a supplied file whose hash is known from other addresses. A folder of sources may still hold the previous
/// version, so the pin's own addresses are still checked when online.
pub(super) fn record_supplied(cache: &Cache, pin: &Pin) -> Result<()> {
    write(cache, pin.sha256, pin.origin.upstream_addresses(), SUPPLIED)
}

fn write(cache: &Cache, sha256: Sha256, addresses: impl IntoIterator<Item = String>, extension: &str) -> Result<()> {
    addresses.into_iter().try_for_each(|address| {
        let path = cache.path(CacheBucket::Origins, &sha256.to_string()).join(file_name(&address));
        files::write_atomically(&path.with_extension(extension), |file| file.write_all(address.as_bytes()))
    })
}

fn file_name(address: &str) -> String {
    Sha256::of_bytes(address.as_bytes()).short()
}
