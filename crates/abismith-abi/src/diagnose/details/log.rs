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
    /// The linker says that it has the symbol only through another library.
    OnlyIndirect {
        library: String,
    },
    FloatAbi {
        library: String,
    },
    /// The file or one of its DLLs is missing.
    UnnamedLibrary,
    UnnamedImport,
    UnnamedLoader,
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
                | Self::FloatAbi { .. }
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
            Self::OnlyIndirect { library } => {
                (Code::MissingLibrary, format!("{file} wants symbols of {library}, which only another library names"))
            }
            Self::FloatAbi { library } => {
                (Code::ArchMismatch, format!("{library} has another float ABI than the rest of the link"))
            }
            Self::UnnamedLibrary => (Code::MissingLibrary, format!("{file}, or a DLL that it needs, is not found")),
            Self::UnnamedImport => {
                (Code::MissingSymbol, format!("{file} imports a function that one of its DLLs lacks"))
            }
            Self::UnnamedLoader => {
                (Code::MissingLibrary, format!("{file} names a loader or an interpreter that is not found"))
            }
            Self::UndefinedSymbols => (Code::MissingSymbol, format!("{file} wants symbols that were not found")),
        }
    }
}
