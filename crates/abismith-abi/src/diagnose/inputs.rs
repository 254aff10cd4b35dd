//! Opens each file once, and expands linker scripts.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use abismith_common::symlinks::{self, AtRoot};
use abismith_common::{Error, Result};

use super::Libraries;
use super::layouts::DebugInfos;
use super::unit::Unit;
use crate::binary::{
    Binary, BinaryFormat, BinaryKind, Binding, Contents, Cpu, FileStore, LinkerScript, Symbol, SymbolState, Target,
};
use crate::types::DebugSearch;

const MAX_SCRIPT_DEPTH: usize = 32;
const MAX_SCRIPT_FILES: usize = 20_000;

/// The linker scripts that are being expanded, and how many files they have led to.
#[derive(Default)]
struct Scripts {
    chain: Vec<PathBuf>,
    files: usize,
}

/// The binaries in one file: a single binary, an archive's members, or those of every slice of a universal file.
pub(super) struct InputFile<'a> {
    slices: Vec<Vec<Rc<Unit<'a>>>>,
}

impl<'a> InputFile<'a> {
    pub(super) fn units(&self) -> impl Iterator<Item = &Rc<Unit<'a>>> {
        self.slices.iter().flatten()
    }

    /// The slice for `target`. If there is none, the first slice, which is later reported as incompatible.
    pub(super) fn slice_for(&self, target: &Target) -> &[Rc<Unit<'a>>] {
        let fits = |slice: &&Vec<Rc<Unit<'a>>>| slice.iter().any(|unit| unit.binary.target.mixes_with(target));
        self.slices.iter().find(fits).or(self.slices.first()).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_linked(&self) -> bool {
        self.units().next().is_some_and(|unit| unit.binary.is_linked() && unit.member.is_none())
    }
}

pub(super) struct InputFiles<'a> {
    pub(super) store: &'a FileStore,
    pub(super) libraries: &'a Libraries,
    opened: RefCell<HashMap<PathBuf, Vec<Rc<InputFile<'a>>>>>,
    /// The file names in each folder that has been searched, keyed by their lower-case form.
    listings: RefCell<HashMap<PathBuf, HashMap<OsString, OsString>>>,
    debug_infos: OnceCell<DebugInfos<'a>>,
}

impl<'a> InputFiles<'a> {
    pub(super) fn new(store: &'a FileStore, libraries: &'a Libraries) -> Self {
        Self {
            store,
            libraries,
            opened: RefCell::default(),
            listings: RefCell::default(),
            debug_infos: OnceCell::new(),
        }
    }

    pub(super) fn debug_infos(&self) -> &DebugInfos<'a> {
        self.debug_infos.get_or_init(|| {
            let libraries = self.libraries;
            // With mounts, the current folder is the root of a package.
            let root =
                libraries.sysroot.clone().unwrap_or_else(|| if libraries.mounts.is_some() { "." } else { "/" }.into());
            let roots = [&libraries.debug_folders[..], &[root.join("usr/lib/debug"), root.join("lib/debug")]].concat();
            DebugInfos::new(DebugSearch::new(self.store, &roots, |path| libraries.follow_links(path)))
        })
    }

    pub(super) fn open_all(&self, paths: &[PathBuf]) -> Result<Vec<Rc<InputFile<'a>>>> {
        Ok(paths.iter().map(|path| self.open(path)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// One input, or those that a linker script stands for.
    pub(super) fn open(&self, path: &Path) -> Result<Vec<Rc<InputFile<'a>>>> {
        self.open_within(path, &mut Scripts::default())
    }

    fn open_within(&self, path: &Path, scripts: &mut Scripts) -> Result<Vec<Rc<InputFile<'a>>>> {
        if let Some(inputs) = self.opened.borrow().get(path) {
            scripts.files += inputs.len();
            return Ok(inputs.clone());
        }
        let real = self.follow_links(path).ok_or_else(|| {
            Error::input(format!("cannot read {}: it is missing, or its symbolic links form a loop", path.display()))
        })?;
        let inputs = match self.store.read_as(&real, if self.libraries.mounts.is_some() { path } else { &real })? {
            Contents::Script(script) => {
                let identity = fs_err::canonicalize(&real).map_err(Error::input)?;
                if scripts.chain.contains(&identity) {
                    return Err(bad_script(path, "includes itself"));
                }
                if scripts.chain.len() == MAX_SCRIPT_DEPTH {
                    return Err(bad_script(path, &format!("is nested deeper than the limit of {MAX_SCRIPT_DEPTH}")));
                }
                scripts.chain.push(identity);
                let inputs = self.expand(path, &script, scripts)?;
                scripts.chain.pop();
                inputs
            }
            Contents::Universal(slices) => {
                vec![Rc::new(InputFile { slices: slices.into_iter().map(|slice| units(path, slice)).collect() })]
            }
            single => vec![Rc::new(InputFile { slices: vec![units(path, single)] })],
        };
        self.opened.borrow_mut().insert(path.to_owned(), inputs.clone());
        Ok(inputs)
    }

    fn expand(&self, path: &Path, script: &LinkerScript<'a>, scripts: &mut Scripts) -> Result<Vec<Rc<InputFile<'a>>>> {
        let script_folder = path.parent().unwrap_or(Path::new(""));
        let mut folders = vec![script_folder.to_owned(), PathBuf::new()];
        folders.extend(self.libraries.folders.iter().cloned());
        folders.extend(script.search_folders.iter().map(|folder| self.in_sysroot(folder.trim_start_matches('='))));
        let mut inputs = Vec::new();
        for &name in &script.inputs {
            scripts.files += 1;
            if scripts.files > MAX_SCRIPT_FILES {
                return Err(bad_script(path, &format!("leads to more than the limit of {MAX_SCRIPT_FILES} files")));
            }
            let candidates = match name.strip_prefix("-l") {
                Some(library) => library_files(&folders, library),
                None if name.starts_with(['/', '=']) => {
                    vec![self.in_sysroot(name.trim_start_matches('=')), name.into()]
                }
                None => folders.iter().map(|folder| folder.join(name)).collect(),
            };
            match candidates.iter().find(|candidate| self.is_file(candidate)) {
                Some(found) => inputs.extend(self.open_within(found, scripts)?),
                None if name.strip_prefix("-l").is_some_and(super::runtime::is_default_library) => {}
                None => {
                    let error = bad_script(path, &format!("names {name}, which is not found"));
                    return Err(error.help("give its folder with -L, or its system with --sysroot"));
                }
            }
        }
        if !script.symbols.is_empty() {
            let format = inputs.iter().flat_map(|input| input.units()).next().map(|unit| unit.binary.format);
            let mut binary =
                Binary::new(format.unwrap_or(BinaryFormat::Elf), BinaryKind::Object, Target::new(Cpu::Any, 64));
            let assigned = |name| Symbol { binding: Binding::Weak, ..Symbol::new(name, SymbolState::Defined) };
            binary.symbols = script.symbols.iter().copied().map(assigned).collect();
            inputs.push(Rc::new(InputFile { slices: vec![vec![Unit::new(path.to_owned(), None, binary)]] }));
        }
        Ok(inputs)
    }

    /// Maps an absolute path that is recorded in a file into the sysroot, if there is one.
    pub(super) fn in_sysroot(&self, path: &str) -> PathBuf {
        match &self.libraries.sysroot {
            Some(sysroot) if path.starts_with('/') => sysroot.join(path.trim_start_matches('/')),
            _ => path.into(),
        }
    }

    /// The path as findings should show it.
    pub(super) fn normalize(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        match &self.libraries.mounts {
            Some(mounts) => mounts.normalize(path),
            // A driver's own folders are full of `..`.
            None if path.is_absolute() && path.components().any(|part| part.as_os_str() == "..") => {
                let real = path.parent().and_then(|folder| fs_err::canonicalize(folder).ok());
                real.zip(path.file_name()).map_or(path.to_owned(), |(folder, name)| folder.join(name))
            }
            None => path.to_owned(),
        }
    }

    pub(super) fn is_file(&self, path: &Path) -> bool {
        self.follow_links(path).is_some_and(|path| path.is_file())
    }

    /// The file in `folder` that matches `name` when case is ignored, as on Windows.
    pub(super) fn find_ignoring_case(&self, folder: &Path, name: &str) -> PathBuf {
        let list = || {
            let names = match &self.libraries.mounts {
                Some(mounts) => mounts.names(folder),
                None => fs_err::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name()).collect(),
            };
            // If two names differ only in case, the one that sorts first wins.
            names.into_iter().rev().map(|name| (name.to_ascii_lowercase(), name)).collect()
        };
        let (mut listings, name) = (self.listings.borrow_mut(), OsStr::new(name));
        let listing = listings.entry(folder.to_owned()).or_insert_with(list);
        folder.join(listing.get(&name.to_ascii_lowercase()).map_or(name, OsString::as_os_str))
    }

    pub(super) fn follow_links(&self, path: &Path) -> Option<PathBuf> {
        self.libraries.follow_links(path)
    }
}

impl Libraries {
    /// Inside a sysroot, an absolute symbolic link starts from the sysroot and not from the host's root.
    fn follow_links(&self, path: &Path) -> Option<PathBuf> {
        if let Some(mounts) = &self.mounts {
            return mounts.resolve(path);
        }
        let Some(root) = self.sysroot.as_ref().filter(|root| root.parent().is_some()) else {
            return Some(path.to_owned());
        };
        let Ok(inside) = path.strip_prefix(root) else { return Some(path.to_owned()) };
        let resolved = symlinks::resolve(inside, AtRoot::Stay, |path| fs_err::read_link(root.join(path)).ok());
        resolved.map(|path| root.join(path))
    }
}

fn bad_script(path: &Path, problem: &str) -> Error {
    Error::input(format!("cannot read {}: this linker script {problem}", path.display()))
}

/// The files that `-lNAME`, or a default library of that name, may mean.
pub(super) fn library_files(folders: &[PathBuf], name: &str) -> Vec<PathBuf> {
    let mut names = ["so", "tbd", "dylib", "dll.a", "a"].map(|extension| format!("lib{name}.{extension}")).to_vec();
    names.extend([format!("{name}.lib"), format!("{}.lib", name.to_lowercase())]);
    names.extend(name.contains('.').then(|| name.trim_start_matches(':').to_owned()));
    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).collect()
}

fn units<'a>(path: &Path, contents: Contents<'a>) -> Vec<Rc<Unit<'a>>> {
    match contents {
        Contents::Binary(binary) => vec![Unit::new(path.to_owned(), None, *binary)],
        Contents::Archive(members) => (members.into_iter())
            .filter(|member| member.binary.kind != BinaryKind::ImportTable)
            .map(|member| Unit::new(path.to_owned(), Some(member.name), member.binary))
            .collect(),
        Contents::Universal(_) | Contents::Script(_) => Vec::new(),
    }
}
