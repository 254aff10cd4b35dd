//! A store in a folder, which may be on a network file system.

use std::io::{self, Read};
use std::path::PathBuf;

use abismith_common::{Error, Result};

use super::{Consume, StoreBackend, UpdateObject, read_record};
use crate::fetch::http::ObjectPresence;
use crate::util::files;

pub(super) struct FolderStore(pub(super) PathBuf);

fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

impl StoreBackend for FolderStore {
    fn exists(&self, key: &str) -> Result<ObjectPresence> {
        let is_file = if_there(fs_err::metadata(self.0.join(key)))?.is_some_and(|found| found.is_file());
        Ok(if is_file { ObjectPresence::Found } else { ObjectPresence::Missing })
    }

    fn get(&self, key: &str, consume: Consume<'_>) -> Result<ObjectPresence> {
        let path = self.0.join(key);
        let Some(mut file) = if_there(fs_err::File::open(&path))? else { return Ok(ObjectPresence::Missing) };
        consume(&mut file).map(|()| ObjectPresence::Found).map_err(|error| Error::from(error).context(path.display()))
    }

    fn put(&self, key: &str, content: &mut dyn Read) -> Result<()> {
        files::write_atomically(&self.0.join(key), |to| io::copy(content, to).map(drop))
    }

    fn update(&self, key: &str, change: UpdateObject<'_>) -> Result<bool> {
        fs_err::create_dir_all(&self.0)?;
        let lock = fs_err::OpenOptions::new().create(true).append(true).open(self.0.join(".abismith-lock"))?;
        lock.file().lock().map_err(|error| Error::from(error).context(format!("cannot lock {}", self.0.display())))?;
        let mut old = None;
        self.get(key, &mut |from| read_record(from).map(|bytes| old = Some(bytes)))?.strictly()?;
        let Some(new) = change(old.as_deref())? else { return Ok(false) };
        self.put(key, &mut new.as_slice()).map(|()| true)
    }
}
