//! What a file's symbols reveal about the runtime that it was built for.

use std::fmt;
use std::rc::Rc;

use crate::binary::{BinaryFormat, BinaryKind, Symbol, WindowsToolchain};
use crate::diagnose::unit::{UndefinedReference, Unit};
use crate::symbol::{CxxName, Identifier, Mangling, StandardLibrary, SymbolRole};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Crt {
    Ucrt,
    Msvcrt,
}

impl Crt {
    /// The CRT that this DLL is, or that this member imports from.
    pub(super) fn defined_by(unit: &Unit<'_>) -> Option<Self> {
        Self::of_dll(unit.binary.soname.filter(|_| unit.binary.format == BinaryFormat::Coff)?)
    }

    pub(super) fn of_dll(name: &str) -> Option<Self> {
        let dll = name.to_ascii_lowercase();
        let is_ucrt = dll.starts_with("ucrtbase") || dll.starts_with("api-ms-win-crt-");
        is_ucrt.then_some(Self::Ucrt).or((dll == "msvcrt.dll").then_some(Self::Msvcrt))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Exceptions {
    Dwarf,
    Seh,
    Sjlj,
}

impl Exceptions {
    pub(super) fn from_symbol(identifier: &str) -> Option<Self> {
        match ["__gxx_personality_", "__gcc_personality_"].iter().find_map(|start| identifier.strip_prefix(start)) {
            Some("v0") => Some(Self::Dwarf),
            Some("seh0") => Some(Self::Seh),
            Some("sj0") => Some(Self::Sjlj),
            _ => identifier.starts_with("_Unwind_SjLj_").then_some(Self::Sjlj),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Threads {
    Posix,
    Win32,
}

impl Threads {
    /// The thread model that defines this symbol. Before GCC 13, only the posix model has `std::thread` and related
    /// types.
    pub(super) fn from_reference(reference: &UndefinedReference<'_>) -> Option<Self> {
        const CLASSES: [&str; 5] = ["thread", "condition_variable", "__future_base", "__once_call", "__once_callable"];
        let identifier = reference.c_name().identifier;
        let is_in_class = |name: &CxxName| {
            name.standard_library() == Some(StandardLibrary::Libstdcxx)
                && name.path.ancestry().any(|part| part.identifier.as_str().is_some_and(|it| CLASSES.contains(&it)))
        };
        if identifier.starts_with("__gthr_win32_") {
            Some(Self::Win32)
        } else {
            let is_std = reference.outermost_scope() == Some("std") && reference.name.as_ref().is_some_and(is_in_class);
            (is_std || identifier == "__once_proxy").then_some(Self::Posix)
        }
    }

    pub(super) fn of_compiler(unit: &Unit<'_>) -> Option<Self> {
        let banner = unit.binary.compiler_banner?;
        banner.contains("posix").then_some(Self::Posix).or(banner.contains("win32").then_some(Self::Win32))
    }
}

macro_rules! display_as {
    ($type:ty { $($variant:ident => $text:literal),* }) => {
        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(match self { $(Self::$variant => $text),* })
            }
        }
    };
}

display_as!(Crt { Ucrt => "the UCRT", Msvcrt => "msvcrt.dll" });
display_as!(Exceptions { Dwarf => "DWARF", Seh => "SEH", Sjlj => "SJLJ" });
display_as!(Threads { Posix => "posix", Win32 => "win32" });

/// The first toolchain that any of a link's own objects shows.
pub(in crate::diagnose) fn windows_toolchain(own: &[Rc<Unit<'_>>]) -> Option<WindowsToolchain> {
    let mut objects =
        own.iter().filter(|unit| unit.binary.format == BinaryFormat::Coff && unit.binary.kind == BinaryKind::Object);
    objects.find_map(|unit| unit.binary.windows_toolchain)
}

/// Whether a C++ runtime would define this name: it is in a reserved namespace, or is one of the runtime's few globals.
pub(in crate::diagnose) fn is_cxx_runtime(name: &CxxName) -> bool {
    let Some(outermost) = name.path.ancestry().last() else { return false };
    match &outermost.identifier {
        Identifier::Source(scope) if name.path.scope.is_some() || name.role.describes_a_type() => {
            matches!(&**scope, "std" | "stdext" | "type_info" | "Concurrency" | "__cxxabiv1")
                || scope.starts_with("__gnu_")
        }
        Identifier::Source(function) => {
            name.mangling == Mangling::Microsoft && (function.starts_with("__") || &**function == "terminate")
        }
        Identifier::Operator(operator) => operator.contains("new") || operator.contains("delete"),
        Identifier::Enclosing(function) => is_cxx_runtime(function),
        Identifier::Type(_) => matches!(name.role, SymbolRole::TypeInfo | SymbolRole::TypeInfoName),
        // Microsoft's iterators over arrays of objects.
        Identifier::Unnamed(_) => name.mangling == Mangling::Microsoft,
        _ => false,
    }
}

pub(super) fn standard_library<'s>(symbols: impl Iterator<Item = &'s Symbol<'s>>) -> Option<StandardLibrary> {
    symbols.filter_map(|symbol| CxxName::parse(symbol.name)?.standard_library()).next()
}

pub(super) fn is_cxx_library(unit: &Unit<'_>) -> bool {
    library_named(unit).is_some()
}

/// The standard library that this file is, going by its name.
pub(super) fn library_named(unit: &Unit<'_>) -> Option<StandardLibrary> {
    library_called(unit.binary.soname.unwrap_or(unit.file_name()))
}

pub(super) fn library_called(path: &str) -> Option<StandardLibrary> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    match name.split(['.', '-']).next()? {
        "libstdc++" => Some(StandardLibrary::Libstdcxx),
        "libc++" => Some(StandardLibrary::Libcxx),
        "libc++_shared" | "libc++_static" => Some(StandardLibrary::NdkLibcxx),
        "msvcp140" | "msvcp140d" | "msvcprt" | "libcpmt" => Some(StandardLibrary::Microsoft),
        _ => None,
    }
}
