//! The two sides of a symbol that binds disagree on a type.

use crate::diagnose::Code;
use crate::symbol::StringAbi;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum LayoutProblem {
    /// A struct, class, union, enum or typedef.
    Type {
        name: String,
    },
    /// The signature of a function, or the type of a variable.
    Symbol {
        name: String,
    },
    StringAbi {
        wanted: StringAbi,
    },
    DebugMode {
        is_in_caller: bool,
    },
    StandardLibrary,
}

impl LayoutProblem {
    pub(super) fn describe(&self, file: &str, library: &str) -> (Code, String) {
        match self {
            Self::Type { name } => {
                (Code::LayoutMismatch, format!("{file} and {library} disagree on the layout of {name}"))
            }
            Self::Symbol { name } => {
                (Code::LayoutMismatch, format!("{file} and {library} disagree on the type of {name}"))
            }
            Self::StringAbi { wanted } => {
                let (old, new) = if *wanted == StringAbi::Old { (file, library) } else { (library, file) };
                (
                    Code::Cxx11StringAbi,
                    format!("{old} uses libstdc++'s old string ABI, but {new} uses the new, in types that they share"),
                )
            }
            Self::DebugMode { is_in_caller } => {
                let (with, without) = if *is_in_caller { (file, library) } else { (library, file) };
                (
                    Code::CxxDebugMode,
                    format!(
                        "{with} was compiled with _GLIBCXX_DEBUG, but {without} was not, and they share containers"
                    ),
                )
            }
            Self::StandardLibrary => (
                Code::CxxStdlibMismatch,
                format!("{file} and {library} share types of two different C++ standard libraries"),
            ),
        }
    }
}
