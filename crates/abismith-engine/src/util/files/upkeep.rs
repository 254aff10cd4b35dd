//! Measures, checks and empties the cache.

use std::path::{Path, PathBuf};
use std::time::Duration;

use abismith_common::Result;

use super::cache::USED;
use super::{Cache, CacheBucket};
use crate::util::digest::Sha256;

/// How many entries, and the bytes of their files.
#[derive(Default, Clone, Copy, serde::Serialize)]
pub struct Amount {
    pub entries: usize,
    pub bytes: u64,
}

impl Amount {
    fn add(&mut self, entry: &Path) {
        self.entries += 1;
        self.bytes += bytes_in(entry);
    }
}

/// Unreadable entries count as zero bytes.
fn bytes_in(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => entries(path).iter().map(|entry| bytes_in(entry)).sum(),
        Ok(found) => found.len(),
        Err(_) => 0,
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut all: Vec<_> = fs_err::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    all.sort();
    all
}

impl Cache {
    pub fn entries(&self, bucket: CacheBucket) -> Vec<PathBuf> {
        entries(&self.path(bucket, ""))
    }

    pub fn size(&self, bucket: CacheBucket) -> Amount {
        let mut amount = Amount::default();
        self.entries(bucket).iter().for_each(|entry| amount.add(entry));
        amount
    }

    /// Removes failed builds' folders, logs, unfinished entries, and any other entry that was last used `older_than`
    /// ago.
    /// It waits for the commands that use the cache, and blocks new ones.
    pub fn prune(&self, older_than: Option<Duration>) -> Result<Amount> {
        let (_exclusive, mut removed) = (self.hold_exclusively()?, Amount::default());
        for bucket in CacheBucket::ALL {
            for entry in self.entries(bucket) {
                let times =
                    [entry.with_added_extension(USED), entry.clone()].map(|it| it.symlink_metadata()?.modified());
                let Some(last_used) = times.into_iter().flatten().max() else { continue };
                let age = last_used.elapsed().unwrap_or_default();
                let is_leftover = matches!(bucket, CacheBucket::Work | CacheBucket::Logs | CacheBucket::Locks)
                    || is_unfinished(&entry);
                if is_leftover || older_than.is_some_and(|limit| age >= limit) {
                    removed.add(&entry);
                    remove(&entry)?;
                }
            }
        }
        Ok(removed)
    }

    /// The downloads that do not have the hash that they are named by, and how many were read.
    pub fn corrupt_downloads(&self) -> (Vec<PathBuf>, usize) {
        let named = self.entries(CacheBucket::Store).into_iter().filter_map(|entry| {
            let expected: Sha256 = entry.file_name()?.to_str()?.parse().ok()?;
            Some((Sha256::of_file(&entry).ok() == Some(expected), entry))
        });
        let all: Vec<_> = named.collect();
        (all.iter().filter(|(is_intact, _)| !is_intact).map(|(_, entry)| entry.clone()).collect(), all.len())
    }
}

fn is_unfinished(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".partial") || name.starts_with(super::UNFINISHED)
}

/// A folder is renamed first, so that a partly removed folder is never mistaken for a complete one.
fn remove(entry: &Path) -> Result<()> {
    if !entry.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(fs_err::remove_file(entry)?);
    }
    let doomed = entry.with_added_extension("removed.partial");
    super::remove_folder(&doomed)?;
    fs_err::rename(entry, &doomed)?;
    Ok(super::remove_folder(&doomed)?)
}
