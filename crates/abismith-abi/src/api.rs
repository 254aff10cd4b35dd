//! The stable interface for other programs. The crate's root re-exports all of it.

use std::fmt;
use std::path::PathBuf;

use crate::device::{self, Backend};
use crate::diagnose::{self, Diagnosis, Finding, Libraries};

/// A check of whether some files link or load. It does what `abismith check` does.
///
/// Objects and archives are checked together, as one link. Each program or shared library is checked as one load.
/// SPIR-V and device bitcode are checked as device modules. The files are only read: nothing is linked or run.
#[derive(Debug)]
#[must_use = "nothing is checked until `run` is called"]
pub struct Check {
    files: Vec<PathBuf>,
    libraries: Libraries,
    backends: Vec<Backend>,
}

impl Check {
    /// Starts a check of these files.
    pub fn new(files: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self { files: paths(files).collect(), libraries: Libraries::default(), backends: Vec::new() }
    }

    /// Adds libraries that the files are linked or loaded with.
    pub fn against(mut self, libraries: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.libraries.against.extend(paths(libraries));
        self
    }

    /// Adds folders in which to look for the libraries that the files need.
    pub fn search_folders(mut self, folders: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.libraries.folders.extend(paths(folders));
        self
    }

    /// Sets the root of the system to load on. Without one, the platform's own libraries are assumed to be present.
    pub fn sysroot(mut self, root: impl Into<PathBuf>) -> Self {
        self.libraries.sysroot = Some(root.into());
        self
    }

    /// Adds folders in which to look for separate debug information, from which the two sides' types are compared.
    pub fn debug_folders(mut self, folders: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.libraries.debug_folders.extend(paths(folders));
        self
    }

    /// Also checks that each of these backends gets a device image for every kernel.
    pub fn backends(mut self, backends: impl IntoIterator<Item = Backend>) -> Self {
        self.backends.extend(backends);
        self
    }

    /// Returns one finding for each cause, the most serious first. An empty list means that no problem was found.
    ///
    /// # Errors
    ///
    /// Fails if a file or folder that was named cannot be read, or if such a file is damaged or is not a binary.
    pub fn run(self) -> Result<Vec<Finding>, InputError> {
        self.diagnose().map(|diagnosis| diagnosis.findings)
    }

    /// Like [`Self::run`], but also says what was not examined.
    ///
    /// # Errors
    ///
    /// The same as those of [`Self::run`].
    pub fn diagnose(self) -> Result<Diagnosis, InputError> {
        device::check(&self.files, self.libraries, &self.backends).map_err(InputError)
    }
}

/// Checks a whole link command, whose first word is the program. It does what `abismith check -- COMMAND` does.
///
/// If the program is GCC or Clang, it is run with `-###`, so that it prints the linker's command and does nothing else.
/// Nothing is linked.
///
/// # Errors
///
/// Fails if the program is no compiler or linker that this crate knows, if the command does not link, or if one of its
/// objects cannot be read.
pub fn check_link_command(command: &[String]) -> Result<Diagnosis, InputError> {
    diagnose::check_command(command, &[]).map_err(InputError)
}

/// Diagnoses the output of a linker or a loader. It does what `abismith explain --log` does.
///
/// `libraries` are those that should have defined the undefined symbols. An empty result means that the log has no
/// error that this crate recognises, and not that the link succeeded.
///
/// ```
/// use abismith_abi::{Code, explain_log};
///
/// let log = "./app: /lib/libc.so.6: version `GLIBC_2.38' not found (required by ./app)";
/// let findings = explain_log(log, &[])?;
/// assert_eq!(findings[0].code, Code::SymbolVersion);
/// # Ok::<(), abismith_abi::InputError>(())
/// ```
///
/// # Errors
///
/// Fails if one of the libraries cannot be read.
pub fn explain_log(log: &str, libraries: &[PathBuf]) -> Result<Vec<Finding>, InputError> {
    diagnose::explain_log(log, &Libraries { against: libraries.to_vec(), ..Libraries::default() }).map_err(InputError)
}

/// Demangles a C++ name in the Itanium or the Microsoft mangling. Any other name is returned unchanged.
///
/// ```
/// assert_eq!(abismith_abi::demangle("_ZN3fft4planEi"), "fft::plan(int)");
/// assert_eq!(abismith_abi::demangle("deflate"), "deflate");
/// ```
pub fn demangle(symbol: &str) -> String {
    crate::symbol::demangle(symbol)
}

fn paths(paths: impl IntoIterator<Item: Into<PathBuf>>) -> impl Iterator<Item = PathBuf> {
    paths.into_iter().map(Into::into)
}

/// Why the input could not be examined. It displays as one sentence that names the file and the cause.
#[derive(Debug)]
pub struct InputError(abismith_common::Error);

impl InputError {
    /// Advice on what to do about it. There may be none.
    pub fn help(&self) -> &[String] {
        &self.0.help
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for InputError {}

#[doc(hidden)]
impl From<InputError> for abismith_common::Error {
    fn from(error: InputError) -> Self {
        error.0
    }
}
