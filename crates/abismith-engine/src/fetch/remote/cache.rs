//! Uses a store as a cache. Everything that is read is verified, and any error becomes a warning and a cache miss.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once};

use abismith_common::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Download, RemoteStore, StoreAddress};
use crate::util::digest::Sha256;
use crate::util::signing::{KeyId, SIGNATURE_ENDING, SignatureCheck, SigningKey, TrustedKeys};

/// A change to the layout or to a record's form needs a new number.
const FOLDER: &str = "cache-v1";
const PROBE: &str = "probe";

pub struct SharedCache {
    store: RemoteStore,
    /// Each flag is cleared by the first failure, so that a dead server costs one timeout and one warning.
    is_readable: AtomicBool,
    is_writable: AtomicBool,
    /// These keys count as missing, so that they are written again.
    damaged: Mutex<HashSet<String>>,
    keys: CacheKeys,
    /// Done when the server first refuses a read.
    refusal_check: Once,
    warn: fn(&Error),
}

/// Records name tarballs by their hashes, so only the records are signed.
#[derive(Default)]
pub struct CacheKeys {
    pub signing: Option<SigningKey>,
    pub trusted: TrustedKeys,
}

/// A signature is named by its record's bytes, so that writers who race cannot part a record from its signature.
fn signature_key(record: &[u8], id: &KeyId) -> String {
    store_key(&format!("signatures/{}.{id}{SIGNATURE_ENDING}", Sha256::of_bytes(record)))
}

/// A record's first line: a checksum of its key and body, so a record stored under the wrong key is corrupt too.
fn checksum_line(key: &str, body: &[u8]) -> String {
    format!("{}\n", Sha256::of_inputs(&(key, Sha256::of_bytes(body))))
}

fn store_key(key: &str) -> String {
    format!("{FOLDER}/{key}")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CacheAccess {
    ReadOnly,
    ReadWrite,
}

impl SharedCache {
    pub fn new(store: RemoteStore, access: CacheAccess, mut keys: CacheKeys, warn: fn(&Error)) -> Self {
        // What is written must be fit to trust: a record is signed if any must be, and made only from signed ones.
        keys.trusted.extend(keys.signing.as_ref().map(SigningKey::public).unwrap_or_default());
        let is_writable = access == CacheAccess::ReadWrite
            && !matches!(store.address, StoreAddress::Web(_))
            && (keys.signing.is_some() || keys.trusted.is_empty());
        let (damaged, refusal_check) = (Mutex::default(), Once::new());
        Self { store, is_readable: true.into(), is_writable: is_writable.into(), damaged, keys, refusal_check, warn }
    }

    pub fn address(&self) -> &StoreAddress {
        &self.store.address
    }

    pub fn folder(&self) -> Option<&Path> {
        if let StoreAddress::Folder(root) = self.address() { Some(root) } else { None }
    }

    pub fn is_writable(&self) -> bool {
        self.is_readable.load(Relaxed) && self.is_writable.load(Relaxed)
    }

    /// Tries a read, and a write if it may write.
    pub fn probe(&self) -> Result<()> {
        self.require_folder()?;
        if self.is_writable() {
            self.store.write(&store_key(PROBE), b"")?;
        }
        self.require_access()
    }

    /// A refusal means that an object is missing only if some other object can be read.
    fn require_access(&self) -> Result<()> {
        match (self.store.read(&store_key(PROBE))?, self.store.refusal()) {
            (None, Some(refusal)) => Err(refusal.clone().help(
                "a bucket that may not be listed answers so for a missing object too: \
                 run `abismith doctor` once with the right to write, which leaves an object to tell by",
            )),
            _ => Ok(()),
        }
    }

    /// A writer creates the folder. A reader needs it to exist, or an unmounted share would look like an empty cache.
    fn require_folder(&self) -> Result<()> {
        let missing = self.folder().filter(|root| !self.is_writable() && !root.is_dir());
        missing.map_or(Ok(()), |root| Err(Error::failed(format!("there is no folder {}", root.display()))))
    }

    fn attempt<T>(&self, is_usable: &AtomicBool, verb: &str, request: impl FnOnce() -> Result<T>) -> Option<T> {
        let give_up = |error: Error| {
            if is_usable.swap(false, Relaxed) {
                (self.warn)(&error.context(format!("cannot {verb} the shared cache, so this run goes on without it")));
            }
        };
        is_usable.load(Relaxed).then(request)?.map_err(give_up).ok()
    }

    fn reading<T>(&self, request: impl FnOnce() -> Result<T>) -> Option<T> {
        let found = self.attempt(&self.is_readable, "read", || self.require_folder().and_then(|()| request()));
        if self.store.refusal().is_some() {
            self.refusal_check.call_once(|| {
                if let Err(error) = self.require_access() {
                    (self.warn)(&error.context("cannot read the shared cache, unless it only hides what it lacks"));
                }
            });
        }
        found
    }

    fn writing(&self, key: &str, request: impl FnOnce() -> Result<()>) -> Option<()> {
        self.is_writable().then(|| self.attempt(&self.is_writable, "write to", request))??;
        self.damaged().remove(key);
        Some(())
    }

    fn damaged(&self) -> MutexGuard<'_, HashSet<String>> {
        self.damaged.lock().expect("no holder of this lock panics")
    }

    fn reject(&self, key: &str, state: &str) {
        if self.damaged().insert(key.to_owned()) {
            (self.warn)(&Error::failed(format!("{} is {state} the shared cache, so it is made again", store_key(key))));
        }
    }

    pub fn has(&self, key: &str) -> bool {
        let is_damaged = self.damaged().contains(key);
        !is_damaged && self.reading(|| self.store.exists(&store_key(key))) == Some(true)
    }

    pub fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let bytes = self.reading(|| self.store.read(&store_key(key)))??;
        let (first, body) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1));
        if first != checksum_line(key, body).as_bytes() {
            self.reject(key, "damaged in");
            return None;
        }
        if !self.keys.trusted.is_empty() && !self.reading(|| self.is_signed(&bytes))? {
            self.reject(key, "signed by no trusted key in");
            return None;
        }
        // A newer abismith may have written what this one cannot read.
        serde_json::from_slice(body).ok()
    }

    /// The record's first line binds it to its key.
    fn is_signed(&self, record: &[u8]) -> Result<bool> {
        for id in self.keys.trusted.ids() {
            let signature = self.store.read(&signature_key(record, &id))?;
            if signature.is_some_and(|it| self.keys.trusted.check_bytes(&it, record) == SignatureCheck::Valid) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn write(&self, key: &str, record: &impl Serialize) -> Option<()> {
        self.writing(key, || {
            let body = serde_json::to_vec(record).map_err(Error::failed)?;
            let bytes = [checksum_line(key, &body).as_bytes(), &body].concat();
            if let Some(signer) = &self.keys.signing {
                self.store.write(&signature_key(&bytes, &signer.id()), &signer.sign(&*bytes, "abismith cache")?)?;
            }
            self.store.write(&store_key(key), &bytes)
        })
    }

    /// A tarball is named by its hash, so two writers of the same key always write the same bytes.
    pub fn tarball_key(sha256: Sha256) -> String {
        format!("tarballs/{sha256}.tar.zst")
    }

    pub fn download(&self, sha256: Sha256, to: &Path) -> Option<()> {
        let key = Self::tarball_key(sha256);
        match self.reading(|| self.store.download(&store_key(&key), sha256, to))? {
            Download::Done => return Some(()),
            Download::Missing => self.reject(&key, "missing from"),
            Download::Damaged => self.reject(&key, "damaged in"),
        }
        None
    }

    pub fn upload(&self, sha256: Sha256, from: &Path) -> Option<()> {
        let key = Self::tarball_key(sha256);
        self.writing(&key, || self.store.upload(&store_key(&key), from))
    }
}
