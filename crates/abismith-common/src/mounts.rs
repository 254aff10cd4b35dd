//! A virtual file system made of host folders. Its symbolic links cannot lead to any other part of the host.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use crate::symlinks::{self, AtRoot};

#[derive(Debug, Clone)]
pub struct Mounts {
    /// Each mount point with its folder on the host, in the order that they are searched.
    layers: Vec<(PathBuf, PathBuf)>,
    /// Where relative paths start.
    current: PathBuf,
}

impl Mounts {
    pub fn starting_in(current: impl Into<PathBuf>) -> Self {
        Self { layers: Vec::new(), current: current.into() }
    }

    /// Several folders may share a mount point. If two have the same file, the folder that was added first wins.
    pub fn add(&mut self, host: &Path, inside: impl AsRef<Path>) {
        let host = fs_err::canonicalize(host).unwrap_or_else(|_| host.to_owned());
        self.layers.push((self.current.join(inside), host));
        self.layers.sort_by_key(|(inside, _)| std::cmp::Reverse(inside.components().count()));
    }

    /// The host paths that provide `path`, whose parent folders must not be symbolic links.
    fn entries(&self, path: &Path) -> impl Iterator<Item = PathBuf> {
        self.layers.iter().filter_map(move |(inside, host)| {
            let entry: PathBuf = host.components().chain(path.strip_prefix(inside).ok()?.components()).collect();
            entry.symlink_metadata().ok()?;
            // A folder in one layer may be a symbolic link in another, and the host must not follow that link.
            let folder = entry.parent()?;
            (fs_err::canonicalize(folder).ok()? == folder).then_some(entry)
        })
    }

    fn without_links(&self, path: &Path) -> Option<PathBuf> {
        let root = Path::new("/");
        let read_link = |path: &Path| fs_err::read_link(self.entries(&root.join(path)).next()?).ok();
        symlinks::resolve(&self.current.join(path), AtRoot::Stay, read_link).map(|path| root.join(path))
    }

    /// The host path that `path` resolves to.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        self.entries(&self.without_links(path.as_ref())?).next()
    }

    pub fn is_file(&self, path: impl AsRef<Path>) -> bool {
        self.resolve(path).is_some_and(|host| host.is_file())
    }

    /// The start of a file, up to `limit` bytes.
    pub fn text(&self, path: impl AsRef<Path>, limit: u64) -> Option<String> {
        let (file, mut bytes) = (self.resolve(path).filter(|file| file.is_file())?, Vec::new());
        fs_err::File::open(file).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn names(&self, folder: &Path) -> BTreeSet<OsString> {
        let folder = self.without_links(folder);
        let listings = folder.iter().flat_map(|folder| self.entries(folder)).filter(|entry| !entry.is_symlink());
        listings.flat_map(fs_err::read_dir).flatten().flatten().map(|entry| entry.file_name()).collect()
    }

    /// The path as a person would write it: with no `..`, and relative if it is under the current folder.
    pub fn normalize(&self, path: impl AsRef<Path>) -> PathBuf {
        let mut plain = PathBuf::new();
        for part in self.current.join(path).components() {
            match part {
                Component::ParentDir => _ = plain.pop(),
                _ => plain.push(part),
            }
        }
        plain.strip_prefix(&self.current).map_or_else(|_| plain.clone(), Path::to_owned)
    }
}
