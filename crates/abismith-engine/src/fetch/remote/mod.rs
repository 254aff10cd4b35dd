//! Stores that several machines share: a folder, an S3 bucket, or a web server that serves either.

mod address;
mod aws;
mod cache;
mod folder;
mod s3;
mod web;

use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use abismith_common::{Error, Result};

use super::http::ObjectPresence;
use crate::util::digest::Sha256;
use crate::util::files::{self, FileMode};
use crate::util::progress::Progress;

pub use address::StoreAddress;
pub use cache::{CacheAccess, CacheKeys, SharedCache};

/// The size limit for an object that is read into memory.
const LARGEST_RECORD: u64 = 64 << 20;
const LARGEST_FILE: u64 = 16 << 30;

/// Reads an object's bytes from the start. It may be called again after an interrupted transfer.
type Consume<'a> = &'a mut dyn FnMut(&mut dyn Read) -> io::Result<()>;
/// Maps an object's bytes (`None` if it is missing) to its new bytes (`None` to leave it unchanged).
type UpdateObject<'a> = &'a mut dyn FnMut(Option<&[u8]>) -> Result<Option<Vec<u8>>>;

trait StoreBackend: Send + Sync {
    fn exists(&self, key: &str) -> Result<ObjectPresence>;
    fn get(&self, key: &str, consume: Consume<'_>) -> Result<ObjectPresence>;
    fn put(&self, key: &str, content: &mut dyn Read) -> Result<()>;
    fn update(&self, key: &str, change: UpdateObject<'_>) -> Result<bool>;
}

/// Objects under keys such as `a/b.json`. Each appears whole or not at all. Calls block, and threads may share a store.
pub struct RemoteStore {
    pub address: StoreAddress,
    backend: Box<dyn StoreBackend>,
    on_refusal: OnRefusal,
    /// The first refusal that was taken to mean that an object is missing.
    refusal: OnceLock<Error>,
}

/// What to make of a server that answers a read with 403.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnRefusal {
    Fail,
    /// A public bucket answers so for every object that it lacks.
    TakeAsMissing,
}

impl RemoteStore {
    /// Makes no request.
    pub fn open(address: &StoreAddress, on_refusal: OnRefusal, progress: Arc<dyn Progress>) -> Result<Self> {
        let backend: Box<dyn StoreBackend> = match address {
            StoreAddress::Folder(root) => Box::new(folder::FolderStore(root.clone())),
            StoreAddress::S3 { bucket, prefix } => {
                Box::new(s3::S3Bucket::open(bucket, prefix).map_err(|error| error.context(address))?)
            }
            StoreAddress::Web(root) => Box::new(web::Site::new(root, progress)),
        };
        Ok(Self { address: address.clone(), backend, on_refusal, refusal: OnceLock::new() })
    }

    fn is_found(&self, presence: ObjectPresence) -> Result<bool> {
        match presence {
            ObjectPresence::Forbidden(error) if self.on_refusal == OnRefusal::TakeAsMissing => {
                self.refusal.get_or_init(|| error);
                Ok(false)
            }
            other => other.strictly(),
        }
    }

    /// If there is one, an object that seemed to be missing may only be out of reach.
    pub fn refusal(&self) -> Option<&Error> {
        self.refusal.get()
    }

    pub fn exists(&self, key: &str) -> Result<bool> {
        self.is_found(self.backend.exists(checked_key(key)?)?)
    }

    /// A small object, such as an index.
    pub fn read(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let mut found = None;
        let mut keep = |from: &mut dyn Read| read_record(from).map(|bytes| found = Some(bytes));
        self.is_found(self.backend.get(checked_key(key)?, &mut keep)?)?;
        Ok(found)
    }

    /// Streams an object to the file `to`, which is replaced only by bytes that have this hash.
    pub fn download(&self, key: &str, sha256: Sha256, to: &Path) -> Result<Download> {
        let folder = to.parent().unwrap_or(Path::new("."));
        fs_err::create_dir_all(folder)?;
        let mut arrived = None;
        self.is_found(self.backend.get(checked_key(key)?, &mut |from| {
            let mut partial = tempfile::Builder::new().prefix(".abismith-").tempfile_in(folder)?;
            arrived = Some((Sha256::of_copy(from.take(LARGEST_FILE), &mut partial)?, partial));
            Ok(())
        })?)?;
        match arrived {
            None => Ok(Download::Missing),
            Some((found, _)) if found != sha256 => Ok(Download::Damaged),
            Some((_, partial)) => {
                files::set_mode(partial.path(), FileMode::Plain)?;
                partial.as_file().sync_all()?;
                partial.persist(to).map_err(|error| Error::from(error.error).context(to.display()))?;
                Ok(Download::Done)
            }
        }
    }

    /// Uploads a file, replacing any object with that key. S3 has no conditional multipart upload, so name a file by
    /// its hash, or claim its name first with [`Self::update`].
    pub fn upload(&self, key: &str, from: &Path) -> Result<()> {
        self.backend.put(checked_key(key)?, &mut fs_err::File::open(from)?)
    }

    pub fn write(&self, key: &str, mut bytes: &[u8]) -> Result<()> {
        self.backend.put(checked_key(key)?, &mut bytes)
    }

    /// Changes a small object without losing a concurrent update, and returns whether it wrote. `change` returns `None`
    /// to leave the object as it is, and is called again if a different writer changed it meanwhile.
    pub fn update(&self, key: &str, mut change: impl FnMut(Option<&[u8]>) -> Result<Option<Vec<u8>>>) -> Result<bool> {
        self.backend.update(checked_key(key)?, &mut change)
    }
}

#[must_use]
#[derive(Debug, PartialEq, Eq)]
pub enum Download {
    Done,
    Missing,
    /// The object has a different hash.
    Damaged,
}

/// A key may come from an untrusted index, and must not lead out of the store.
fn checked_key(key: &str) -> Result<&str> {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.starts_with(".abismith-");
    if key.split('/').all(is_plain) && !key.contains(|c: char| c.is_control() || matches!(c, '\\' | ':')) {
        return Ok(key);
    }
    Err(Error::input(format!("`{}` cannot name a file in a store", key.escape_debug())))
}

fn read_record(from: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    from.take(LARGEST_RECORD + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_RECORD {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than the limit of 64 MiB"));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_in(root: &Path) -> RemoteStore {
        RemoteStore {
            address: StoreAddress::Folder(root.to_owned()),
            backend: Box::new(folder::FolderStore(root.to_owned())),
            on_refusal: OnRefusal::Fail,
            refusal: OnceLock::new(),
        }
    }

    #[test]
    fn no_update_is_lost_and_one_creator_wins() {
        let root = tempfile::tempdir().unwrap();
        let store = store_in(&root.path().join("new"));
        let work = |number: u8| {
            store.update("a/index", |old| Ok(Some([old.unwrap_or_default(), &[number]].concat()))).unwrap();
            store.update("a/b/claim", |old| Ok(old.is_none().then(|| vec![number]))).unwrap().then_some(number)
        };
        let winners: Vec<u8> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|number| scope.spawn(move || work(number))).collect();
            threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(store.read("a/b/claim").unwrap(), Some(winners));
        assert_eq!(store.read("a/index").unwrap().unwrap().len(), 8);
    }

    #[test]
    fn a_download_replaces_a_file_only_with_the_right_bytes() {
        let root = tempfile::tempdir().unwrap();
        let (store, to, sha256) = (store_in(root.path()), root.path().join("to"), Sha256::of_bytes(b"right"));
        assert_eq!(store.download("file", sha256, &to).unwrap(), Download::Missing);
        store.write("file", b"right").unwrap();
        assert_eq!(store.download("file", sha256, &to).unwrap(), Download::Done);
        store.write("file", b"wrong").unwrap();
        assert_eq!(store.download("file", sha256, &to).unwrap(), Download::Damaged);
        assert_eq!(fs_err::read(to).unwrap(), b"right");
        for key in ["../file", "/file", "a//b", r"..\file", "C:file", ""] {
            assert!(store.exists(key).is_err(), "{key}");
        }
    }
}
