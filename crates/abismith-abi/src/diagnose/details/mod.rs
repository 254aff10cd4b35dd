//! The content of a finding, as data. Its code, its message and its grouping key are all derived from this.

mod command;
mod counterpart;
mod device;
mod hazard;
mod layout;
mod log;
mod runtime;

pub(crate) use command::{CommandProblem, PicOutput};
pub(crate) use counterpart::{Decoration, Mismatch, VersionMark};
pub(crate) use device::DeviceProblem;
pub(crate) use hazard::Hazard;
pub(crate) use layout::LayoutProblem;
pub(crate) use log::LoggedProblem;
pub(crate) use runtime::RuntimeMismatch;

use super::Code;
use crate::binary::{BinaryFormat, Lto, Target};

/// Each variant is about the finding's own file, which is not repeated here.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Details {
    /// `library` has a counterpart of a symbol that the file wants.
    Counterpart {
        library: String,
        mismatch: Mismatch,
    },
    /// The file was built for a different runtime than the one that is present.
    Runtime(RuntimeMismatch),
    /// `other` cannot be in one link or process with the file.
    Incompatible {
        other: String,
        reason: Incompatibility,
    },
    /// `other` records a different value for a setting, with `#pragma detect_mismatch`.
    Setting {
        other: String,
        key: String,
        ours: String,
        theirs: String,
    },
    /// The labels name the archive members too.
    DuplicateSymbols {
        other: String,
        labels: [String; 2],
    },
    LibraryNotFound {
        name: String,
    },
    /// An object asks the linker for this library.
    DefaultLibraryNotFound {
        name: String,
    },
    MicrosoftDefaultLibraries {
        names: Vec<String>,
    },
    LoaderNotFound {
        loader: String,
        sysroot: String,
    },
    VersionNotDefined {
        library: String,
        version: String,
        defined: DefinedVersions,
    },
    /// `library` is the one that the imports name, if they name any.
    SymbolsNotFound {
        library: Option<String>,
    },
    NotInspected {
        label: String,
        reason: &'static str,
    },
    /// The file binds to `library`, and their types differ.
    Layout {
        library: String,
        problem: LayoutProblem,
    },
    DamagedDebugInfo {
        reason: String,
    },
    Command(CommandProblem),
    Hazard(Hazard),
    Logged(LoggedProblem),
    Device(DeviceProblem),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Incompatibility {
    Format { ours: BinaryFormat, theirs: BinaryFormat },
    Target { ours: Target, theirs: Target },
    LinkTimeCode(Lto),
}

/// Which versions a library defines in the family (such as `GLIBC`) of a version that it lacks.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum DefinedVersions {
    None,
    UpTo(String),
    Others,
}

/// Findings of one code and severity are merged if they have the same key.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum GroupKey {
    /// A problem with one library is one finding, however many files it affects.
    AnyFile(Details),
    OneFile(String, Details),
    /// All findings with one code that these files cause are merged.
    Culprits(Vec<String>),
}

impl Details {
    /// The code and the message of a finding about `file`.
    pub(super) fn describe(&self, file: &str) -> (Code, String) {
        match self {
            Self::Counterpart { library, mismatch } => mismatch.describe(file, library),
            Self::Runtime(mismatch) => mismatch.describe(file),
            Self::Incompatible { other, reason } => reason.describe(file, other),
            Self::Setting { other, key, ours, theirs } => {
                (Code::CrtMismatch, format!("{file} has {key}={ours}, but {other} has {key}={theirs}"))
            }
            Self::DuplicateSymbols { labels: [first, second], .. } => {
                (Code::DuplicateSymbol, format!("{first} and {second} define the same symbols"))
            }
            Self::LibraryNotFound { name } => {
                (Code::MissingLibrary, format!("{file} needs {name}, which is not found"))
            }
            Self::DefaultLibraryNotFound { name } => {
                (Code::MissingLibrary, format!("{file} asks for the library {name}, which is not found"))
            }
            Self::MicrosoftDefaultLibraries { names } => (
                Code::MissingLibrary,
                format!("{file} asks for Microsoft's default libraries, which MinGW lacks: {}", names.join(", ")),
            ),
            Self::LoaderNotFound { loader, sysroot } => {
                (Code::MissingLibrary, format!("{file} needs the loader {loader}, which {sysroot} lacks"))
            }
            Self::VersionNotDefined { library, version, defined } => {
                let has = match defined {
                    DefinedVersions::None => "has no versions".to_owned(),
                    DefinedVersions::UpTo(newest) => format!("has only up to {newest}"),
                    DefinedVersions::Others => "does not define it".to_owned(),
                };
                (Code::SymbolVersion, format!("{file} needs {version}, but {library} {has}"))
            }
            Self::SymbolsNotFound { library: Some(library) } => {
                (Code::MissingSymbol, format!("{file} wants symbols that {library} does not have"))
            }
            Self::SymbolsNotFound { library: None } => {
                (Code::MissingSymbol, format!("{file} wants symbols that nothing defines"))
            }
            Self::NotInspected { label, reason } => {
                (Code::NotInspected, format!("{label} was not inspected: {reason}"))
            }
            Self::Layout { library, problem } => problem.describe(file, library),
            Self::DamagedDebugInfo { reason } => {
                (Code::NotInspected, format!("the debug information of {file} was not inspected: {reason}"))
            }
            Self::Command(problem) => problem.describe(file),
            Self::Hazard(hazard) => hazard.describe(file),
            Self::Logged(problem) => problem.describe(file),
            Self::Device(problem) => problem.describe(file),
        }
    }

    pub(super) fn group_key(&self, file: &str) -> GroupKey {
        match self {
            Self::Counterpart { .. }
            | Self::Layout { .. }
            | Self::Hazard(Hazard::Shadowed { .. } | Hazard::OldRuntime { .. })
            | Self::Command(CommandProblem::SystemLibrary { .. }) => GroupKey::AnyFile(self.clone()),
            Self::Incompatible { other, .. } | Self::Setting { other, .. } => GroupKey::Culprits(vec![other.clone()]),
            Self::DuplicateSymbols { other, .. } => GroupKey::Culprits(vec![file.to_owned(), other.clone()]),
            Self::NotInspected { .. } | Self::DamagedDebugInfo { .. } => GroupKey::Culprits(vec![file.to_owned()]),
            Self::Logged(problem) if !problem.is_file_specific() => GroupKey::AnyFile(self.clone()),
            _ => GroupKey::OneFile(file.to_owned(), self.clone()),
        }
    }

    /// The files that a linker would name if it could not use a library, or could not find one.
    pub(super) fn files_of_library_error<'a>(&'a self, file: &'a str) -> Vec<&'a str> {
        match self {
            Self::Incompatible { other, .. } => vec![other],
            Self::Counterpart { library, mismatch: Mismatch::NotSearched } => vec![library],
            Self::Command(
                CommandProblem::NoIndex
                | CommandProblem::NotPic { .. }
                | CommandProblem::SharedInStaticLink
                | CommandProblem::NoLinkTimePlugin,
            ) => vec![file],
            Self::LibraryNotFound { name } | Self::DefaultLibraryNotFound { name } => vec![file, name],
            Self::MicrosoftDefaultLibraries { names } => names.iter().map(String::as_str).chain([file]).collect(),
            _ => Vec::new(),
        }
    }
}

impl Incompatibility {
    fn describe(&self, file: &str, other: &str) -> (Code, String) {
        match self {
            Self::Format { ours, theirs } => {
                (Code::FormatMismatch, format!("{file} is {ours}, but {other} is {theirs}"))
            }
            Self::Target { ours, theirs } => {
                (Code::ArchMismatch, format!("{file} is for {ours}, but {other} is for {theirs}"))
            }
            Self::LinkTimeCode(lto) => {
                let maker = match lto {
                    Lto::Gcc => "GCC",
                    Lto::Llvm => "LLVM",
                    Lto::Msvc => "MSVC",
                };
                let holds = format!("{other} holds {maker}'s link-time code and no machine code");
                (Code::FormatMismatch, format!("{holds}, but {file} is from another compiler"))
            }
        }
    }
}
