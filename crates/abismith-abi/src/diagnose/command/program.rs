//! Recognises the program that a link command runs, and asks a compiler's driver which linker command it would run.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use abismith_common::{Error, Result};

use super::words::split_posix;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::diagnose) enum LinkProgram {
    /// One that takes GCC's options.
    Driver(DriverLanguage),
    ClangCl,
    Cl,
    Linker(Linker),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::diagnose) enum DriverLanguage {
    C,
    Cxx,
    Fortran,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::diagnose) enum Linker {
    /// Also gold. It searches an archive only where the command names it.
    #[default]
    GnuLd,
    /// Also mold and ld64. It remembers what each archive has.
    Lld,
    /// link.exe and lld-link.
    Microsoft,
}

impl LinkProgram {
    pub(in crate::diagnose) fn named(path: &str) -> Option<Self> {
        let file = path.rsplit(['/', '\\']).next().unwrap_or(path).to_ascii_lowercase();
        // A triple may come before the name, and a version or a thread model after it.
        let parts: Vec<&str> = file.strip_suffix(".exe").unwrap_or(&file).split('-').collect();
        let is_suffix =
            |part: &&str| part.starts_with(|c: char| c.is_ascii_digit()) || ["posix", "win32"].contains(part);
        let name = &parts[..parts.len() - parts.iter().rev().take_while(|part| is_suffix(part)).count()];
        Some(match name {
            [.., "clang" | "icx", "cl"] => Self::ClangCl,
            ["cl"] => Self::Cl,
            ["link"] | [.., "lld", "link"] => Self::Linker(Linker::Microsoft),
            [.., "ld" | "ld.bfd" | "ld.gold"] => Self::Linker(Linker::GnuLd),
            [.., "ld.lld" | "lld" | "ld64.lld" | "ld64" | "mold" | "ld.mold"] => Self::Linker(Linker::Lld),
            [.., "cc" | "gcc" | "clang" | "icx" | "mpicc"] => Self::Driver(DriverLanguage::C),
            [.., "c++" | "g++" | "clang++" | "icpx" | "mpicxx" | "mpic++"] => Self::Driver(DriverLanguage::Cxx),
            [.., "gfortran" | "f95" | "mpifort" | "mpif90"] => Self::Driver(DriverLanguage::Fortran),
            _ => return None,
        })
    }
}

/// The command from its compiler or linker on. Variables and launchers such as ccache may come first.
pub(in crate::diagnose) fn without_launchers(command: &[String]) -> &[String] {
    let is_launcher = |word: &&String| {
        let is_variable =
            word.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
        is_variable
            || ["env", "ccache", "sccache", "distcc", "icecc"].contains(&word.rsplit('/').next().unwrap_or(word))
    };
    &command[command.iter().take_while(is_launcher).count()..]
}

/// What a command sets of the variables that say where libraries are. No other is passed on, as some make a driver run
/// or load other code.
pub(super) struct SearchVariables(Vec<(String, String)>);

impl SearchVariables {
    const OF_DRIVERS: [&str; 3] = ["LIBRARY_PATH", "SDKROOT", "LIB"];

    pub(super) fn of(command: &[String]) -> Self {
        let before = &command[..command.len() - without_launchers(command).len()];
        let assignments = before.iter().filter_map(|word| word.split_once('='));
        Self(assignments.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    /// The command's value, or else this process's.
    pub(super) fn value(&self, name: &str) -> String {
        let assigned = self.0.iter().rfind(|(assigned, _)| assigned == name);
        assigned.map_or_else(|| std::env::var(name).unwrap_or_default(), |(_, value)| value.clone())
    }

    fn of_drivers(&self) -> impl Iterator<Item = (String, String)> {
        self.0.iter().filter(|(name, _)| Self::OF_DRIVERS.contains(&name.as_str())).cloned()
    }
}

/// The linker and its arguments, or `None` if the driver is not installed. `-###` makes a driver print its commands and
/// run none.
pub(super) fn ask_driver(
    driver: &str,
    arguments: &[String],
    variables: &SearchVariables,
) -> Result<Option<(Linker, Vec<String>)>> {
    // First, so that it cannot be taken for the value of another option.
    let mut command = Command::new(driver);
    command.arg("-###").args(arguments).envs(variables.of_drivers()).env("LC_ALL", "C").stdin(Stdio::null());
    let output = match command.output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| Error::input(format!("cannot run {driver}: {error}")))?,
    };
    let printed = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        let complaint = printed.lines().find(|line| line.contains("error")).or(printed.lines().last());
        return Err(Error::input(format!(
            "{driver} refuses the command: {}",
            complaint.unwrap_or("it printed nothing")
        )));
    }
    let mut commands = printed.lines().filter(|line| line.starts_with(' ')).filter_map(split_posix);
    let linking = commands.find_map(|words| {
        let (program, arguments) = words.split_first()?;
        Some((linker_behind(program, arguments)?, arguments.to_vec()))
    });
    linking.map(Some).ok_or_else(|| {
        Error::input(format!("this command of {driver} links nothing"))
            .help("leave out -c, -S and -E, and name its objects")
    })
}

fn linker_behind(program: &str, arguments: &[String]) -> Option<Linker> {
    if Path::new(program).file_stem()? == "collect2" {
        let chosen = arguments.iter().rev().find_map(|word| word.strip_prefix("-fuse-ld="));
        return Some(if matches!(chosen, Some("lld" | "mold")) { Linker::Lld } else { Linker::GnuLd });
    }
    match LinkProgram::named(program)? {
        LinkProgram::Linker(linker) => Some(linker.installed_as(program)),
        _ => None,
    }
}

impl Linker {
    /// On some systems `ld` is a link to lld.
    pub(super) fn installed_as(self, program: &str) -> Self {
        let real = fs_err::canonicalize(program).ok().and_then(|path| LinkProgram::named(path.to_str()?));
        if self == Self::GnuLd && real == Some(LinkProgram::Linker(Self::Lld)) { Self::Lld } else { self }
    }
}
