//! A store in a folder, which may be on a network's file system.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::{Backend, Change, Consume, record};
use crate::error::{Error, Result};
use crate::files;

pub(super) struct Folder(pub(super) PathBuf);

fn if_there<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn gather(folder: &Path, prefix: &str, keys: &mut Vec<String>) -> io::Result<()> {
    for entry in if_there(fs_err::read_dir(folder))?.into_iter().flatten() {
        let entry = entry?;
        match entry.file_name().to_str().filter(|name| !name.starts_with(".abismith-")) {
            Some(name) if entry.file_type()?.is_dir() => gather(&entry.path(), &format!("{prefix}{name}/"), keys)?,
            Some(name) => keys.push(format!("{prefix}{name}")),
            None => {}
        }
    }
    Ok(())
}

impl Backend for Folder {
    fn exists(&self, key: &str) -> Result<bool> {
        Ok(if_there(fs_err::metadata(self.0.join(key)))?.is_some_and(|found| found.is_file()))
    }

    fn get(&self, key: &str, consume: Consume<'_>) -> Result<bool> {
        let path = self.0.join(key);
        let Some(mut file) = if_there(fs_err::File::open(&path))? else { return Ok(false) };
        consume(&mut file).map(|()| true).map_err(|error| Error::from(error).context(path.display()))
    }

    fn put(&self, key: &str, content: &mut dyn Read) -> Result<()> {
        files::write_atomically(&self.0.join(key), |to| io::copy(content, to).map(drop))
    }

    fn update(&self, key: &str, change: Change<'_>) -> Result<bool> {
        fs_err::create_dir_all(&self.0)?;
        let lock = fs_err::OpenOptions::new().create(true).append(true).open(self.0.join(".abismith-lock"))?;
        lock.file().lock().map_err(|error| Error::from(error).context(format!("cannot lock {}", self.0.display())))?;
        let mut old = None;
        self.get(key, &mut |from| record(from).map(|bytes| old = Some(bytes)))?;
        let Some(new) = change(old.as_deref())? else { return Ok(false) };
        self.put(key, &mut new.as_slice()).map(|()| true)
    }

    fn list(&self, folder: &str) -> Result<Option<Vec<String>>> {
        let mut keys = Vec::new();
        gather(&self.0.join(folder), "", &mut keys)?;
        Ok(Some(keys))
    }
}
