//! Updates the files of a prefix, and refuses if that would lose the user's data.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind::CrossesDevices};
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::receipt::{InstallReceipt, OWN_FOLDER};
use crate::build::package::PackedFile;
use crate::distribute::abbreviated_list;
use crate::util::digest::Sha256;
use crate::util::files::{self, Node, Tree};

/// The files of one package.
pub(super) struct PackageFiles {
    pub(super) owner: String,
    pub(super) files: Vec<PackedFile>,
    /// The paths that it lost to a different package in a conflict.
    pub(super) lost: Vec<String>,
    /// The staging folder that has the files, or `None` if they are in the prefix already.
    pub(super) staged: Option<PathBuf>,
}

/// What to do when a file differs between two packages, or would replace one of the user's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnConflict {
    Fail,
    Overwrite,
}

type FilesToInstall<'a> = BTreeMap<&'a str, (&'a PackageFiles, &'a PackedFile)>;

fn folders_of(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

pub(super) fn is_in_place(prefix: &Path, file: &PackedFile) -> bool {
    let place = prefix.join(file.path());
    match file {
        PackedFile::Link { link, .. } => fs_err::read_link(place).is_ok_and(|found| found.as_os_str() == &**link),
        PackedFile::File { sha256, size, executable, .. } => {
            files::size_and_execute_bit(&place) == Some((*size, *executable))
                && Sha256::of_file(&place).is_ok_and(|found| found == *sha256)
        }
    }
}

pub(super) fn are_in_place(prefix: &Path, files: &[PackedFile]) -> bool {
    files.iter().all(|file| is_in_place(prefix, file))
}

/// If two packages conflict and overwriting is allowed, the earlier wins. Returns the new receipt's adopted paths.
pub(super) fn apply(
    prefix: &Path,
    parts: &mut [PackageFiles],
    old: Option<&InstallReceipt>,
    on_conflict: OnConflict,
    warnings: &mut Vec<Error>,
) -> Result<BTreeSet<String>> {
    resolve_conflicts(parts, on_conflict, warnings)?;
    let wanted: FilesToInstall<'_> =
        parts.iter().rev().flat_map(|part| part.files.iter().map(move |file| (file.path(), (part, file)))).collect();
    check_path_conflicts(&wanted)?;

    let before: BTreeMap<&str, &PackedFile> =
        old.into_iter().flat_map(InstallReceipt::files).map(|file| (file.path(), file)).collect();
    let was_adopted = |path: &str| old.is_some_and(|old| old.adopted.contains(path));
    let is_adopted = |(path, (_, file)): &(&&str, &(&PackageFiles, &PackedFile))| {
        was_adopted(path) || !before.contains_key(**path) && is_in_place(prefix, file)
    };
    let adopted = wanted.iter().filter(is_adopted).map(|(path, _)| (*path).to_owned()).collect();
    let is_inside = |path: &str| files::resolve_inside(prefix, prefix.join(path).parent().unwrap_or(prefix)).is_ok();
    let exists = |path: &str| prefix.join(path).symlink_metadata().is_ok();
    let unwanted = before
        .keys()
        .copied()
        .filter(|path| !wanted.contains_key(path) && !was_adopted(path) && exists(path) && is_inside(path));
    let (stale, edited): (BTreeSet<&str>, BTreeSet<&str>) =
        unwanted.partition(|path| is_in_place(prefix, before[path]));

    let (mut moves, mut foreign) = (Vec::new(), Vec::new());
    for (&path, (part, file)) in &wanted {
        let Some(staged) = &part.staged else { continue };
        let obstacle = |what: &str, at: &str| {
            Error::failed(format!("{} is {what}, and in the way of {}'s {path}", prefix.join(at).display(), part.owner))
                .help("move it away, or use another prefix")
        };
        let mut is_freed = false;
        for folder in folders_of(path).take_while(|folder| exists(folder)) {
            is_freed = stale.contains(folder);
            if is_freed {
                break;
            }
            let real = files::resolve_inside(prefix, &prefix.join(folder));
            if !real.is_ok_and(|real| real.is_dir() && !real.starts_with(prefix.join(OWN_FOLDER))) {
                return Err(obstacle("not a usable folder of the prefix", folder));
            }
        }
        match prefix.join(path).symlink_metadata().ok().filter(|_| !is_freed) {
            None => {}
            Some(found) if found.is_dir() => {
                let inside = Tree::scan_all(&prefix.join(path))?.0;
                let is_stale = |name: &String| stale.contains(&*format!("{path}/{name}"));
                if !inside.iter().all(|(name, node)| matches!(node, Node::Folder) || is_stale(name)) {
                    return Err(obstacle("a folder", path));
                }
            }
            // Through a symlink that the user made, this may be the same file as a stale one.
            Some(_) if stale.is_empty() && is_in_place(prefix, file) => continue,
            Some(_)
                if on_conflict == OnConflict::Overwrite
                    || is_in_place(prefix, file)
                    || before.get(path).is_some_and(|old| is_in_place(prefix, old)) => {}
            Some(_) => foreign.push(path),
        }
        moves.push((staged.join(path), file));
    }
    if !foreign.is_empty() {
        return Err(Error::failed(format!(
            "{} has files of its own, or edited ones, that would be lost: {}",
            prefix.display(),
            abbreviated_list(foreign)
        ))
        .help("--overwrite replaces them"));
    }

    for path in stale {
        fs_err::remove_file(prefix.join(path))?;
        // This stops at the first folder that is not empty.
        let _ = folders_of(path).rev().try_for_each(|folder| fs_err::remove_dir(prefix.join(folder)));
    }
    for (from, file) in moves {
        let place = files::prepare_path(prefix, file.path())?;
        if place.is_dir() {
            files::remove_folder(&place)?;
        }
        move_file(&from, file, &place)?;
    }
    if !edited.is_empty() {
        warnings.push(Error::failed(format!(
            "no package has these any more, but they were edited, and so stay: {}",
            abbreviated_list(edited)
        )));
    }
    Ok(adopted)
}

/// Falls back to copying, because a folder of the prefix may be on a separate file system.
fn move_file(from: &Path, file: &PackedFile, to: &Path) -> io::Result<()> {
    match (fs_err::rename(from, to), file) {
        (Err(error), PackedFile::Link { link, .. }) if error.kind() == CrossesDevices => files::symlink(link, to),
        (Err(error), PackedFile::File { .. }) if error.kind() == CrossesDevices => fs_err::copy(from, to).map(drop),
        (moved, _) => moved,
    }
}

/// Identical files are not a conflict. Intel's packages, for example, share some.
fn resolve_conflicts(parts: &mut [PackageFiles], on_conflict: OnConflict, warnings: &mut Vec<Error>) -> Result<()> {
    let mut first = BTreeMap::<String, (String, PackedFile)>::new();
    for PackageFiles { owner, files, lost: all_lost, .. } in parts {
        let mut lost = BTreeMap::<String, Vec<String>>::new();
        files.retain(|file| {
            let (winner, kept) = first.entry(file.path().to_owned()).or_insert_with(|| (owner.clone(), file.clone()));
            if kept != file {
                lost.entry(winner.clone()).or_default().push(file.path().to_owned());
            }
            kept == file
        });
        for (winner, paths) in lost {
            all_lost.extend_from_slice(&paths);
            let conflict = Error::failed(format!("{winner} and {owner} differ on {}", abbreviated_list(paths)));
            if on_conflict == OnConflict::Fail {
                return Err(conflict.help(format!("--overwrite installs the files of {winner}")));
            }
            warnings.push(conflict.help(format!("the files of {winner} are installed")));
        }
    }
    Ok(())
}

/// Rejects a file where a folder is needed, so nothing is ever written through a package's symlink.
fn check_path_conflicts(wanted: &FilesToInstall<'_>) -> Result<()> {
    for (path, (part, _)) in wanted {
        if path.split('/').next().is_some_and(|top| top.eq_ignore_ascii_case(OWN_FOLDER)) {
            return Err(Error::failed(format!(
                "{} has {path}, but {OWN_FOLDER} is kept for the prefix's records",
                part.owner
            )));
        }
        if let Some((folder, (other, _))) = folders_of(path).find_map(|folder| wanted.get_key_value(folder)) {
            return Err(Error::failed(format!(
                "{} has {path}, but {folder} is a file or a link of {}",
                part.owner, other.owner
            )));
        }
    }
    Ok(())
}
