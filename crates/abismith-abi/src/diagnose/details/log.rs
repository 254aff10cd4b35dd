//! The problems that only the log of a linker or loader shows.

use crate::diagnose::Code;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum LoggedProblem {
    VersionNotInLibrary {
        version: String,
        library: String,
    },
    VersionInNoLibrary {
        version: String,
    },
    DuplicateSymbols {
        other: String,
    },
    HiddenReference {
        symbol: String,
    },
    HiddenDefinition {
        library: String,
    },
    ThreadLocalOnOneSide {
        symbol: String,
    },
    SettingDiffers {
        setting: String,
    },
    OtherTarget {
        library: String,
    },
    OtherFormat {
        library: String,
    },
    /// The library has the symbols, but as bitcode.
    OnlyLinkTimeCode {
        library: String,
    },
    /// The library has the symbols, so the linker must not have searched it.
    NotSearched {
        library: String,
    },
    NoCxxRuntime,
    /// No library was given to compare the symbols with.
    UndefinedSymbols,
}

impl LoggedProblem {
    /// Whether the problem is specific to one file. A log repeats the other problems for each file that they affect.
    pub(super) fn is_file_specific(&self) -> bool {
        !matches!(
            self,
            Self::HiddenReference { .. }
                | Self::HiddenDefinition { .. }
                | Self::ThreadLocalOnOneSide { .. }
                | Self::SettingDiffers { .. }
                | Self::OtherTarget { .. }
                | Self::OtherFormat { .. }
        )
    }

    pub(super) fn describe(&self, file: &str) -> (Code, String) {
        match self {
            Self::VersionNotInLibrary { version, library } => {
                (Code::SymbolVersion, format!("{file} needs {version}, but {library} does not have it"))
            }
            Self::VersionInNoLibrary { version } => {
                (Code::SymbolVersion, format!("{file} needs {version}, which no library at hand has"))
            }
            Self::DuplicateSymbols { other } => {
                (Code::DuplicateSymbol, format!("{file} and {other} define the same symbols"))
            }
            Self::HiddenReference { symbol } => (
                Code::SymbolHidden,
                format!("{symbol} is not declared with default visibility, so no shared library can define it"),
            ),
            Self::HiddenDefinition { library } => {
                (Code::SymbolHidden, format!("a shared library wants symbols that {library} keeps hidden"))
            }
            Self::ThreadLocalOnOneSide { symbol } => {
                (Code::SignatureMismatch, format!("{symbol} is thread-local on one side only"))
            }
            Self::SettingDiffers { setting } => (Code::CrtMismatch, format!("the objects disagree on {setting}")),
            Self::OtherTarget { library } => (Code::ArchMismatch, format!("{library} is for another CPU or platform")),
            Self::OtherFormat { library } => {
                (Code::FormatMismatch, format!("{library} is in a format that this tool cannot use"))
            }
            Self::OnlyLinkTimeCode { library } => {
                (Code::FormatMismatch, format!("{library} has what {file} wants, but only as link-time code"))
            }
            Self::NotSearched { library } => (
                Code::MissingLibrary,
                format!("{file} wants symbols that {library} has, so that library was not searched for them"),
            ),
            Self::NoCxxRuntime => {
                (Code::MissingLibrary, format!("{file} needs a C++ runtime that the link does not have"))
            }
            Self::UndefinedSymbols => (Code::MissingSymbol, format!("{file} wants symbols that were not found")),
        }
    }
}
