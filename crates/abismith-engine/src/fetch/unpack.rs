//! Writes an archive's entries into a folder, and never outside it.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;

use abismith_common::{Error, Result};

use super::archive::{self, ArchiveEntry, ArchiveEntryKind, EntryVisitor, ListedSize};
use crate::util::files::{self, FileMode, apple};

/// `place` gives each entry's path under `root`, or `None` to leave it out.
///
/// Symlinks are created unchanged, since only a sandbox follows them. Nothing is written through one that leaves
/// `root`.
pub fn unpack(file: &Path, root: &Path, place: impl Fn(&str) -> Option<String>) -> Result<()> {
    write_entries(|visit| archive::read(file, ListedSize::UNKNOWN, visit), root, place)
}

/// Unpacks every entry of a package, at its own path.
pub fn unpack_whole(file: &Path, listed: ListedSize, root: &Path) -> Result<()> {
    write_entries(|visit| archive::read(file, listed, visit), root, |path| Some(path.to_owned()))
}

fn write_entries(
    read: impl Fn(EntryVisitor<'_>) -> Result<()>,
    root: &Path,
    place: impl Fn(&str) -> Option<String>,
) -> Result<()> {
    fs_err::create_dir_all(root)?;
    // Hard links to files that were left out, by those files' names.
    let mut orphans: HashMap<String, Vec<String>> = HashMap::new();
    read(&mut |ArchiveEntry { path, kind }| {
        let Some(path) = place(&path) else { return Ok(()) };
        match kind {
            ArchiveEntryKind::Folder => drop(files::make_folder(root, &path)?),
            ArchiveEntryKind::Link(target) => files::symlink(&target, &files::prepare_path(root, &path)?)?,
            ArchiveEntryKind::File { content, executable } => {
                files::create_file(&files::prepare_path(root, &path)?, FileMode::from_execute_bit(executable), |to| {
                    files::copy_sparsely(content, to)
                })?;
            }
            ArchiveEntryKind::HardLink(first) => match place(&first) {
                Some(first) => link(root, &first, &path)?,
                None => orphans.entry(first).or_default().push(path),
            },
        }
        Ok(())
    })?;
    if orphans.is_empty() {
        return Ok(());
    }
    read(&mut |ArchiveEntry { path, kind }| {
        let ArchiveEntryKind::File { content, executable } = kind else { return Ok(()) };
        let Some(names) = orphans.remove(&path) else { return Ok(()) };
        files::create_file(&files::prepare_path(root, &names[0])?, FileMode::from_execute_bit(executable), |to| {
            files::copy_sparsely(content, to)
        })?;
        names[1..].iter().try_for_each(|name| link(root, &names[0], name))
    })?;
    let lost = orphans.into_keys().min();
    lost.map_or(Ok(()), |name| Err(Error::input(format!("it has a hard link to `{name}`, and no such file"))))
}

fn link(root: &Path, first: &str, path: &str) -> Result<()> {
    let first = files::resolve_inside(root, &root.join(first))?;
    if first != root.join(path) {
        fs_err::hard_link(first, files::prepare_path(root, path)?)?;
    }
    Ok(())
}

/// Unpacks an upstream download, without the one folder that such archives usually wrap everything in,
/// and without macOS's metadata.
/// A file that is not an archive is copied as `name`.
pub fn unpack_upstream(file: &Path, name: &str, root: &Path, place: impl Fn(&str) -> Option<String>) -> Result<()> {
    if !archive::is_archive(file)? {
        fs_err::create_dir_all(root)?;
        return place(name).map_or(Ok(()), |path| copy_download(file, &path, root));
    }
    // A Debian package's only top-level folder is `usr`, which must be kept.
    let wrapper = if name.ends_with(".deb") { None } else { wrapping_folder(file)? };
    let place = |path: &str| match &wrapper {
        Some(wrapper) => place(path.strip_prefix(wrapper)?.strip_prefix('/')?),
        None => place(path),
    };
    write_entries(|visit| read_upstream(file, visit), root, place)
}

/// Like [`unpack_upstream`], but with every path as the archive has it.
pub fn unpack_with_top_folder(file: &Path, name: &str, root: &Path) -> Result<()> {
    match archive::is_archive(file)? {
        true => write_entries(|visit| read_upstream(file, visit), root, |path| Some(path.to_owned())),
        false => copy_download(file, name, root),
    }
}

pub fn copy_download(file: &Path, path: &str, root: &Path) -> Result<()> {
    let copy = |to: &mut fs_err::File| io::copy(&mut fs_err::File::open(file)?, to);
    files::create_file(&files::prepare_path(root, path)?, FileMode::Plain, copy)?;
    Ok(())
}

fn read_upstream(file: &Path, visit: EntryVisitor<'_>) -> Result<()> {
    archive::read(file, ListedSize::UNKNOWN, &mut |ArchiveEntry { path, kind }| match kind {
        _ if apple::is_finder_metadata(&path) => Ok(()),
        ArchiveEntryKind::File { content, executable } => {
            let mut start = Vec::new();
            if apple::is_metadata(&path, &mut *content, &mut start)? {
                return Ok(());
            }
            visit(ArchiveEntry {
                path,
                kind: ArchiveEntryKind::File { content: &mut start.chain(content), executable },
            })
        }
        kind => visit(ArchiveEntry { path, kind }),
    })
}

fn wrapping_folder(file: &Path) -> Result<Option<String>> {
    let mut tops = std::collections::BTreeSet::new();
    read_upstream(file, &mut |ArchiveEntry { path, kind }| {
        let top = match path.split_once('/') {
            Some((top, _)) => Some(top),
            None => matches!(kind, ArchiveEntryKind::Folder).then_some(path.as_str()),
        };
        tops.insert(top.map(str::to_owned));
        Ok(())
    })?;
    Ok(if tops.len() == 1 { tops.pop_first().flatten() } else { None })
}
