//! What a check left out, so that its output claims no more than it examined.

use std::collections::BTreeSet;
use std::mem::discriminant;

use super::Finding;
use crate::types::SkippedType;

/// The result of a check.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// One finding for each cause, the most serious first.
    pub findings: Vec<Finding>,
    /// What could hide a problem from this check. Each is a phrase for people, and may be reworded in any release.
    pub not_examined: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unexamined {
    /// A library that was taken to be present, and to have whatever is wanted of it.
    Library(String),
    /// A file that is part of the link or the package, and that was not read.
    File(String),
    EmptyFile(String),
    DefaultLibraries,
    SystemLibraries,
    /// A plug-in takes some symbols from the program that loads it.
    Host,
    LinkOrder,
    /// A shared library may leave symbols undefined.
    LeftToLoader,
    LocalSymbols,
    LoadingTheOutput,
    RunTimeLoads,
    HostCode,
    /// A file that has no debug information.
    TypesOf(String),
    /// A symbol that the caller has no declaration of.
    SignatureOf(String),
    /// An export that the debug information of its library lacks.
    ExportTypes(String),
    /// A class that one side only declares.
    LayoutOf(String),
    PrivateType(String),
}

impl From<SkippedType> for Unexamined {
    fn from(skipped: SkippedType) -> Self {
        match skipped {
            SkippedType::OnlyDeclared(name) => Self::LayoutOf(name),
            SkippedType::Private(name) => Self::PrivateType(name),
        }
    }
}

const MAX_NAMES_SHOWN: usize = 8;

impl Unexamined {
    /// The phrase for its kind, the name to list after that, and the advice that ends the list.
    fn parts(&self) -> (&'static str, Option<&str>, &'static str) {
        let plain = |phrase| (phrase, None, "");
        match self {
            Self::Library(name) => ("libraries that were assumed to be present", Some(name), ""),
            Self::File(name) => ("files that were not read", Some(name), ""),
            Self::EmptyFile(name) => ("empty files, which the linker ignores", Some(name), ""),
            Self::LocalSymbols => plain("which symbols a version script or -Bsymbolic keeps inside the library"),
            Self::DefaultLibraries => plain("the compiler's default libraries, which were assumed"),
            Self::SystemLibraries => plain("the system's own libraries, which were assumed to be present"),
            Self::Host => plain("the symbols that a plug-in takes from the program that loads it"),
            Self::LinkOrder => plain("the order of libraries, and relocations: give the link command after `--`"),
            Self::LeftToLoader => plain("the symbols that this shared library leaves for the loader to find"),
            Self::LoadingTheOutput => plain("whether the output will load: check that file too"),
            Self::RunTimeLoads => plain("libraries that are opened while the program runs"),
            Self::HostCode => plain("the host's symbols and types: give its libraries with --against"),
            Self::TypesOf(name) => (
                "types, which were not compared where a file has no debug information for them",
                Some(name),
                "; compile with -g or /Z7, or name the folder of its debug files with --debug-dir",
            ),
            Self::SignatureOf(name) => (
                "signatures that the caller's debug information lacks, so that only types of the same names were compared",
                Some(name),
                "; GCC records those of C and C++ with -g, and Clang most with -O1 -g",
            ),
            Self::ExportTypes(name) => (
                "the types of exports that the debug information does not describe",
                Some(name),
                "; compile them with -g or /Z7",
            ),
            Self::PrivateType(name) => ("types that were taken to be private", Some(name), ""),
            Self::LayoutOf(name) => (
                "opaque handles, and other types that a side does not describe",
                Some(name),
                "; for a class, compile with Clang's -fstandalone-debug or GCC's -femit-class-debug-always",
            ),
        }
    }
}

pub fn describe_unexamined(all: &BTreeSet<Unexamined>) -> Vec<String> {
    let describe = |alike: &[&Unexamined]| {
        let (phrase, _, advice) = alike[0].parts();
        let names: Vec<&str> = alike.iter().filter_map(|item| item.parts().1).collect();
        let shown = names[..names.len().min(MAX_NAMES_SHOWN)].join(", ");
        match names.len().saturating_sub(MAX_NAMES_SHOWN) {
            _ if names.is_empty() => phrase.to_owned(),
            0 => format!("{phrase}: {shown}{advice}"),
            rest => format!("{phrase}: {shown} and {rest} more{advice}"),
        }
    };
    Vec::from_iter(all).chunk_by(|one, other| discriminant(*one) == discriminant(*other)).map(describe).collect()
}
