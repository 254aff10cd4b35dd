//! Which libraries belong to a platform or a toolchain, and which libc a file is or needs.

use std::fmt;

use super::names;
use crate::binary::{Binary, BinaryFormat, Os, WindowsToolchain};
use crate::diagnose::CLibrary;
use crate::diagnose::unit::Unit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Libc {
    Glibc,
    Musl,
}

impl Libc {
    /// Identifies a file that is itself a libc, or a member of `libc.a`.
    pub(in crate::diagnose) fn defined_by(unit: &Unit<'_>) -> Option<Self> {
        let binary = &unit.binary;
        let defines = |name| binary.exports().any(|symbol| symbol.name == name);
        if binary.format != BinaryFormat::Elf || binary.needed.len() > 1 {
            None
        } else if binary.soname == Some("libc.so.6") || defines("gnu_get_libc_version") {
            Some(Self::Glibc)
        } else {
            let has_musl_name = binary.soname.unwrap_or(unit.file_name()).starts_with("libc.musl-");
            (has_musl_name || defines("__freadptrinc")).then_some(Self::Musl)
        }
    }

    pub(in crate::diagnose) fn needed_by(binary: &Binary<'_>) -> Option<Self> {
        let loader = binary.interpreter.and_then(|path| path.rsplit('/').next());
        // Android's libc is also `libc.so`, but it has versions.
        let may_be_musl = matches!(binary.target.os, None | Some(Os::Linux))
            && binary.needed.iter().all(|needed| needed.name != "libc.so" || needed.versions.is_empty());
        loader.into_iter().chain(binary.needed.iter().map(|needed| needed.name)).find_map(|name| match name {
            "libc.so.6" | "libm.so.6" => Some(Self::Glibc),
            "libc.so" if may_be_musl => Some(Self::Musl),
            _ if name.starts_with("ld-linux") => Some(Self::Glibc),
            _ => (name.starts_with("ld-musl-") || name.starts_with("libc.musl-")).then_some(Self::Musl),
        })
    }
}

impl fmt::Display for Libc {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::Glibc { "glibc" } else { "musl" })
    }
}

/// `glibc` or `musl`, for a program or shared library that shows which it was linked to.
pub fn libc_needed(binary: &Binary<'_>) -> Option<CLibrary> {
    Libc::needed_by(binary).map(CLibrary::from)
}

pub(in crate::diagnose) fn is_part_of_libc(library: &str) -> bool {
    names::LIBC_PARTS.has(library)
}

pub fn is_system_library(format: BinaryFormat, library: &str) -> bool {
    match format {
        BinaryFormat::Elf => is_part_of_libc(library) || names::ELF_SYSTEM.has(library),
        BinaryFormat::Coff => {
            names::WINDOWS_SYSTEM.has(&dll_stem(library)) || names::WINDOWS_DLLS.has(&library.to_ascii_lowercase())
        }
        BinaryFormat::MachO => library.starts_with("/usr/lib/") || library.starts_with("/System/"),
    }
}

/// The toolchain whose runtime this DLL is part of.
pub(in crate::diagnose) fn toolchain_of_dll(library: &str) -> Option<WindowsToolchain> {
    let stem = dll_stem(library);
    let mingw = names::MINGW_DLLS.has(&stem).then_some(WindowsToolchain::Mingw);
    mingw.or(names::MSVC_DLLS.has(&stem).then_some(WindowsToolchain::Msvc))
}

/// This function and the next two take a library's name in lower case, as it would follow `-l`.
pub(in crate::diagnose) fn is_default_library(stem: &str) -> bool {
    names::UNIX_DEFAULT_LIBRARIES.has(stem)
}

pub(in crate::diagnose) fn is_msvc_library(stem: &str) -> bool {
    names::MSVC_DEFAULT_LIBRARIES.has(stem)
}

pub(in crate::diagnose) fn is_windows_sdk_library(stem: &str) -> bool {
    !is_msvc_library(stem) && (names::WINDOWS_SYSTEM.has(stem) || names::WINDOWS_SDK.has(stem))
}

pub(in crate::diagnose) fn is_import_library_of_windows(stem: &str) -> bool {
    is_windows_sdk_library(stem) || names::WINDOWS_LIBRARIES.has_heading(stem)
}

fn dll_stem(library: &str) -> String {
    library.rsplit_once('.').map_or(library, |(stem, _)| stem).to_ascii_lowercase()
}
