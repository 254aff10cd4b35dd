//! Finds the binaries in a file, a folder or a package.

use std::path::Path;

use crate::binary::{Contents, Store};
use crate::error::{Error, Result, with_causes};
use crate::fetch::archive::{self, Entry, Kind};

/// Gets each binary's label and contents, or why a file that claims to be one cannot be read.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(&str, Result<&Contents<'_>>) -> Result<()>;

/// In a folder or a package, links and files of no known format are passed over.
pub(crate) fn walk(path: &Path, visit: Visit<'_>) -> Result<()> {
    if path.is_dir() {
        return folder(path, visit);
    }
    let (store, label) = (Store::default(), path.display().to_string());
    match store.read(path) {
        Ok(contents) => visit(&label, Ok(&contents)),
        Err(error) if !path.is_file() => visit(&label, Err(error)),
        Err(error) => match archive::is_archive(path).and_then(|is| is.then(|| package(path, visit)).transpose()) {
            Ok(Some(())) => Ok(()),
            Ok(None) => visit(&label, Err(error)),
            Err(damage) => visit(&label, Err(Error::input(format!("cannot read {label}: {damage}")))),
        },
    }
}

fn offer(store: &Store, label: &str, bytes: Result<&[u8]>, visit: Visit<'_>) -> Result<()> {
    match bytes.and_then(|bytes| store.parse(Path::new(label), bytes)) {
        Ok(None) => Ok(()),
        Ok(Some(contents)) => visit(label, Ok(&contents)),
        Err(error) => visit(label, Err(error)),
    }
}

fn folder(path: &Path, visit: Visit<'_>) -> Result<()> {
    let listing = fs_err::read_dir(path).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut entries = match listing {
        Ok(entries) => entries,
        Err(error) => return visit(&path.display().to_string(), Err(Error::input(with_causes(&error)))),
    };
    entries.sort_by_key(fs_err::DirEntry::file_name);
    for entry in entries {
        let (path, kind, store) = (entry.path(), entry.file_type()?, Store::default());
        if kind.is_dir() {
            folder(&path, visit)?;
        } else if kind.is_file() {
            offer(&store, &path.display().to_string(), store.map(&path), visit)?;
        }
    }
    Ok(())
}

fn package(file: &Path, visit: Visit<'_>) -> Result<()> {
    let mut bytes = Vec::new();
    archive::read(file, &mut |Entry { path, kind }| {
        let Kind::File { content, .. } = kind else { return Ok(()) };
        bytes.clear();
        content.read_to_end(&mut bytes)?;
        offer(&Store::default(), &format!("{}/{path}", file.display()), Ok(&bytes), visit)
    })
}
