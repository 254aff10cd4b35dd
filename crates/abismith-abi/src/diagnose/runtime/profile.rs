//! The runtimes that one binary was built for, as far as the binary reveals them.

use std::path::PathBuf;

use super::marks::{self, is_cxx_runtime};
use super::{Crt, Libc, is_msvc_library, names};
use crate::binary::{Binary, BinaryFormat, Directive, WindowsToolchain};
use crate::diagnose::CLibrary;
use crate::diagnose::CrtOption;
use crate::diagnose::causes::default_library;
use crate::diagnose::unit::Unit;
use crate::symbol::{CxxName, StandardLibrary};

pub struct Profile {
    /// A libc, or a Windows CRT.
    pub c_library: Option<CLibrary>,
    pub cxx_library: Option<StandardLibrary>,
    /// For an object: the toolchain whose support routines, default libraries or C++ runtime it must be linked with.
    pub tied_to: Option<WindowsToolchain>,
}

pub fn profile(binary: &Binary<'_>) -> Profile {
    let unit = Unit::new(PathBuf::new(), None, binary.clone());
    let c_library = match binary.format {
        BinaryFormat::Coff => crt(&unit),
        BinaryFormat::Elf => Libc::needed_by(binary).or_else(|| Libc::defined_by(&unit)).map(CLibrary::from),
        BinaryFormat::MachO => Some(CLibrary::LibSystem),
    };

    let is_windows_object = binary.format == BinaryFormat::Coff && !binary.is_linked();
    let tied_to = binary.imports().filter(|_| is_windows_object).find_map(|symbol| {
        let identifier = unit.c_name(symbol.name).identifier;
        match CxxName::parse(symbol.name).filter(is_cxx_runtime).map(|name| name.mangling) {
            Some(mangling) => Some(mangling.into()),
            None if names::MSVC_SUPPORT.has(identifier) => Some(WindowsToolchain::Msvc),
            None => names::MINGW_SUPPORT.has(identifier).then_some(WindowsToolchain::Mingw),
        }
    });
    let asks_for_msvc_library = |directive: &Directive<'_>| matches!(directive, Directive::DefaultLibrary(name) if is_msvc_library(&default_library::stem(name)));
    let tied_to = tied_to.or(binary.directives.iter().any(asks_for_msvc_library).then_some(WindowsToolchain::Msvc));
    Profile { c_library, cxx_library: standard_library_of(binary), tied_to }
}

pub(in crate::diagnose) fn standard_library_of(binary: &Binary<'_>) -> Option<StandardLibrary> {
    let mut named = binary.needed.iter().map(|needed| needed.name).chain(binary.soname);
    named.find_map(marks::library_called).or_else(|| marks::standard_library(binary.symbols.iter()))
}

/// The CRT that a DLL is, or is part of. Visual C++ had one of its own for each release until 2015.
pub fn crt_of_dll(name: &str) -> Option<CLibrary> {
    let dll = name.to_ascii_lowercase();
    let versioned_crt = || {
        dll.strip_suffix(".dll").filter(|stem| stem.starts_with("msvcr")).map(|stem| CLibrary::Other(stem.to_owned()))
    };
    Crt::of_dll(&dll).map(CLibrary::from).or_else(versioned_crt)
}

fn crt(unit: &Unit<'_>) -> Option<CLibrary> {
    let by_dll = unit.binary.needed.iter().find_map(|needed| crt_of_dll(needed.name));
    let by_directive = || {
        unit.binary.directives.iter().find_map(|directive| {
            let Directive::DefaultLibrary(library) = directive else { return None };
            CrtOption::of_default_library(library.to_ascii_lowercase().trim_end_matches(".lib")).map(CLibrary::UcrtWith)
        })
    };
    let by_name = |identifier| {
        names::UCRT_MARKS
            .has(identifier)
            .then_some(Crt::Ucrt)
            .or(names::MSVCRT_MARKS.has(identifier).then_some(Crt::Msvcrt))
    };
    by_dll.or_else(by_directive).or_else(|| unit.imported_identifiers().find_map(by_name).map(CLibrary::from))
}
