//! Where each system's loader looks for a library.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use abismith_common::Error;

use super::ld_so_conf;
use crate::binary::{BinaryFormat, BinaryKind, NeededLibrary, WindowsToolchain};
use crate::diagnose::Libraries;
use crate::diagnose::causes::{incompatible, missing_library};
use crate::diagnose::inputs::{InputFile, InputFiles};
use crate::diagnose::runtime::{self, Libc};
use crate::diagnose::unit::Unit;

pub(super) struct LibrarySearch<'a, 'i> {
    inputs: &'i InputFiles<'a>,
    pub(super) root: Rc<Unit<'a>>,
    /// The programs and shared libraries that were named.
    pub(super) given: Vec<Rc<Unit<'a>>>,
    /// For the load of a library, the programs among those that can load it.
    pub(super) hosts: Vec<Rc<Unit<'a>>>,
    pub(super) libc: Option<Libc>,
    purpose: SearchPurpose<'i>,
    system_folders: OnceCell<Vec<PathBuf>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::diagnose) enum SearchPurpose<'f> {
    /// A linker is usually given each library's folder too, so this also searches the folder of the dependent library.
    Link,
    /// The command gives these folders, and names every library of the link.
    LinkCommand(&'f [PathBuf]),
    Load,
}

pub(super) enum SearchResult<'a> {
    Library(Rc<Unit<'a>>),
    /// The library is part of the platform. It is assumed to be present, and is not read.
    Assumed,
    /// The only file with that name is for a different format or target.
    Incompatible(Rc<Unit<'a>>),
    Unreadable(Error),
    /// Holds the folders that were searched.
    NotFound(Vec<PathBuf>),
}

impl<'a, 'i> LibrarySearch<'a, 'i> {
    pub(super) fn new(
        inputs: &'i InputFiles<'a>,
        root: &Rc<Unit<'a>>,
        given: &[Rc<InputFile<'a>>],
        purpose: SearchPurpose<'i>,
    ) -> Self {
        let units =
            given.iter().filter(|input| input.is_linked()).flat_map(|input| input.slice_for(&root.binary.target));
        let given: Vec<_> = units.cloned().collect();
        let is_host = |unit: &&Rc<Unit<'a>>| {
            (root.binary.kind, unit.binary.kind) == (BinaryKind::SharedLibrary, BinaryKind::Program)
                && incompatible::check(root, unit).is_none()
        };
        let hosts = given.iter().filter(|_| purpose == SearchPurpose::Load).filter(is_host).cloned().collect();
        let mut search =
            Self { inputs, root: Rc::clone(root), given, hosts, libc: None, purpose, system_folders: OnceCell::new() };
        let is_elf = root.binary.format == BinaryFormat::Elf;
        let given_libc = search.given.iter().find_map(|unit| Libc::defined_by(unit));
        search.libc = given_libc
            .or_else(|| search.libc_of_sysroot())
            .or_else(|| search.hosts.iter().find_map(|host| Libc::needed_by(&host.binary)))
            .or_else(|| Libc::needed_by(&root.binary))
            .filter(|_| is_elf);
        search
    }

    /// Many systems have both glibc and musl. There, a program names its own libc, and a link gets the compiler's
    /// default.
    fn libc_of_sysroot(&self) -> Option<Libc> {
        self.inputs.libraries.sysroot.as_ref().filter(|_| self.root.binary.format == BinaryFormat::Elf)?;
        let has_glibc = self.system_folders().iter().any(|folder| self.inputs.is_file(&folder.join("libc.so.6")));
        match (has_glibc, self.musl_of_sysroot().is_some()) {
            (true, false) => Some(Libc::Glibc),
            (true, true) if self.purpose != SearchPurpose::Load => Some(Libc::Glibc),
            (false, true) => Some(Libc::Musl),
            _ => None,
        }
    }

    fn musl_of_sysroot(&self) -> Option<PathBuf> {
        self.inputs.libraries.sysroot.as_ref()?;
        let entries = fs_err::read_dir(self.inputs.follow_links(&self.inputs.in_sysroot("/lib"))?).ok()?.flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("ld-musl-"))
            .map(|entry| entry.path())
            .min()
    }

    pub(super) fn interpreter(&self) -> Option<Rc<Unit<'a>>> {
        self.inputs.libraries.sysroot.as_ref().filter(|_| self.root.binary.format == BinaryFormat::Elf)?;
        // A libc that is given replaces the system's.
        if self.given.iter().any(|unit| Libc::defined_by(unit) == Some(Libc::Musl)) {
            return None;
        }
        let loader = self.open(&self.inputs.in_sysroot(self.root.binary.interpreter?)).ok()??;
        incompatible::check(&self.root, &loader).is_none().then_some(loader)
    }

    /// The libraries that make up the sysroot's libc, if it is clear which libc that is. A link uses them implicitly.
    pub(super) fn libc_parts(&self) -> Vec<Rc<Unit<'a>>> {
        let is_given = self.given.iter().any(|unit| Libc::defined_by(unit).is_some());
        if is_given || self.purpose != SearchPurpose::Link || self.libc_of_sysroot().is_none() {
            return Vec::new();
        }
        let library = |name| match self.find(name, &[&self.root]) {
            SearchResult::Library(library) => Some(library),
            _ => None,
        };
        ["libc.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1", "libutil.so.1"]
            .into_iter()
            .filter_map(library)
            .collect()
    }

    /// `chain` is the file that needs `name`, then the one that brought that in, and so on.
    pub(super) fn find(&self, name: &str, chain: &[&Rc<Unit<'a>>]) -> SearchResult<'a> {
        let format = self.root.binary.format;
        if format == BinaryFormat::Coff && NeededLibrary::is_api_set(name) {
            return SearchResult::Assumed;
        }
        // musl is one file, which is loaded for the name of any of glibc's libraries.
        let means_musl = self.libc == Some(Libc::Musl) && runtime::is_part_of_libc(name);
        let is_match = |unit: &&Rc<Unit<'a>>| {
            if means_musl { Libc::defined_by(unit) == Some(Libc::Musl) } else { self.has_name(unit, name) }
        };
        let mut paths = if means_musl { self.musl_of_sysroot().into_iter().collect() } else { self.paths(name, chain) };
        let Libraries { mounts, runtime_folders, .. } = self.inputs.libraries;
        if let Some(mounts) = mounts {
            let runtime =
                runtime_folders.iter().filter(|_| self.is_assumed(name, chain)).map(|folder| folder.join(name));
            paths = paths.into_iter().chain(runtime).map(|path| mounts.normalize(path)).collect();
        }
        let on_disk =
            paths.iter().filter(|path| self.inputs.is_file(path)).filter_map(|path| self.open(path).transpose());
        let mut failure = None;
        for candidate in self.given.iter().filter(is_match).cloned().map(Ok).chain(on_disk) {
            match candidate {
                Ok(library) if incompatible::check(&self.root, &library).is_none() => {
                    return SearchResult::Library(library);
                }
                // Windows stops at the first file of that name. Other loaders keep searching.
                Ok(library) if format == BinaryFormat::Coff => return SearchResult::Incompatible(library),
                Ok(library) => _ = failure.get_or_insert(SearchResult::Incompatible(library)),
                Err(error) => _ = failure.get_or_insert(SearchResult::Unreadable(error)),
            }
        }
        failure.unwrap_or_else(|| {
            if self.is_assumed(name, chain) {
                return SearchResult::Assumed;
            }
            SearchResult::NotFound(paths.iter().filter_map(|path| path.parent().map(Path::to_owned)).collect())
        })
    }

    /// Every file of that name on the search path of `chain[0]` that could be loaded, in the loader's order.
    pub(super) fn copies_of(&self, name: &str, chain: &[&Rc<Unit<'a>>]) -> Vec<Rc<Unit<'a>>> {
        let paths =
            self.paths(name, chain).into_iter().map(|path| self.shown(path)).filter(|path| self.inputs.is_file(path));
        let copies = paths.filter_map(|path| self.open(&path).ok()?);
        copies.filter(|copy| incompatible::check(&self.root, copy).is_none()).collect()
    }

    pub(super) fn host_prefixes(&self) -> &'static [&'static str] {
        self.inputs.libraries.host_prefixes
    }

    fn shown(&self, path: PathBuf) -> PathBuf {
        self.inputs.libraries.mounts.as_ref().map_or_else(|| path.clone(), |mounts| mounts.normalize(&path))
    }

    fn open(&self, path: &Path) -> Result<Option<Rc<Unit<'a>>>, Error> {
        let inputs = self.inputs.open(path)?;
        let library = inputs.first().filter(|input| input.is_linked());
        let unit = library.and_then(|input| input.slice_for(&self.root.binary.target).first());
        // A loader does not follow a linker script.
        Ok(unit.filter(|unit| unit.path == path).cloned())
    }

    fn has_name(&self, unit: &Unit<'_>, name: &str) -> bool {
        let file_name = name.rsplit('/').next().unwrap_or(name);
        match self.root.binary.format {
            BinaryFormat::Coff => unit.file_name().eq_ignore_ascii_case(name),
            _ => unit.file_name() == file_name || unit.binary.soname == Some(name),
        }
    }

    fn is_assumed(&self, name: &str, chain: &[&Rc<Unit<'a>>]) -> bool {
        let (format, has_sysroot) = (self.root.binary.format, self.inputs.libraries.sysroot.is_some());
        // A runtime that is given replaces the one that would be assumed.
        let is_replaced =
            !runtime::is_part_of_libc(name) && missing_library::other_release(name, &self.given).is_some();
        match format {
            _ if self.inputs.libraries.supplied.iter().any(|supplied| supplied.eq_ignore_ascii_case(name)) => true,
            BinaryFormat::Elf if is_replaced => false,
            BinaryFormat::Elf => !has_sysroot && runtime::is_system_library(format, name),
            // macOS keeps its libraries in a cache, and Windows is seldom in a sysroot.
            _ if runtime::is_system_library(format, name) => true,
            BinaryFormat::Coff if !has_sysroot => match runtime::toolchain_of_dll(name) {
                Some(WindowsToolchain::Mingw) if is_replaced => false,
                Some(WindowsToolchain::Mingw) => {
                    chain.len() == 1 || self.root.binary.windows_toolchain == Some(WindowsToolchain::Mingw)
                }
                other => other.is_some(),
            },
            _ => false,
        }
    }

    fn paths(&self, name: &str, chain: &[&Rc<Unit<'a>>]) -> Vec<PathBuf> {
        let mut extra = match self.purpose {
            SearchPurpose::LinkCommand(folders) => {
                folders.iter().flat_map(|it| self.expand(&self.root, &it.to_string_lossy())).collect()
            }
            _ => self.inputs.libraries.folders.clone(),
        };
        extra.extend((self.purpose == SearchPurpose::Link).then(|| folder_of(&chain[0].path)));
        let expand = |unit: &Unit<'a>, path: &str| self.expand(unit, path);
        let inherited = chain.iter().filter(|unit| unit.binary.runpath.is_empty());
        let rpath = inherited.flat_map(|unit| unit.binary.rpath.iter().flat_map(|folder| expand(unit, folder)));
        match self.root.binary.format {
            BinaryFormat::Elf if name.contains('/') => expand(chain[0], name),
            BinaryFormat::Elf => {
                let runpath = chain[0].binary.runpath.iter().flat_map(|folder| expand(chain[0], folder));
                let mut folders: Vec<_> =
                    rpath.filter(|_| chain[0].binary.runpath.is_empty()).chain(extra).chain(runpath).collect();
                // Unlike glibc, musl lets a library inherit RUNPATH too.
                for unit in chain.iter().filter(|_| self.libc == Some(Libc::Musl)) {
                    folders.extend(unit.binary.runpath.iter().flat_map(|folder| expand(unit, folder)));
                }
                folders.iter().chain(self.system_folders()).map(|folder| folder.join(name)).collect()
            }
            BinaryFormat::MachO => {
                let mut paths: Vec<_> =
                    extra.iter().map(|folder| folder.join(name.rsplit('/').next().unwrap_or(name))).collect();
                match name.strip_prefix("@rpath/") {
                    Some(rest) => paths.extend(rpath.map(|folder| folder.join(rest))),
                    None => paths.extend(expand(chain[0], name)),
                }
                paths.into_iter().flat_map(|path| [path.clone(), path.with_extension("tbd")]).collect()
            }
            BinaryFormat::Coff => {
                let loaders = chain.last().copied().into_iter().chain(&self.hosts);
                let program_folders: Vec<_> = loaders.map(|unit| folder_of(&unit.path)).collect();
                let folders = program_folders.iter().chain(self.system_folders()).chain(&extra);
                folders.map(|folder| self.inputs.find_ignoring_case(folder, name)).collect()
            }
        }
    }

    /// `$LIB` is whatever the system's loader was built with, so each usual value is tried.
    fn expand(&self, unit: &Unit<'a>, path: &str) -> Vec<PathBuf> {
        let target = &self.root.binary.target;
        let values =
            [if target.bits == 64 { "lib64" } else { "lib32" }, &format!("lib/{}-linux-gnu", target.cpu_name()), "lib"];
        let count = if path.contains("$LIB") || path.contains("${LIB}") { values.len() } else { 1 };
        values[..count].iter().map(|folder| self.expand_with(unit, path, folder)).collect()
    }

    fn expand_with(&self, unit: &Unit<'a>, path: &str, library_folder: &str) -> PathBuf {
        let platform = self.root.binary.target.cpu_name();
        let path =
            [("LIB", library_folder), ("PLATFORM", &platform)].iter().fold(path.to_owned(), |path, (name, value)| {
                path.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
            });
        let main = self.hosts.first().unwrap_or(&self.root);
        let program = if unit.binary.kind == BinaryKind::Program { unit } else { main };
        let origins = [("$ORIGIN", unit), ("${ORIGIN}", unit), ("@loader_path", unit), ("@executable_path", program)];
        for (token, owner) in origins {
            if let Some(rest) = path.strip_prefix(token) {
                let origin = self.origin(owner);
                if rest.is_empty() || rest.starts_with('/') {
                    return origin.join(rest.trim_start_matches('/'));
                }
                // As in `${ORIGIN}.libs`, where the suffix is appended to the folder's own name.
                let named = if origin.file_name().is_some() { origin } else { origin.canonicalize().unwrap_or(origin) };
                return format!("{}{rest}", named.display()).into();
            }
        }
        self.inputs.in_sysroot(&path)
    }

    /// A program's `$ORIGIN` is the folder of its real file, after symbolic links. A library's is the folder where it
    /// was found.
    fn origin(&self, unit: &Unit<'a>) -> PathBuf {
        if unit.binary.kind != BinaryKind::Program || self.inputs.libraries.mounts.is_some() || !unit.path.is_symlink()
        {
            return folder_of(&unit.path);
        }
        let real = self.inputs.follow_links(&unit.path).unwrap_or_else(|| unit.path.clone());
        folder_of(&if real.is_symlink() { fs_err::canonicalize(&real).unwrap_or(real) } else { real })
    }

    fn system_folders(&self) -> &[PathBuf] {
        self.system_folders.get_or_init(|| match (&self.inputs.libraries.sysroot, self.root.binary.format) {
            (Some(_), BinaryFormat::Elf) => ld_so_conf::system_folders(self.inputs),
            (Some(root), BinaryFormat::Coff) => {
                let windows = self.inputs.find_ignoring_case(root, "Windows");
                let wow64 = Some(self.inputs.find_ignoring_case(&windows, "SysWOW64"))
                    .filter(|_| self.root.binary.target.bits == 32);
                let system = wow64
                    .filter(|folder| folder.is_dir())
                    .unwrap_or_else(|| self.inputs.find_ignoring_case(&windows, "System32"));
                vec![system, windows, root.join("bin"), root.join("lib")]
            }
            _ => Vec::new(),
        })
    }
}

fn folder_of(path: &Path) -> PathBuf {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned()
}
