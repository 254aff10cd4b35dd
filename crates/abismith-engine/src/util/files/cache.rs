//! The cache: versioned buckets whose entries appear whole or not at all.

use std::fs::TryLockError;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abismith_common::{Error, Result};

use crate::util::progress::Progress;

/// Commands hold a shared lock on this file, and pruning holds an exclusive one.
const IN_USE: &str = "in-use";
/// The extension of the marker file whose mtime says when a tree was last used.
pub(super) const USED: &str = "used";

#[derive(Clone, Copy)]
pub enum CacheBucket {
    /// Downloads, named by SHA-256.
    Store,
    /// For each download, the upstream addresses that it came from.
    Origins,
    /// Unpacked artifacts and prepared toolchains.
    Trees,
    Builds,
    /// What the audit found in each build.
    Audits,
    /// A marker file for each set of tests that passed.
    Tests,
    /// Folders of builds under way, and of those that failed.
    Work,
    Logs,
    Locks,
}

impl CacheBucket {
    pub const ALL: [Self; 9] = [
        Self::Store,
        Self::Origins,
        Self::Trees,
        Self::Builds,
        Self::Audits,
        Self::Tests,
        Self::Work,
        Self::Logs,
        Self::Locks,
    ];

    /// A change to a bucket's layout needs a new number, and a migration from the old one.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Store => "store-v1",
            Self::Origins => "origins-v1",
            Self::Trees => "trees-v1",
            Self::Builds => "builds-v1",
            Self::Audits => "audits-v1",
            Self::Tests => "tests-v1",
            Self::Work => "work-v1",
            Self::Logs => "logs-v1",
            Self::Locks => "locks-v1",
        }
    }
}

#[derive(Clone)]
pub struct Cache {
    root: PathBuf,
    progress: Arc<dyn Progress>,
}

/// Locks an entry against other threads and processes until it is dropped, or its process dies.
pub struct CacheLock {
    _held: fs_err::File,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LockKind {
    Shared,
    Exclusive,
}

impl Cache {
    pub fn new(root: &Path, progress: Arc<dyn Progress>) -> Result<Self> {
        Ok(Self { root: std::path::absolute(root)?, progress })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, bucket: CacheBucket, name: &str) -> PathBuf {
        self.root.join(bucket.folder()).join(name)
    }

    /// As [`Self::path`], and makes sure that the bucket exists.
    pub fn writable_path(&self, bucket: CacheBucket, name: &str) -> Result<PathBuf> {
        fs_err::create_dir_all(self.root.join(bucket.folder()))
            .map_err(|error| Error { help: vec!["ABISMITH_CACHE moves the cache".to_owned()], ..error.into() })?;
        Ok(self.path(bucket, name))
    }

    pub fn lock(&self, name: &str) -> Result<CacheLock> {
        self.lock_awaiting(name, &format!("another build to finish {name}"))
    }

    /// As [`Self::lock`], but the progress message shows `awaited`, for a `name` that would mean nothing to the user.
    pub fn lock_awaiting(&self, name: &str, awaited: &str) -> Result<CacheLock> {
        self.take(&self.writable_path(CacheBucket::Locks, name)?, LockKind::Exclusive, awaited)
    }

    /// Returns `None` if the lock is already held, or cannot be taken.
    pub fn try_lock(&self, name: &str) -> Option<CacheLock> {
        let path = self.writable_path(CacheBucket::Locks, name).ok()?;
        let held = fs_err::OpenOptions::new().create(true).append(true).open(path).ok()?;
        held.file().try_lock().ok().map(|()| CacheLock { _held: held })
    }

    /// Blocks pruning while the lock is held. A read-only cache may give no lock, but cannot be pruned either.
    pub fn lock_against_pruning(&self) -> Option<CacheLock> {
        fs_err::create_dir_all(&self.root).ok()?;
        self.take(&self.root.join(IN_USE), LockKind::Shared, "the cache to be pruned").ok()
    }

    pub(super) fn hold_exclusively(&self) -> Result<CacheLock> {
        fs_err::create_dir_all(&self.root)?;
        self.take(&self.root.join(IN_USE), LockKind::Exclusive, "other commands to finish with the cache")
    }

    fn take(&self, path: &Path, kind: LockKind, awaited: &str) -> Result<CacheLock> {
        // A file that is open for reading can be locked too, so a read-only cache stays usable.
        let created = fs_err::OpenOptions::new().create(true).append(true).open(path);
        let held = created.or_else(|error| fs_err::File::open(path).map_err(|_| error))?;
        let (file, is_shared) = (held.file(), kind == LockKind::Shared);
        let locked = match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Err(TryLockError::WouldBlock) => {
                self.progress.step("Waiting", &format!("for {awaited}"));
                if is_shared { file.lock_shared() } else { file.lock() }
            }
            other => other.map_err(Into::into),
        };
        locked.map_err(|error| Error::from(error).context(format!("cannot lock {}", path.display())))?;
        Ok(CacheLock { _held: held })
    }

    /// Sets the entry's mtime, which pruning treats as its last use. Errors are ignored, as the cache may be read-only.
    pub fn mark_used(entry: &Path) {
        let _ = filetime::set_file_mtime(entry, filetime::FileTime::now());
    }

    /// Marks the tree `name` as used, and returns whether it is there.
    pub fn mark_tree_used(&self, name: &str) -> bool {
        let folder = self.path(CacheBucket::Trees, name);
        let is_there = folder.is_dir();
        if is_there {
            // A sandbox can see the folder's own mtime, so a marker file beside it records the use.
            let _ = fs_err::write(folder.with_added_extension(USED), "");
        }
        is_there
    }

    /// The tree called `name`. If it is missing, `fill` creates it under a temporary name.
    pub fn tree(&self, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self.path(CacheBucket::Trees, name);
        if self.mark_tree_used(name) {
            return Ok(folder);
        }
        let _lock = self.lock(name)?;
        if !folder.is_dir() {
            let partial = self.writable_path(CacheBucket::Trees, &format!("{name}.partial"))?;
            super::recreate_folder(&partial)?;
            if let Err(error) = fill(&partial) {
                super::remove_folder(&partial)?;
                return Err(error);
            }
            fs_err::rename(&partial, &folder)?;
        }
        Ok(folder)
    }
}
