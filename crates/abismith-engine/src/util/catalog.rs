//! Finds recipes, artifacts and platforms: the user's own first, then those built into the program.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use abismith_common::{Error, Result, with_causes};

use crate::util::document::{Document, LARGEST_DOCUMENT};
use crate::util::files::{FileMode, Tree, resolve_inside};

const DATA_FOLDERS: [&str; 3] = ["artifacts", "platforms", "recipes"];

/// Every built-in file, by a path that starts with `/`.
static BUILT_IN: OnceLock<BTreeMap<String, &'static [u8]>> = OnceLock::new();

/// Registers the embedded files. A different crate embeds them, so that editing one does not recompile this crate.
pub fn set_built_in(files: impl IntoIterator<Item = (String, &'static [u8])>) {
    BUILT_IN.get_or_init(|| files.into_iter().collect());
}

fn built_in_files() -> &'static BTreeMap<String, &'static [u8]> {
    BUILT_IN.get().expect("the program registers its built-in files when it starts")
}

/// A file or folder, on disk or built in.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Location {
    Disk(PathBuf),
    Bundled(String),
}

impl Location {
    pub fn join(&self, path: &str) -> Self {
        match self {
            _ if path == "." => self.clone(),
            Self::Disk(folder) => Self::Disk(folder.join(path)),
            Self::Bundled(folder) => Self::Bundled(format!("{folder}/{path}")),
        }
    }

    pub fn parent(&self) -> Self {
        match self {
            Self::Disk(path) => Self::Disk(path.parent().unwrap_or(path).to_owned()),
            Self::Bundled(path) => Self::Bundled(path.rsplit_once('/').unwrap_or_default().0.to_owned()),
        }
    }

    pub fn moved(&self, place: impl Fn(&Path) -> PathBuf) -> Self {
        if let Self::Disk(path) = self { Self::Disk(place(path)) } else { self.clone() }
    }

    pub fn is_file(&self) -> bool {
        match self {
            Self::Disk(path) => path.is_file(),
            Self::Bundled(path) => built_in_files().contains_key(path),
        }
    }

    pub fn is_folder(&self) -> bool {
        match self {
            Self::Disk(path) => path.is_dir(),
            Self::Bundled(path) => bundled_under(path).next().is_some(),
        }
    }

    /// The names in a folder. One that cannot be listed has none.
    pub fn names(&self) -> BTreeSet<String> {
        match self {
            Self::Disk(path) => {
                let entries = fs_err::read_dir(path).into_iter().flatten().flatten();
                entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
            }
            Self::Bundled(path) => {
                bundled_under(path).filter_map(|(path, _)| path.split('/').next()).map(Into::into).collect()
            }
        }
    }

    /// Reads at most `limit + 1` bytes from disk, so that the caller can tell when a file is too large.
    pub fn read(&self, limit: u64) -> Result<Vec<u8>> {
        match self {
            Self::Disk(path) => {
                let mut bytes = Vec::new();
                let read = fs_err::File::open(path)
                    .and_then(|file| file.take(limit.saturating_add(1)).read_to_end(&mut bytes));
                read.map(|_| bytes).map_err(|error| Error::input(with_causes(&error)))
            }
            Self::Bundled(path) => built_in_files()
                .get(path)
                .map(|bytes| bytes.to_vec())
                .ok_or_else(|| Error::input(format!("{self} does not exist"))),
        }
    }

    /// As [`Self::join`], but refuses a link that leads out of this folder.
    pub fn join_inside(&self, path: &str) -> Result<Self> {
        match self {
            Self::Disk(folder) => {
                let path = folder.join(path);
                if path.exists() { resolve_inside(folder, &path) } else { Ok(path) }.map(Self::Disk)
            }
            Self::Bundled(_) => Ok(self.join(path)),
        }
    }

    pub fn document(&self) -> Result<Document> {
        Document::new(&self.to_string(), &self.read(LARGEST_DOCUMENT)?)
    }

    /// Like [`Self::document`], but an error shows none of the text.
    pub fn secret_document(&self) -> Result<Document> {
        self.document().map_err(|mut error| if error.excerpt.take().is_some() { error.context(self) } else { error })
    }

    /// All that is in a folder. Built-in files have no execute bit.
    pub fn tree(&self, skip: &dyn Fn(&Path) -> bool) -> Result<Tree> {
        match self {
            Self::Disk(path) => Tree::scan(path, skip),
            Self::Bundled(path) => {
                let mut tree = Tree::default();
                bundled_under(path).for_each(|(path, bytes)| tree.add_file(path, bytes, FileMode::Plain));
                Ok(tree)
            }
        }
    }
}

fn bundled_under(folder: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    let inside = format!("{folder}/");
    built_in_files().range(inside.clone()..).map_while(move |(path, bytes)| Some((path.strip_prefix(&inside)?, *bytes)))
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Disk(path) => {
                let here = std::env::current_dir().unwrap_or_default();
                path.strip_prefix(here)
                    .ok()
                    .filter(|path| !path.as_os_str().is_empty())
                    .unwrap_or(path)
                    .display()
                    .fmt(formatter)
            }
            Self::Bundled(path) => write!(formatter, "(built in){path}"),
        }
    }
}

/// The folders that may hold `recipes/`, `artifacts/` and `platforms/`, in the order that they are searched.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Catalog {
    roots: Vec<Location>,
}

impl Catalog {
    pub fn built_in() -> Self {
        Self { roots: vec![Location::Bundled(String::new())] }
    }

    /// Puts the repository around `folder` in front.
    pub fn preferring(mut self, folder: &Path) -> Self {
        if let Some(root) = repository_around(folder).map(|root| Location::Disk(root.to_owned())) {
            self.roots.retain(|other| *other != root);
            self.roots.insert(0, root);
        }
        self
    }

    /// Puts the repository that holds a file in front.
    pub fn around(&self, file: &Location) -> Self {
        match file.parent() {
            Location::Disk(folder) => self.clone().preferring(&folder),
            Location::Bundled(_) => self.clone(),
        }
    }

    /// The first file at `path`.
    pub fn find(&self, path: &str) -> Option<Location> {
        self.folders(path).find(Location::is_file)
    }

    pub fn folders(&self, path: &str) -> impl Iterator<Item = Location> {
        self.roots.iter().map(move |root| root.join(path))
    }

    /// The names, without `.toml`, of the TOML files in every `folder`.
    pub fn toml_names(&self, folder: &str) -> BTreeSet<String> {
        let names = self.folders(folder).flat_map(|folder| folder.names());
        names.filter_map(|name| name.strip_suffix(".toml").map(Into::into)).collect()
    }
}

pub fn is_data_folder(path: &Path) -> bool {
    DATA_FOLDERS.iter().any(|name| path.ends_with(name))
}

/// The nearest folder with one of the data folders. The search stops at the top of a Git checkout. Outside one it goes
/// up only from within a data folder, so that a stray `~/artifacts` is not taken for the user's repository.
fn repository_around(folder: &Path) -> Option<&Path> {
    let names = || DATA_FOLDERS.iter();
    let checkout = folder.ancestors().find(|ancestor| ancestor.join(".git").exists());
    folder.ancestors().find(|&root| {
        let in_reach = root == folder
            || checkout.is_some_and(|top| root.starts_with(top))
            || names().any(|name| folder.starts_with(root.join(name)));
        in_reach && names().any(|name| root.join(name).is_dir())
    })
}
