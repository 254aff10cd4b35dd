//! How the runtime that a file was built for differs from the one that it gets.

use crate::binary::WindowsToolchain;
use crate::diagnose::Code;
use crate::diagnose::runtime::{Crt, CrtOption, Exceptions, Libc, Threads};
use crate::symbol::StandardLibrary;

/// `other` is the file that shows which runtime is present.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum RuntimeMismatch {
    Libc {
        wanted: Libc,
        present: Libc,
        other: Option<String>,
    },
    Crt {
        wanted: Crt,
        present: Crt,
    },
    CrtOption {
        ours: CrtOption,
        theirs: CrtOption,
        other: String,
    },
    SupportRoutines {
        wanted: WindowsToolchain,
        other: String,
    },
    Exceptions {
        wanted: Exceptions,
        present: Exceptions,
        other: String,
    },
    /// `needed` is the unwinder DLL for one exception model, and `other` is the DLL for a different model.
    Unwinder {
        needed: String,
        other: String,
    },
    /// `other` is the file of the standard library that is present.
    GivenStandardLibrary {
        wanted: StandardLibrary,
        present: StandardLibrary,
        other: String,
    },
    /// `other` is an object whose toolchain links `present`.
    DefaultStandardLibrary {
        wanted: StandardLibrary,
        present: StandardLibrary,
        other: String,
    },
    Threads {
        wanted: Threads,
        other: String,
    },
    /// Code with libstdc++'s old strings calls `other`, whose interface has the new ones.
    OldStrings {
        other: String,
    },
}

impl RuntimeMismatch {
    pub(super) fn describe(&self, file: &str) -> (Code, String) {
        match self {
            Self::Libc { wanted, present, other } => {
                let library = other.as_deref().unwrap_or("the C library");
                (Code::LibcMismatch, format!("{file} was built for {wanted}, but {library} is {present}"))
            }
            Self::Crt { wanted, present } => {
                (Code::CrtMismatch, format!("{file} was compiled for {wanted}, but is linked with {present}"))
            }
            Self::CrtOption { ours, theirs, other } => {
                (Code::CrtMismatch, format!("{file} was compiled with {ours}, but {other} with {theirs}"))
            }
            Self::SupportRoutines { wanted, other } => (
                Code::CrtMismatch,
                format!(
                    "{file} calls {wanted}'s support routines, but {other} is linked with {}'s runtime",
                    wanted.other()
                ),
            ),
            Self::Exceptions { wanted, present, other } => {
                (Code::CxxAbiMismatch, format!("{file} uses {wanted} exceptions, but {other} uses {present}"))
            }
            Self::Unwinder { needed, other } => {
                (Code::CxxAbiMismatch, format!("{file} needs {needed}, but {other} has another model of exceptions"))
            }
            Self::GivenStandardLibrary { wanted, present, other } => {
                (Code::CxxStdlibMismatch, format!("{file} uses {wanted}, but {other} is {present}"))
            }
            Self::DefaultStandardLibrary { wanted, present, other } => {
                (Code::CxxStdlibMismatch, format!("{file} uses {wanted}, but {other} is linked with {present}"))
            }
            Self::Threads { wanted, other } => {
                (Code::CxxStdlibMismatch, format!("{file} is from a MinGW with {wanted} threads, but {other} is not"))
            }
            Self::OldStrings { other } => (
                Code::Cxx11StringAbi,
                format!("{file} uses libstdc++'s old string ABI, and calls {other}, whose exports use the new"),
            ),
        }
    }
}
