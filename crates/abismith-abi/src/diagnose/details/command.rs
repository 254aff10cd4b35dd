//! The problems of a link that show only in its whole command, or in what the linker said of it.

use crate::diagnose::Code;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum CommandProblem {
    NoIndex,
    /// `library` defines the symbols, and its index does not list them.
    StaleIndex {
        library: String,
    },
    TooEarly {
        library: String,
    },
    DroppedAsNeeded {
        library: String,
    },
    NotPic {
        output: PicOutput,
    },
    /// The output would link, but its loader would have to write to its code.
    TextRelocations,
    SystemLibrary {
        name: String,
    },
    NewerGlibc {
        version: &'static str,
    },
    SharedInStaticLink,
    /// The file gives a definition this version with `.symver`.
    VersionNotInScript {
        version: String,
    },
    NoLinkTimePlugin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum PicOutput {
    SharedLibrary,
    Program,
}

impl CommandProblem {
    pub(super) fn describe(&self, file: &str) -> (Code, String) {
        match self {
            Self::NoIndex => (Code::ArchiveIndex, format!("{file} has no index of its symbols")),
            Self::StaleIndex { library } => (
                Code::ArchiveIndex,
                format!("{file} wants symbols that {library} defines, but that its index does not list"),
            ),
            Self::TooEarly { library } => {
                (Code::LinkOrder, format!("{file} wants symbols of {library}, which comes before it in the link"))
            }
            Self::DroppedAsNeeded { library } => (
                Code::LinkOrder,
                format!("{file} wants symbols of {library}, which comes before it, so --as-needed has dropped it"),
            ),
            Self::NotPic { output: PicOutput::SharedLibrary } => {
                (Code::NotPic, format!("{file} has code that cannot go into a shared library"))
            }
            Self::NotPic { output: PicOutput::Program } => {
                (Code::NotPic, format!("{file} has code that cannot go into a position-independent program"))
            }
            Self::TextRelocations => (
                Code::NotPic,
                format!("{file} has code that the loader would have to patch, as it is not position-independent"),
            ),
            Self::SystemLibrary { name } => {
                (Code::SystemLibrary, format!("{file} wants symbols of {name}, which the link does not have"))
            }
            Self::SharedInStaticLink => {
                (Code::MissingLibrary, format!("{file} is a shared library, and a static link needs its archive"))
            }
            Self::VersionNotInScript { version } => {
                (Code::SymbolVersion, format!("{file} defines symbols at {version}, which no version script has"))
            }
            Self::NoLinkTimePlugin => (
                Code::FormatMismatch,
                format!("{file} holds link-time code and no machine code, but the linker has no plugin to read it"),
            ),
            Self::NewerGlibc { version } => {
                (Code::SymbolVersion, format!("{file} wants symbols that glibc has only from version {version} on"))
            }
        }
    }
}
