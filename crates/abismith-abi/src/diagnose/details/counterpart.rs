//! How a wanted symbol differs from its counterpart in a library.

use std::fmt;

use crate::binary::WindowsToolchain;
use crate::diagnose::Code;
use crate::symbol::{CallingConvention, StandardLibrary, StringAbi};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Mismatch {
    CxxAbi {
        wanted: WindowsToolchain,
    },
    StandardLibrary {
        wanted: StandardLibrary,
        offered: StandardLibrary,
    },
    StringAbi {
        wanted: StringAbi,
        offered: StringAbi,
    },
    DebugMode {
        is_in_caller: bool,
    },
    CallingConvention {
        wanted: CallingConvention,
        offered: CallingConvention,
    },
    /// The import library's names do not show their convention.
    Undecorated {
        wanted: CallingConvention,
    },
    Decoration(Decoration),
    ImportOfStatic,
    DataWithoutImport,
    WantedAsCxx,
    WantedAsC,
    HiddenReference,
    NotExported,
    /// The exact symbol is exported, but by a library that is not searched for this file's references.
    NotSearched,
    VersionMark {
        mark: VersionMark,
        wanted: Option<String>,
        offered: Option<String>,
    },
    /// Classes of `std` that are libc++'s on one side, and Microsoft's on the other.
    UnportedTypes {
        types: Vec<String>,
        is_in_caller: bool,
    },
    NoRtti,
    Signature,
    SymbolVersion {
        wanted: String,
    },
    /// The library has the symbol only at a version that new links do not bind to.
    OnlyOldVersions,
}

/// What one side adds to a C name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Decoration {
    Fortran,
    LeadingUnderscore,
    /// Both have 64-bit integers.
    Ilp64Spelling,
    Ilp64,
    /// On a 32-bit CPU, one side has offsets or times of 64 bits.
    LargeFiles,
    VersionSuffix,
}

/// The part of a C++ name that carries a library's version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum VersionMark {
    InlineNamespace,
    AbiTag,
}

impl fmt::Display for VersionMark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::InlineNamespace => "inline namespace",
            Self::AbiTag => "ABI tag",
        })
    }
}

impl Mismatch {
    pub(super) fn describe(&self, user: &str, library: &str) -> (Code, String) {
        let age = |abi: &StringAbi| if *abi == StringAbi::Old { "old" } else { "new" };
        match self {
            Self::CxxAbi { wanted: WindowsToolchain::Mingw } => {
                (Code::CxxAbiMismatch, format!("{user} uses MinGW's C++ ABI, but {library} uses Microsoft's"))
            }
            Self::CxxAbi { wanted: WindowsToolchain::Msvc } => {
                (Code::CxxAbiMismatch, format!("{user} uses Microsoft's C++ ABI, but {library} uses MinGW's"))
            }
            Self::StandardLibrary { wanted, offered } => {
                (Code::CxxStdlibMismatch, format!("{user} uses {wanted}, but {library} uses {offered}"))
            }
            Self::StringAbi { wanted, offered } => (
                Code::Cxx11StringAbi,
                format!("{user} uses libstdc++'s {} string ABI, but {library} uses the {}", age(wanted), age(offered)),
            ),
            Self::DebugMode { is_in_caller } => {
                let (with, without) = if *is_in_caller { (user, library) } else { (library, user) };
                (Code::CxxDebugMode, format!("{with} was compiled with _GLIBCXX_DEBUG, but {without} was not"))
            }
            Self::CallingConvention { wanted, offered } => {
                (Code::CallingConvention, format!("{user} calls with {wanted}, but {library} defines with {offered}"))
            }
            Self::Undecorated { wanted } => {
                (Code::CallingConvention, format!("{user} calls with {wanted}, but {library} offers undecorated names"))
            }
            Self::Decoration(decoration) => {
                let what = match decoration {
                    Decoration::Fortran => "the underscores or capitals that Fortran compilers give to names",
                    Decoration::LeadingUnderscore => "a leading underscore",
                    Decoration::Ilp64Spelling => "how they mark 64-bit integers",
                    Decoration::Ilp64 => "the suffix that marks 64-bit integers (ILP64)",
                    Decoration::LargeFiles => "the suffix that marks 64-bit file offsets or times",
                    Decoration::VersionSuffix => "the version at the end of a name",
                };
                (Code::NameDecoration, format!("{user} and {library} differ in {what}"))
            }
            Self::ImportOfStatic => (
                Code::DllimportMismatch,
                format!("{user} declares symbols dllimport, but {library} defines them statically"),
            ),
            Self::DataWithoutImport => (
                Code::DllimportMismatch,
                format!("{user} uses data without dllimport, but {library} offers it from a DLL"),
            ),
            Self::WantedAsCxx => {
                (Code::ExternCMismatch, format!("{user} wants a C++ name, but {library} offers a C name"))
            }
            Self::WantedAsC => {
                (Code::ExternCMismatch, format!("{user} wants a C name, but {library} offers a C++ name"))
            }
            Self::HiddenReference => {
                (Code::SymbolHidden, format!("{user} declares symbols hidden, so it cannot take them from {library}"))
            }
            Self::NotExported => {
                (Code::SymbolHidden, format!("{library} defines symbols that {user} wants, but does not export them"))
            }
            Self::NotSearched => (
                Code::MissingLibrary,
                format!("{user} wants symbols that are in {library}, but does not look for them there"),
            ),
            Self::VersionMark { mark, wanted, offered } => {
                let expected = wanted.as_ref().map_or(format!("no {mark}"), |wanted| format!("the {mark} {wanted}"));
                let offered = offered.as_deref().unwrap_or("none");
                (Code::InlineNamespace, format!("{user} expects {expected}, but {library} has {offered}"))
            }
            Self::UnportedTypes { types, is_in_caller } => {
                let (ours, theirs) = if *is_in_caller { (user, library) } else { (library, user) };
                let types = Vec::from_iter(types.iter().map(|name| format!("std::{name}"))).join(", ");
                (Code::UntestedStdType, format!("{ours} has libc++'s {types}, but {theirs} has Microsoft's"))
            }
            Self::NoRtti => {
                (Code::RttiMismatch, format!("{user} needs type information, but {library} was built without RTTI"))
            }
            Self::Signature => {
                (Code::SignatureMismatch, format!("{user} and {library} give the same name different types"))
            }
            Self::SymbolVersion { wanted } => (
                Code::SymbolVersion,
                format!("{user} wants symbols at version {wanted}, but {library} does not have them at that version"),
            ),
            Self::OnlyOldVersions => (
                Code::SymbolVersion,
                format!("{user} wants symbols that {library} keeps only for programs linked to its older versions"),
            ),
        }
    }
}
