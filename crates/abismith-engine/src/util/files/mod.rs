//! Folders on disk: snapshots, safe writing, and the cache.

pub mod apple;
mod cache;
mod mode;
mod os;
mod tree;
mod upkeep;

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use abismith_common::{Error, Result};

pub use cache::{Cache, CacheBucket};
pub use mode::FileMode;
pub use os::{open_new_pipe, reset_inherited_state, set_mode, symlink};
pub use tree::{FileContent, HardLinks, Node, Tree, TreeListing};

/// The time of every source file, and `SOURCE_DATE_EPOCH`: the start of 1980, as zip cannot go earlier.
pub const FIXED_TIME: u64 = 315_532_800;

/// The name prefix of a file that is still being written.
const UNFINISHED: &str = ".abismith-";

/// Writes a new file whose mode and time depend on neither the umask nor the clock.
pub fn create_file<T>(
    path: &Path,
    mode: FileMode,
    fill: impl FnOnce(&mut fs_err::File) -> io::Result<T>,
) -> io::Result<T> {
    let mut file = fs_err::OpenOptions::new().write(true).create_new(true).open(path)?;
    let result = fill(&mut file)?;
    file.file().set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(FIXED_TIME))?;
    set_mode(path, mode)?;
    Ok(result)
}

/// Copies to a new file, with a hole for each long run of zeros, so that a sparse file stays small on disk.
pub fn copy_sparsely(mut from: impl Read, to: &mut fs_err::File) -> io::Result<()> {
    const BLOCK: usize = 64 * 1024;
    static ZEROS: [u8; BLOCK] = [0; BLOCK];
    let (mut block, mut hole) = (Vec::with_capacity(BLOCK), 0);
    loop {
        block.clear();
        from.by_ref().take(BLOCK as u64).read_to_end(&mut block)?;
        if block == ZEROS {
            hole += BLOCK as i64;
            continue;
        }
        if hole > 0 {
            let end = to.seek(io::SeekFrom::Current(std::mem::take(&mut hole)))?;
            to.set_len(end)?;
        }
        to.write_all(&block)?;
        if block.len() < BLOCK {
            return Ok(());
        }
    }
}

/// `None` unless `path` is itself a file.
pub fn size_and_execute_bit(path: &Path) -> Option<(u64, bool)> {
    path.symlink_metadata().ok().filter(|found| found.is_file()).map(|found| (found.len(), os::is_executable(&found)))
}

/// Gives folders and links the fixed mode and time that [`create_file`] gives files.
pub fn normalize_folders(root: &Path) -> Result<()> {
    let time = filetime::FileTime::from_unix_time(FIXED_TIME as i64, 0);
    for (path, node) in Tree::scan_all(root)?.0.into_iter().chain([(".".to_owned(), Node::Folder)]) {
        match node {
            Node::File { .. } => continue,
            Node::Folder => set_mode(&root.join(&path), FileMode::Executable)?,
            Node::Link(_) => {}
        }
        filetime::set_symlink_file_times(root.join(&path), time, time)
            .map_err(|error| Error::from(error).context(path))?;
    }
    Ok(())
}

/// Replaces `path` in one step, so that a reader or a crash never meets half a file.
pub fn write_atomically<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || -> io::Result<T> {
        fs_err::create_dir_all(folder)?;
        let mut partial = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder)?;
        // The lock tells `remove_abandoned` that the writer is still running. Not every file system has locks.
        let _ = partial.as_file().lock();
        let filled = fill(&mut partial)?;
        set_mode(partial.path(), FileMode::Plain)?;
        partial.as_file().sync_all()?;
        partial.persist(path).map(|_| filled).map_err(|error| error.error)
    };
    write().map_err(|error| Error::from(error).context(format!("cannot write {}", path.display())))
}

/// Removes the unfinished files that killed processes left in `folder`.
pub fn remove_abandoned(folder: &Path) {
    let entries = fs_err::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(UNFINISHED)) {
        // The writer of a new, empty file may not have locked it yet.
        let is_old = |time: SystemTime| time.elapsed().is_ok_and(|age| age.as_secs() > 60);
        let is_begun =
            entry.metadata().is_ok_and(|it| it.is_file() && (it.len() > 0 || it.modified().is_ok_and(is_old)));
        if is_begun && fs_err::File::open(entry.path()).is_ok_and(|file| file.file().try_lock().is_ok()) {
            let _ = fs_err::remove_file(entry.path());
        }
    }
}

/// Makes the folders that lead to `root/path` and removes any file there, without following a link out of `root`.
pub fn prepare_path(root: &Path, path: &str) -> Result<PathBuf> {
    let mut folder = root.to_owned();
    let (parents, name) = path.rsplit_once('/').unwrap_or(("", path));
    for part in parents.split('/').filter(|part| !part.is_empty()) {
        folder.push(part);
        match folder.symlink_metadata() {
            Ok(found) if found.is_symlink() => folder = resolve_inside(root, &folder)?,
            Ok(_) => {}
            Err(_) => fs_err::create_dir(&folder)?,
        }
    }
    let place = folder.join(name);
    if place.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
        fs_err::remove_file(&place)?;
    }
    Ok(place)
}

/// Makes the folder `root/path` and those that lead to it, as safely as [`prepare_path`].
pub fn make_folder(root: &Path, path: &str) -> Result<PathBuf> {
    prepare_path(root, &format!("{path}/."))
}

/// Where `path` really is, if that is inside `root`.
pub fn resolve_inside(root: &Path, path: &Path) -> Result<PathBuf> {
    let (real_root, real) = (fs_err::canonicalize(root)?, fs_err::canonicalize(path)?);
    match real.strip_prefix(real_root) {
        Ok(inner) => Ok(root.join(inner)),
        Err(_) => {
            let shown = path.strip_prefix(root).unwrap_or(path).display();
            Err(Error::input(format!("`{shown}` is a link that leads outside its folder")))
        }
    }
}

/// Removes a folder if it is there, even when a build has made parts of it read-only.
pub fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs_err::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            make_writable(folder)?;
            fs_err::remove_dir_all(folder)
        }
        other => other,
    }
}

fn make_writable(folder: &Path) -> io::Result<()> {
    set_mode(folder, FileMode::Executable)?;
    for entry in fs_err::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            make_writable(&entry.path())?;
        }
    }
    Ok(())
}

/// Empties a folder, or makes it.
pub fn recreate_folder(folder: &Path) -> io::Result<()> {
    remove_folder(folder)?;
    fs_err::create_dir_all(folder)
}
