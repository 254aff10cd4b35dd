//! A listing of a folder, in a fixed order and without following links.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use abismith_common::string_enum;
use abismith_common::symlinks::{self, AtRoot};
use abismith_common::{Error, Result};

use super::{FileMode, os};
use crate::util::digest::Sha256;

/// Entries by their path, which has `/` between its parts.
#[derive(Default, Clone)]
pub struct Tree(pub BTreeMap<String, Node>);

#[derive(Clone)]
pub enum Node {
    Folder,
    File { content: FileContent, executable: bool },
    Link(String),
}

#[derive(Clone)]
pub enum FileContent {
    Disk(PathBuf),
    Memory(Cow<'static, [u8]>),
}

/// Each file's and link's path, kind and hash.
#[derive(Clone, PartialEq, Eq)]
pub struct TreeListing(pub Vec<(String, EntryKind, Sha256)>);

string_enum! {
    /// These strings are part of every tree's digest.
    pub enum EntryKind {
        File = "file",
        Executable = "executable",
        Link = "link",
    }
}

/// Maps each name of a hard-linked file to that file's first name.
#[derive(Default)]
pub struct HardLinks(pub HashMap<String, String>);

impl TreeListing {
    pub fn digest(&self) -> Sha256 {
        Sha256::of_inputs(&self.0)
    }
}

impl FileContent {
    /// A reader, and how many bytes it has.
    pub fn open(&self) -> io::Result<(Box<dyn Read + '_>, u64)> {
        Ok(match self {
            Self::Disk(path) => (Box::new(fs_err::File::open(path)?), fs_err::metadata(path)?.len()),
            Self::Memory(bytes) => (Box::new(&bytes[..]), bytes.len() as u64),
        })
    }
}

impl Tree {
    /// Lists `root`, leaving out whatever `skip` picks, with all below it.
    pub fn scan(root: &Path, skip: &dyn Fn(&Path) -> bool) -> Result<Self> {
        let mut tree = Self::default();
        let mut pending = vec![(root.to_owned(), String::new())];
        while let Some((folder, prefix)) = pending.pop() {
            for entry in fs_err::read_dir(folder)? {
                let entry = entry?;
                let path = entry.path();
                if skip(&path) {
                    continue;
                }
                let refuse = |why: &str| Error::failed(format!("{} {why}", path.display()));
                let name = entry.file_name().into_string().map_err(|_| refuse("has a name that is not UTF-8"))?;
                let metadata = entry.metadata()?;
                let node = if metadata.is_dir() {
                    pending.push((path, format!("{prefix}{name}/")));
                    Node::Folder
                } else if metadata.is_symlink() {
                    let target = fs_err::read_link(&path)?.into_os_string().into_string();
                    Node::Link(target.map_err(|_| refuse("links to a name that is not UTF-8"))?)
                } else if metadata.is_file() {
                    Node::File { content: FileContent::Disk(path), executable: os::is_executable(&metadata) }
                } else {
                    return Err(refuse("is not a file, a folder or a link"));
                };
                tree.0.insert(format!("{prefix}{name}"), node);
            }
        }
        Ok(tree)
    }

    pub fn scan_all(root: &Path) -> Result<Self> {
        Self::scan(root, &|_| false)
    }

    pub fn add_file(&mut self, path: impl Into<String>, bytes: impl Into<Cow<'static, [u8]>>, mode: FileMode) {
        let executable = mode == FileMode::Executable;
        self.0.insert(path.into(), Node::File { content: FileContent::Memory(bytes.into()), executable });
    }

    /// Covers names, contents, links and execute bits. Folders are left out, as Git does not keep empty ones.
    pub fn digest(&self) -> Result<Sha256> {
        Ok(self.listing()?.digest())
    }

    pub fn listing(&self) -> Result<TreeListing> {
        let mut listing = Vec::new();
        for (path, node) in &self.0 {
            match node {
                Node::Folder => {}
                Node::Link(target) => {
                    listing.push((path.clone(), EntryKind::Link, Sha256::of_bytes(target.as_bytes())))
                }
                Node::File { content, executable } => {
                    let kind = if *executable { EntryKind::Executable } else { EntryKind::File };
                    let sha256 = match content {
                        FileContent::Disk(file) => Sha256::of_file(file)?,
                        FileContent::Memory(bytes) => Sha256::of_bytes(bytes),
                    };
                    listing.push((path.clone(), kind, sha256));
                }
            }
        }
        Ok(TreeListing(listing))
    }

    pub fn hard_links(&self) -> Result<HardLinks> {
        let (mut first_names, mut links) = (HashMap::new(), HashMap::new());
        for (path, node) in &self.0 {
            let Node::File { content: FileContent::Disk(file), .. } = node else { continue };
            let Some(inode) = os::inode(&fs_err::metadata(file)?) else { continue };
            let first: &String = first_names.entry(inode).or_insert(path);
            if first != path {
                links.extend([first, path].map(|name| (name.clone(), first.clone())));
            }
        }
        Ok(HardLinks(links))
    }

    /// Whether `path` is an entry that is not a symlink, or a symlink that resolves to one without leaving the tree.
    pub fn resolves(&self, path: &str) -> bool {
        self.destination(path).is_some()
    }

    /// The entry at `path`, and all below it.
    pub fn at_or_under(&self, path: &str) -> impl Iterator<Item = (&String, &Node)> {
        let inside = format!("{path}/");
        let below = self.0.range(inside.clone()..).take_while(move |(other, _)| other.starts_with(&inside));
        self.0.get_key_value(path).into_iter().chain(below)
    }

    /// Where `path` leads, through any links.
    pub fn destination(&self, path: &str) -> Option<String> {
        let read_link = |path: &Path| match self.0.get(path.to_str()?)? {
            Node::Link(target) => Some(target.into()),
            _ => None,
        };
        let resolved = symlinks::resolve(Path::new(path.trim_start_matches('/')), AtRoot::Fail, read_link)?;
        let reached = resolved.into_os_string().into_string().ok()?;
        let exists = self.at_or_under(&reached).next().is_some();
        exists.then_some(reached)
    }

    /// Copies the entries into `root`, over any files of the same names.
    pub fn write_to(&self, root: &Path) -> Result<()> {
        fs_err::create_dir_all(root)?;
        for (path, node) in &self.0 {
            match node {
                Node::Folder => {}
                Node::Link(target) => os::symlink(target, &super::prepare_path(root, path)?)?,
                Node::File { content, executable } => {
                    let mut from = content.open()?.0;
                    super::create_file(
                        &super::prepare_path(root, path)?,
                        FileMode::from_execute_bit(*executable),
                        |to| io::copy(&mut from, to),
                    )?;
                }
            }
        }
        Ok(())
    }

    /// The same entries, with each file replaced by a link to where a sandbox will have it.
    pub fn linked_from(mut self, mount_point: &str) -> Self {
        for (path, node) in &mut self.0 {
            if matches!(node, Node::File { .. }) {
                *node = Node::Link(format!("{mount_point}/{path}"));
            }
        }
        self
    }
}
