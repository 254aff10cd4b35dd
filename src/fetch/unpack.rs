//! Writes an archive's entries into a folder, and never outside it.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use super::archive::{self, Entry, Kind};
use crate::error::{Error, Result};
use crate::files;

/// `place` gives each entry's path under `root`, or `None` to leave it out.
///
/// Links are made as they are, since only a sandbox follows them, but nothing is written through one that leaves `root`.
pub(crate) fn unpack(file: &Path, root: &Path, place: impl Fn(&str) -> Option<String>) -> Result<()> {
    fs_err::create_dir_all(root)?;
    // Hard links to files that were left out, by those files' names.
    let mut orphans: HashMap<String, Vec<String>> = HashMap::new();
    archive::read(file, &mut |Entry { path, kind }| {
        let Some(path) = place(&path) else { return Ok(()) };
        match kind {
            Kind::Folder => drop(files::make_folder(root, &path)?),
            Kind::Link(target) => files::symlink(&target, &files::make_room(root, &path)?)?,
            Kind::File { content, executable } => {
                files::create_file(&files::make_room(root, &path)?, executable, |to| io::copy(content, to))?;
            }
            Kind::HardLink(first) => match place(&first) {
                Some(first) => link(root, &first, &path)?,
                None => orphans.entry(first).or_default().push(path),
            },
        }
        Ok(())
    })?;
    if orphans.is_empty() {
        return Ok(());
    }
    archive::read(file, &mut |Entry { path, kind }| {
        let Kind::File { content, executable } = kind else { return Ok(()) };
        let Some(names) = orphans.remove(&path) else { return Ok(()) };
        files::create_file(&files::make_room(root, &names[0])?, executable, |to| io::copy(content, to))?;
        names[1..].iter().try_for_each(|name| link(root, &names[0], name))
    })?;
    let lost = orphans.into_keys().min();
    lost.map_or(Ok(()), |name| Err(Error::input(format!("it has a hard link to `{name}`, and no such file"))))
}

fn link(root: &Path, first: &str, path: &str) -> Result<()> {
    let first = files::resolve_inside(root, &root.join(first))?;
    if first != root.join(path) {
        fs_err::hard_link(first, files::make_room(root, path)?)?;
    }
    Ok(())
}

/// Unpacks an upstream download, without the one folder that such archives usually wrap everything in.
/// A file that is not an archive is copied as `name`.
pub(crate) fn unpack_upstream(
    file: &Path,
    name: &str,
    root: &Path,
    place: impl Fn(&str) -> Option<String>,
) -> Result<()> {
    if !archive::is_archive(file)? {
        fs_err::create_dir_all(root)?;
        if let Some(path) = place(name) {
            files::create_file(&files::make_room(root, &path)?, false, |to| {
                io::copy(&mut fs_err::File::open(file)?, to)
            })?;
        }
        return Ok(());
    }
    // A Debian package's one folder is `usr`, which is no wrapper.
    let wrapper = if name.ends_with(".deb") { None } else { wrapping_folder(file)? };
    unpack(file, root, |path| match &wrapper {
        Some(wrapper) => place(path.strip_prefix(wrapper)?.strip_prefix('/')?),
        None => place(path),
    })
}

fn wrapping_folder(file: &Path) -> Result<Option<String>> {
    let mut tops = std::collections::BTreeSet::new();
    archive::read(file, &mut |Entry { path, kind }| {
        let top = match path.split_once('/') {
            Some((top, _)) => Some(top),
            None => matches!(kind, Kind::Folder).then_some(path.as_str()),
        };
        // A Mac adds these beside whatever it archives.
        if top != Some("__MACOSX") && !path.starts_with("._") {
            tops.insert(top.map(str::to_owned));
        }
        Ok(())
    })?;
    Ok(if tops.len() == 1 { tops.pop_first().flatten() } else { None })
}
