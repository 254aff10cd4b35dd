//! Checks a whole link command as its linker would run it, and links nothing.
//!
//! A driver is asked for its linker's command, so that its own start-up files and libraries are read too. Where it
//! cannot be asked, as for a command in a log, those are assumed.

mod advice;
mod entries;
mod gnu_options;
mod line;
mod live_sections;
mod microsoft_options;
mod module_definition;
mod not_pic;
mod order;
mod program;
mod resolve;
mod roots;
mod selection;
mod version_script;
mod words;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Mounts, Result};

use super::inputs::InputFiles;
use super::{Diagnosis, Findings, Libraries, Unexamined, load};
use crate::binary::{Compiler, FileStore};
use crate::file_names::is_library_name;
pub(super) use entries::shared_in_static_link;
use line::{ItemName, LinkLine};
use program::SearchVariables;
pub(super) use program::{DriverLanguage, LinkProgram, Linker, without_launchers};
pub(super) use version_script::version_not_in_script;
use words::Quoting;
pub(super) use words::split_posix;

const SOURCE_EXTENSIONS: [&str; 14] =
    ["c", "cc", "cpp", "cxx", "c++", "m", "mm", "s", "f", "f90", "f95", "for", "cu", "i"];
/// What a MinGW driver, or Microsoft's C runtime, adds to every link.
const OF_WINDOWS: [&str; 2] = ["kernel32", "uuid"];
const OF_MINGW: [&str; 3] = ["advapi32", "shell32", "user32"];

pub(super) struct LinkCommand {
    line: LinkLine,
    defaults: DefaultLibraries,
    is_of_a_driver: bool,
    /// The words that the user wrote, with `-l` and `-L` joined to their values.
    written: HashSet<String>,
    debug_folders: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DefaultLibraries {
    /// The line has every input of the link.
    Listed,
    Assumed,
}

/// Whether a command that starts with this word may be a link.
pub fn is_link_program(word: &str) -> bool {
    LinkProgram::named(word).is_some() || without_launchers(&[word.to_owned()]).is_empty()
}

/// `command` starts with the program.
pub fn check_command(command: &[String], debug_folders: &[PathBuf]) -> Result<Diagnosis> {
    let Some((name, arguments)) = without_launchers(command).split_first() else {
        return Err(Error::input("the link command is empty"));
    };
    let program = LinkProgram::named(name).ok_or_else(|| {
        Error::input(format!("`{name}` is not a compiler or a linker that abismith knows"))
            .help("give one command of GCC, Clang, clang-cl, cl, ld, lld or link.exe")
    })?;
    let files = host_files(&std::env::current_dir().map_err(Error::input)?);
    let variables = SearchVariables::of(command);
    let mut command = LinkCommand::as_written(program, arguments, &files)?;
    command.refuse_sources()?;
    match program {
        LinkProgram::Linker(linker) => command.line.linker = linker.installed_as(name),
        LinkProgram::Driver(_) | LinkProgram::ClangCl => {
            if let Some((linker, words)) =
                program::ask_driver(name, &words::expand(arguments, &files, quoting(program))?, &variables)?
            {
                (command.line, command.defaults) =
                    (read_options(LinkProgram::Linker(linker), &words, &files)?, DefaultLibraries::Listed);
            }
        }
        LinkProgram::Cl => {}
    }
    command.add_default_folders(&variables);
    command.debug_folders = debug_folders.to_vec();
    let mut findings = command.check(None)?;
    findings.unexamined.extend((command.defaults == DefaultLibraries::Assumed).then_some(Unexamined::DefaultLibraries));
    findings.unexamined.insert(Unexamined::LoadingTheOutput);
    Ok(findings.into_diagnosis())
}

/// This machine's files, with relative paths starting in `folder`.
pub(super) fn host_files(folder: &Path) -> Mounts {
    let mut files = Mounts::starting_in(folder);
    files.add(Path::new("/"), "/");
    files
}

fn quoting(program: LinkProgram) -> Quoting {
    match program {
        LinkProgram::Driver(_) | LinkProgram::Linker(Linker::GnuLd | Linker::Lld) => Quoting::Posix,
        _ => Quoting::Windows,
    }
}

fn read_options(program: LinkProgram, arguments: &[String], files: &Mounts) -> Result<LinkLine> {
    let expand = |words: &[String]| words::expand(words, files, quoting(program));
    let words = expand(arguments)?;
    let mut line = match program {
        LinkProgram::Linker(Linker::Microsoft) | LinkProgram::ClangCl | LinkProgram::Cl => {
            microsoft_options::parse(&words)
        }
        LinkProgram::Linker(linker) => return Ok(gnu_options::parse(linker, &words)),
        LinkProgram::Driver(_) => {
            // To a driver, `-static` holds for the whole link, wherever it stands.
            let everywhere = words.iter().filter(|word| *word == "-static").cloned();
            let words = gnu_options::unwrap_linker_options(&Vec::from_iter(everywhere.chain(words.iter().cloned())));
            // Clang passes link.exe's options on when it targets MSVC.
            let is_for_gnu = |word: &String| !word.starts_with('/') || microsoft_options::as_option(word).is_none();
            let mut words = expand(&words)?;
            words.retain(|word| is_for_gnu(word) || files.resolve(word).is_some_and(|path| path.exists()));
            gnu_options::parse(Linker::GnuLd, &words)
        }
    };
    line.implies_start_files = true;
    if !line.ignores_default("") {
        line.implied.extend(OF_WINDOWS);
    }
    if let LinkProgram::Driver(language) = program {
        // Since glibc 2.34 these are in libc, and the version is not known.
        line.implied.extend(OF_MINGW.into_iter().chain(["pthread", "dl", "rt", "util"]));
        line.implied.extend_from_slice(match language {
            DriverLanguage::C => &[],
            DriverLanguage::Cxx => &["stdc++", "m"],
            DriverLanguage::Fortran => &["gfortran", "quadmath", "m"],
        });
    }
    Ok(line)
}

impl LinkCommand {
    /// Reads a command without running anything.
    pub(super) fn as_written(program: LinkProgram, arguments: &[String], files: &Mounts) -> Result<Self> {
        let line = read_options(program, arguments, files)?;
        let folders = line.folders.iter().map(|folder| format!("-L{}", folder.display()));
        let written = line.items.iter().map(|item| item.name.spelling()).chain(folders).collect();
        let is_of_a_driver = !matches!(program, LinkProgram::Linker(_));
        let defaults = if is_of_a_driver { DefaultLibraries::Assumed } else { DefaultLibraries::Listed };
        Ok(Self { line, defaults, is_of_a_driver, written, debug_folders: Vec::new() })
    }

    /// For a link that ran where the linker's own folders are not known.
    pub(super) fn assuming_defaults(mut self, linker: Option<Linker>) -> Self {
        self.line.linker = linker.filter(|_| self.line.linker != Linker::Microsoft).unwrap_or(self.line.linker);
        Self { defaults: DefaultLibraries::Assumed, ..self }
    }

    /// A build may have deleted an input since it linked, and the value of an unknown option looks like an input too.
    pub(super) fn without_unreadable_files(mut self, mounts: &Mounts) -> Self {
        let (store, libraries) = (FileStore::default(), self.libraries(Some(mounts.clone())));
        let inputs = InputFiles::new(&store, &libraries);
        self.line.items.retain(|item| match &item.name {
            ItemName::Path(path) => is_library_name(path) || inputs.open(&inputs.normalize(path)).is_ok(),
            ItemName::Library(_) => true,
        });
        let is_there = |path: &String| inputs.is_file(&inputs.normalize(path));
        self.line.module_definitions.retain(is_there);
        self.line.version_scripts.retain(is_there);
        self
    }

    fn names(&self, spelling: &str) -> bool {
        self.written.contains(spelling)
    }

    fn refuse_sources(&self) -> Result<()> {
        let is_source = |path: &str| {
            Path::new(path)
                .extension()
                .is_some_and(|extension| SOURCE_EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it)))
        };
        match self.line.items.iter().find(|item| matches!(&item.name, ItemName::Path(path) if is_source(path))) {
            Some(item) => {
                Err(Error::input(format!("{} is a source file, and `check` compiles nothing", item.name.spelling()))
                    .help("compile it with -c, and put its object in the command"))
            }
            None => Ok(()),
        }
    }

    /// Adds the folders that the linker searches by itself.
    fn add_default_folders(&mut self, variables: &SearchVariables) {
        let (line, root) = (&mut self.line, PathBuf::from("/"));
        let sysroot = line.sysroot.clone().unwrap_or(root);
        for folder in &mut line.folders {
            let inside = folder.to_str().and_then(|it| it.strip_prefix('=').or_else(|| it.strip_prefix("$SYSROOT")));
            *folder = inside.map_or(folder.clone(), |inside| sysroot.join(inside.trim_start_matches('/')));
        }
        let listed = |variable: &str, separator: char| {
            let value = variables.value(variable);
            Vec::from_iter(value.split(separator).filter(|folder| !folder.is_empty()).map(PathBuf::from))
        };
        match line.linker {
            Linker::Microsoft => line.folders.extend(listed("LIB", ';')),
            Linker::GnuLd if self.defaults == DefaultLibraries::Listed => {
                line.dependency_folders.extend([listed("LD_RUN_PATH", ':'), listed("LD_LIBRARY_PATH", ':')].concat());
                line.folders.extend(
                    load::system_folders(&sysroot).into_iter().filter(|_| !line.options.ignores_default_folders),
                );
                line.sysroot = Some(sysroot);
            }
            _ => {}
        }
    }

    /// A linker does not look in the user's `-L` folders for what a shared library needs. A cross linker has the
    /// driver's folders built in.
    fn dependency_folders(&self) -> Vec<PathBuf> {
        let of_toolchain = self.line.folders.iter().filter(|folder| !self.names(&format!("-L{}", folder.display())));
        self.line.dependency_folders.iter().chain(of_toolchain).cloned().collect()
    }

    /// The compiler whose link-time code the linker reads, if the line shows it. The inner `None` accepts any.
    fn link_time_compiler(&self) -> Option<Option<Compiler>> {
        match (self.defaults, self.line.linker, &self.line.options.plugin) {
            (DefaultLibraries::Assumed, ..) => None,
            (_, Linker::Lld, _) => Some(Some(Compiler::Clang)),
            (_, Linker::GnuLd, Some(plugin)) => {
                Some(Some(if plugin.contains("LLVM") { Compiler::Clang } else { Compiler::Gcc }))
            }
            _ => Some(None),
        }
    }

    fn libraries(&self, mounts: Option<Mounts>) -> Libraries {
        let sysroot = self.line.sysroot.clone().filter(|_| self.defaults == DefaultLibraries::Listed);
        Libraries {
            folders: self.line.folders.clone(),
            debug_folders: self.debug_folders.clone(),
            sysroot,
            mounts,
            ..Libraries::default()
        }
    }

    /// With `mounts`, no other file is read.
    pub(super) fn check(&self, mounts: Option<Mounts>) -> Result<Findings> {
        let (store, libraries, mut findings) = (FileStore::default(), self.libraries(mounts), Findings::default());
        resolve::check(self, &InputFiles::new(&store, &libraries), &mut findings)?;
        Ok(findings)
    }

    /// The libraries of the link that are found, for comparing a log's symbols with.
    pub(super) fn libraries_at_hand(&self, mounts: Mounts) -> Libraries {
        let (store, libraries) = (FileStore::default(), self.libraries(Some(mounts)));
        let opened = entries::open(self, &InputFiles::new(&store, &libraries), &mut Findings::default());
        let files = opened.iter().flat_map(|link| &link.entries).flat_map(|entry| &entry.files);
        let first_units = files.filter_map(|file| file.units.first());
        let against =
            first_units.filter(|unit| unit.member.is_some() || unit.binary.kind != crate::binary::BinaryKind::Object);
        Libraries {
            against: against.map(|unit| unit.path.clone()).collect(),
            ..self.libraries(libraries.mounts.clone())
        }
    }
}
