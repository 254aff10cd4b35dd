//! What makes a load fail or misbehave though every symbol resolves.

use crate::diagnose::Code;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Hazard {
    ExecutableStack,
    /// A log does not show the size.
    StaticTls {
        bytes: Option<u64>,
    },
    PageAlignment {
        bytes: Option<u64>,
    },
    /// The file is one OpenMP runtime, and `other` is the second.
    SecondOpenMp {
        other: String,
    },
    /// Each version is that of a toolset, such as 14.40.
    OldRuntime {
        runtime: String,
        toolset: (u8, u8),
        present: (u8, u8),
    },
    /// `winner` comes earlier in the search for symbols.
    SymbolClash {
        winner: String,
    },
    /// The loader takes `winner`, and `loser` has what the file wants.
    Shadowed {
        winner: String,
        loser: String,
    },
}

impl Hazard {
    pub(super) fn describe(&self, file: &str) -> (Code, String) {
        match self {
            Self::ExecutableStack => (Code::ExecutableStack, format!("{file} asks for an executable stack")),
            Self::StaticTls { bytes } => {
                let size = bytes.map_or(String::new(), |bytes| format!("{bytes} bytes of "));
                (Code::StaticTls, format!("{file} has {size}initial-exec thread-local storage"))
            }
            Self::PageAlignment { bytes: Some(bytes) } => {
                (Code::PageAlignment, format!("{file} is aligned for pages of at most {bytes} bytes"))
            }
            Self::PageAlignment { bytes: None } => {
                (Code::PageAlignment, format!("{file} is aligned for smaller pages than the system has"))
            }
            Self::SecondOpenMp { other } if other == file => {
                (Code::DuplicateRuntime, format!("one process has two copies of the OpenMP runtime {file}"))
            }
            Self::SecondOpenMp { other } => {
                (Code::DuplicateRuntime, format!("one process gets two OpenMP runtimes: {file} and {other}"))
            }
            Self::OldRuntime { runtime, toolset: (major, minor), present: (its_major, its_minor) } => (
                Code::RuntimeTooOld,
                format!(
                    "{file} was built by the toolset {major}.{minor}, but {runtime} is from {its_major}.{its_minor}"
                ),
            ),
            Self::SymbolClash { winner } => (
                Code::SymbolClash,
                format!("{file} defines and uses symbols that {winner} defines too, and gets that one's"),
            ),
            Self::Shadowed { winner, loser } => {
                (Code::LibraryShadowed, format!("{file} gets {winner}, which lacks what it wants, in place of {loser}"))
            }
        }
    }
}
