//! Finished builds, on this machine and in the shared cache.

mod cleanup;
mod local;
mod shared;

use std::collections::HashSet;
use std::sync::Mutex;

use crate::fetch::Fetcher;
use crate::fetch::remote::SharedCache;
use crate::util::digest::Sha256;

pub(super) use local::CacheRecord;
pub use local::corrupt_builds;
pub use shared::is_done;

/// Whether builds, audits and test results are taken from the caches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Cached,
    /// Everything runs again, and replaces what the caches have.
    Nothing,
}

pub struct BuildCache<'a> {
    pub(super) fetcher: &'a Fetcher,
    pub(super) shared: Option<&'a SharedCache>,
    pub(super) reuse: Reuse,
    /// The artifacts that have been marked as used, by key.
    marked: Mutex<HashSet<Sha256>>,
}

impl<'a> BuildCache<'a> {
    pub fn new(fetcher: &'a Fetcher, shared: Option<&'a SharedCache>, reuse: Reuse) -> Self {
        Self { fetcher, shared, reuse, marked: Mutex::default() }
    }

    /// This machine's cache alone.
    pub fn local(fetcher: &'a Fetcher) -> Self {
        Self::new(fetcher, None, Reuse::Cached)
    }
}
