//! The runtime libraries of the consumer's toolchain. They are assumed to be present unless a replacement is given.

mod c_library;
mod libraries;
mod marks;
mod names;
mod profile;
mod system_libraries;

use std::rc::Rc;

pub use c_library::{CLibrary, CrtOption};
pub(super) use libraries::{
    Libc, is_default_library, is_import_library_of_windows, is_msvc_library, is_part_of_libc, is_windows_sdk_library,
    toolchain_of_dll,
};
pub use libraries::{is_system_library, libc_needed};
pub(super) use marks::{Crt, Exceptions, Threads, is_cxx_runtime, windows_toolchain};
pub(super) use profile::standard_library_of;
pub use profile::{Profile, crt_of_dll, profile};
pub(super) use system_libraries::{SystemLibrary, c_library_of, first_glibc_with, system_library_of};

use super::unit::{UndefinedReference, Unit};
use crate::binary::{BinaryFormat, Compiler, Cpu, Os, WindowsToolchain};
use crate::symbol::{Mangling, StandardLibrary};

/// A field is `None` if no file shows its value, and then any value is accepted.
pub(super) struct Runtime {
    format: BinaryFormat,
    is_linux: bool,
    pub(super) toolchain: Option<WindowsToolchain>,
    pub(super) libc: Option<Libc>,
    pub(super) crt: Option<Crt>,
    pub(super) standard_library: Option<StandardLibrary>,
    pub(super) exceptions: Option<Exceptions>,
    pub(super) threads: Option<Threads>,
    /// The files that were given as the C and the C++ runtime.
    pub(super) c_library: Option<String>,
    pub(super) cxx_library: Option<String>,
    /// Whether every library has been read, so that no symbol is assumed to be defined.
    is_complete: bool,
}

/// Whether a load reads the platform's own libraries from a sysroot, or assumes that they are present.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SystemLibraries {
    FromSysroot,
    Assumed,
}

/// A symbol that belongs to a runtime other than the consumer's.
pub(super) enum ForeignRuntime {
    Libc { wanted: Libc, present: Libc },
    Crt { wanted: Crt, present: Crt },
    Toolchain { wanted: WindowsToolchain },
    Exceptions { wanted: Exceptions, present: Exceptions },
    StandardLibrary { wanted: StandardLibrary, present: StandardLibrary },
    Threads { wanted: Threads },
}

impl Runtime {
    pub(super) fn for_link(
        consumer: &Unit<'_>,
        own: &[Rc<Unit<'_>>],
        libraries: &[Rc<Unit<'_>>],
        toolchain: Option<WindowsToolchain>,
    ) -> Self {
        let mut runtime = Self { toolchain, ..Self::given(consumer, libraries) };
        let identifiers = || own.iter().flat_map(|unit| unit.imported_identifiers());
        let is_mingw = runtime.toolchain == Some(WindowsToolchain::Mingw);
        if runtime.toolchain == Some(WindowsToolchain::Msvc) {
            runtime.crt.get_or_insert(Crt::Ucrt);
        }
        let usual = match consumer.binary.target.cpu {
            Cpu::X86_64 if is_mingw => Some(Exceptions::Seh),
            _ => consumer.binary.has_dwarf_unwind_tables.then_some(Exceptions::Dwarf),
        };
        runtime.exceptions = runtime.exceptions.or_else(|| identifiers().find_map(Exceptions::from_symbol)).or(usual);
        runtime.threads = runtime.threads.or_else(|| Threads::of_compiler(consumer));
        let is_gcc_cxx = consumer.binary.compiler == Some(Compiler::Gcc)
            && consumer.binary.symbols.iter().any(|symbol| Mangling::from_symbol(symbol.name).is_some());
        runtime.standard_library = (runtime.standard_library)
            .or_else(|| own.iter().find_map(|unit| marks::standard_library(unit.binary.symbols.iter())))
            .or(is_gcc_cxx.then_some(StandardLibrary::Libstdcxx));
        runtime
    }

    pub(super) fn for_load(
        root: &Unit<'_>,
        loaded: &[Rc<Unit<'_>>],
        libc: Option<Libc>,
        system: SystemLibraries,
    ) -> Self {
        let is_complete = system == SystemLibraries::FromSysroot && root.binary.format == BinaryFormat::Elf;
        let mut runtime = Self { libc, is_complete, ..Self::given(root, loaded) };
        // Two C++ runtimes can share a process, so the one that was read tells us nothing about one that was not.
        let names = loaded.iter().flat_map(|unit| &unit.binary.needed).map(|needed| needed.name);
        let is_read = |name: &str| loaded.iter().any(|unit| unit.binary.soname == Some(name));
        if root.binary.format == BinaryFormat::Elf
            && names.filter(|name| name.contains("c++")).any(|name| !is_read(name))
        {
            (runtime.cxx_library, runtime.standard_library) = (None, None);
        }
        runtime
    }

    pub(super) fn assume_nothing(&mut self) {
        self.is_complete = true;
    }

    fn given(consumer: &Unit<'_>, libraries: &[Rc<Unit<'_>>]) -> Self {
        let target = &consumer.binary.target;
        let fitting = || libraries.iter().filter(|unit| unit.binary.format == consumer.binary.format);
        let libc = fitting().find_map(|unit| Some((Libc::defined_by(unit)?, unit)));
        let crt = fitting().find_map(|unit| Some((Crt::defined_by(unit)?, unit)));
        let lib_system = fitting().find(|unit| unit.binary.soname.is_some_and(|name| name.contains("/libSystem.")));
        let cxx: Vec<_> = fitting().filter(|unit| marks::is_cxx_library(unit)).collect();
        let cxx_exports =
            || cxx.iter().flat_map(|unit| unit.binary.exports().map(|it| unit.c_name(it.name).identifier));
        let c_library = libc.map(|(_, unit)| unit).or(crt.map(|(_, unit)| unit)).or(lib_system);
        Self {
            format: consumer.binary.format,
            is_linux: consumer.binary.format == BinaryFormat::Elf && matches!(target.os, None | Some(Os::Linux)),
            toolchain: None,
            libc: libc.map(|(libc, _)| libc),
            crt: crt.map(|(crt, _)| crt),
            standard_library: cxx.first().and_then(|unit| marks::library_named(unit)),
            exceptions: cxx_exports().find_map(Exceptions::from_symbol),
            threads: None,
            c_library: c_library.map(|unit| unit.file.clone()),
            cxx_library: cxx.first().map(|unit| unit.file.clone()),
            is_complete: false,
        }
    }

    /// Whether the runtime that is assumed to be present defines this symbol.
    pub(super) fn provides(&self, reference: &UndefinedReference<'_>) -> bool {
        if self.is_complete || reference.symbol.library.is_some() || self.foreign_runtime(reference).is_some() {
            return false;
        }
        if reference.is_mangled() {
            let Some(name) = reference.name.as_ref().filter(|name| is_cxx_runtime(name)) else { return false };
            // libc++ leaves `new`, exceptions and RTTI to a library of their own.
            let is_in_libcxxabi =
                self.standard_library == Some(StandardLibrary::Libcxx) && name.standard_library().is_none();
            return self.cxx_library.is_none() || is_in_libcxxabi;
        }
        // Apple marks variants with a suffix, such as `$INODE64`.
        let name = reference.c_name().identifier.split('$').next().unwrap_or_default();
        let assumes_c = self.c_library.is_none();
        names::DRIVER_LIBRARIES.has(name)
            || match self.format {
                BinaryFormat::Coff => {
                    let is_msvc = self.toolchain == Some(WindowsToolchain::Msvc);
                    let is_mingw = self.toolchain == Some(WindowsToolchain::Mingw);
                    names::WIN32.has(name)
                        || ["IID_", "CLSID_", "GUID_"].iter().any(|start| name.starts_with(start))
                        || assumes_c && (names::UCRT.has(name) || names::MSVCRT.has(name))
                        || !is_msvc && (names::MINGW.has(name) || names::MINGW_SUPPORT.has(name))
                        || !is_mingw && (names::MSVC_SUPPORT.has(name) || names::MSVC_LIBRARIES.has(name))
                        // MinGW has its own copies of standard functions that Microsoft's headers define inline.
                        || names::MINGW.has(name) && names::MUSL.has(name) && !name.starts_with("pthread_")
                }
                _ if self.libc == Some(Libc::Musl) => assumes_c && names::MUSL.has(name),
                _ => names::GLIBC_PARTS.has(name) || assumes_c && newest_glibc_has(name),
            }
    }

    /// Whether this looks like a support routine of a compiler, or a function of Apple's or a BSD's libc. There are too
    /// many of those to list.
    pub(super) fn may_provide(&self, reference: &UndefinedReference<'_>) -> bool {
        let name = reference.c_name().identifier;
        let is_reserved =
            name.strip_prefix('_').is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_uppercase()));
        let is_of_given_libc = self.is_linux && self.c_library.is_some() && newest_glibc_has(name);
        let is_fortran_module = name.contains("_MOD_");
        let is_pinned = reference.symbol.library.is_some() || reference.symbol.version.is_some();
        if reference.is_mangled() || self.is_complete || is_pinned {
            return false;
        }
        let is_other_unix = !self.is_linux && self.format != BinaryFormat::Coff && self.c_library.is_none();
        is_reserved && !is_fortran_module && !is_of_given_libc
            || is_other_unix && names::OTHER_UNIX.has(name.split('$').next().unwrap_or_default())
    }

    pub(super) fn foreign_runtime(&self, reference: &UndefinedReference<'_>) -> Option<ForeignRuntime> {
        let name = reference.c_name().identifier;
        if let Some(foreign) = self.foreign_toolchain(reference, name) {
            return Some(foreign);
        }
        if let Some((wanted, present)) = Exceptions::from_symbol(name).zip(self.exceptions).filter(|(a, b)| a != b) {
            // SEH and DWARF both unwind by tables and share `_Unwind_Resume`. Only Windows has a choice of model.
            return (self.format == BinaryFormat::Coff).then_some(ForeignRuntime::Exceptions { wanted, present });
        }
        if let Some(wanted) = Threads::from_reference(reference).filter(|_| self.format == BinaryFormat::Coff) {
            let is_other_model = wanted == Threads::Win32 && self.threads == Some(Threads::Posix)
                || wanted == Threads::Posix && reference.is_mangled() && self.threads == Some(Threads::Win32);
            let is_lacking =
                self.cxx_library.is_some() && (reference.is_mangled() || reference.unit.binary.is_linked());
            if is_other_model || is_lacking {
                return Some(ForeignRuntime::Threads { wanted });
            }
        }
        if let Some(cxx) = reference.name.as_ref().filter(|name| is_cxx_runtime(name)) {
            let libraries = cxx.standard_library().zip(self.standard_library);
            return libraries
                .filter(|(a, b)| a != b)
                .map(|(wanted, present)| ForeignRuntime::StandardLibrary { wanted, present });
        }
        let is_glibc_symbol = || names::GLIBC.has(name) || names::GLIBC_PARTS.has(name) || names::NEWER_GLIBC.has(name);
        match (self.libc, self.crt) {
            (Some(present @ Libc::Musl), _)
                if is_glibc_symbol() && !musl_provides(name) && name != "__stack_chk_fail_local" =>
            {
                Some(ForeignRuntime::Libc { wanted: Libc::Glibc, present })
            }
            (Some(present @ Libc::Glibc), _) if names::MUSL_MARKS.has(name) => {
                Some(ForeignRuntime::Libc { wanted: Libc::Musl, present })
            }
            (_, Some(present @ Crt::Msvcrt)) if names::UCRT_MARKS.has(name) || only_ucrt_has(name) => {
                Some(ForeignRuntime::Crt { wanted: Crt::Ucrt, present })
            }
            (_, Some(present @ Crt::Ucrt)) if names::MSVCRT_MARKS.has(name) => {
                Some(ForeignRuntime::Crt { wanted: Crt::Msvcrt, present })
            }
            _ => None,
        }
    }

    fn foreign_toolchain(&self, reference: &UndefinedReference<'_>, name: &str) -> Option<ForeignRuntime> {
        let binary = &reference.unit.binary;
        let present = self.toolchain.filter(|present| binary.windows_toolchain != Some(*present))?;
        let mangling = reference.name.as_ref().filter(|name| is_cxx_runtime(name)).map(|name| name.mangling);
        let is_stack_probe = matches!((binary.target.cpu, name), (Cpu::X86_64, "__chkstk") | (Cpu::X86, "_chkstk"));
        let wanted = match mangling {
            Some(mangling) => mangling.into(),
            None if names::MSVC_SUPPORT.has(name) || is_stack_probe => WindowsToolchain::Msvc,
            None if names::MINGW_SUPPORT.has(name) => WindowsToolchain::Mingw,
            None if names::MINGW.has(name) && name.starts_with("pthread_") => binary.windows_toolchain?,
            None => return None,
        };
        (wanted != present).then_some(ForeignRuntime::Toolchain { wanted })
    }
}

fn only_ucrt_has(name: &str) -> bool {
    names::UCRT.has(name) && ![&names::MSVCRT, &names::MINGW, &names::WIN32].iter().any(|list| list.has(name))
}

/// Whether every C library has a function of this name.
pub(super) fn is_standard_c(name: &str) -> bool {
    names::MUSL.has(name) && names::GLIBC.has(name)
}

pub(super) fn newest_glibc_has(name: &str) -> bool {
    names::GLIBC.has(name) || names::NEWER_GLIBC.has(name)
}

pub(super) fn musl_provides(name: &str) -> bool {
    names::MUSL.has(name)
}

/// Whether the linker itself defines this symbol. `_fltused` is a marker that no code refers to, and GNU ld accepts it
/// as undefined.
pub(super) fn linker_defines(reference: &UndefinedReference<'_>) -> bool {
    let name = reference.c_name().identifier;
    names::LINKER_DEFINED.has(name) || name == "_fltused"
}
