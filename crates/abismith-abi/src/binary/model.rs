//! What a file holds, whatever its format.

use std::fmt;

use super::{Directive, LinkerScript, LoaderDemands, Symbol, Target};
use crate::symbol::Mangling;

#[derive(Debug)]
pub enum Contents<'a> {
    Binary(Box<Binary<'a>>),
    /// A static or import library. Members that are not binaries are left out.
    Archive(Vec<ArchiveMember<'a>>),
    /// Alternatives for several targets: the slices of a universal file, or the targets of a `.tbd`.
    Universal(Vec<Contents<'a>>),
    Script(LinkerScript<'a>),
}

#[derive(Debug)]
pub struct ArchiveMember<'a> {
    pub name: &'a str,
    pub binary: Binary<'a>,
}

impl<'a> Contents<'a> {
    /// Every binary inside, with its name if it is an archive member.
    pub fn binaries(&self) -> Vec<(Option<&'a str>, &Binary<'a>)> {
        match self {
            Self::Binary(binary) => vec![(None, binary)],
            Self::Archive(members) => members.iter().map(|member| (Some(member.name), &member.binary)).collect(),
            Self::Universal(slices) => slices.iter().flat_map(Self::binaries).collect(),
            Self::Script(_) => Vec::new(),
        }
    }
}

/// The family of containers. PE images, COFF objects and import members are all `Coff`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryFormat {
    Elf,
    Coff,
    MachO,
}

impl fmt::Display for BinaryFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Elf => "ELF",
            Self::Coff => "PE/COFF",
            Self::MachO => "Mach-O",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryKind {
    Object,
    Program,
    SharedLibrary,
    /// A member of an import library that represents one export of the DLL named by `soname`.
    Import,
    /// A member of an import library that is the head or tail of the DLL's import table, and defines nothing to call.
    ImportTable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    Gcc,
    Clang,
    Msvc,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WindowsToolchain {
    Mingw,
    Msvc,
}

impl WindowsToolchain {
    pub fn other(self) -> Self {
        match self {
            Self::Mingw => Self::Msvc,
            Self::Msvc => Self::Mingw,
        }
    }
}

impl fmt::Display for WindowsToolchain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Mingw => "MinGW",
            Self::Msvc => "MSVC",
        })
    }
}

/// On Windows each toolchain has a mangling of its own.
impl From<Mangling> for WindowsToolchain {
    fn from(mangling: Mangling) -> Self {
        match mangling {
            Mangling::Itanium => Self::Mingw,
            Mangling::Microsoft => Self::Msvc,
        }
    }
}

/// A compiler's intermediate code, in an object that has no machine code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lto {
    Gcc,
    Llvm,
    Msvc,
}

/// A shared library that a program or library depends on.
#[derive(Debug, Clone)]
pub struct NeededLibrary<'a> {
    pub name: &'a str,
    pub need: NeedKind,
    /// The symbol versions that the library must define.
    pub versions: Vec<&'a str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NeedKind {
    Required,
    /// Required, and the dependent library exports all of its symbols too.
    Reexported,
    /// Loaded at the first call.
    Delayed,
    /// May be absent.
    Optional,
}

impl<'a> NeededLibrary<'a> {
    pub(super) fn new(name: &'a str, need: NeedKind) -> Self {
        Self { name, need, versions: Vec::new() }
    }

    /// Whether this names a Windows API set, which the loader maps to a DLL and which is seldom a file.
    pub fn is_api_set(name: &str) -> bool {
        name.get(..7).is_some_and(|start| ["api-ms-", "ext-ms-"].iter().any(|set| start.eq_ignore_ascii_case(set)))
    }
}

/// One object, program or shared library.
#[derive(Debug, Clone)]
pub struct Binary<'a> {
    pub format: BinaryFormat,
    pub kind: BinaryKind,
    pub target: Target,
    /// Known only where the file says so.
    pub compiler: Option<Compiler>,
    /// The version banner of MinGW's GCC. In some builds it ends with the thread model.
    pub compiler_banner: Option<&'a str>,
    /// Known only where the file shows it, which a short-form import member does not.
    pub windows_toolchain: Option<WindowsToolchain>,
    /// Read only for COFF objects, where it shows which of MinGW's exception models is used.
    pub has_dwarf_unwind_tables: bool,
    pub lto: Option<Lto>,
    /// Why `symbols` is incomplete. Such an archive member has only the symbols that the archive's index lists.
    pub not_inspected: Option<&'static str>,
    pub interpreter: Option<&'a str>,
    /// Read only for ELF.
    pub loader_demands: LoaderDemands,
    /// The major and minor version in a PE header. Microsoft's linker writes that of its toolset.
    pub linker_version: Option<(u8, u8)>,
    /// The name that dependents record: a soname, an install name or a DLL's name.
    pub soname: Option<&'a str>,
    pub needed: Vec<NeededLibrary<'a>>,
    /// Folders searched for the dependencies of this file and of everything that it loads: `DT_RPATH`, `LC_RPATH`.
    pub rpath: Vec<&'a str>,
    /// Folders searched for this file's direct dependencies only: `DT_RUNPATH`.
    pub runpath: Vec<&'a str>,
    /// The symbol versions that this library defines.
    pub versions: Vec<&'a str>,
    /// For programs and libraries: imports, exports, then the unexported definitions that survive stripping.
    pub symbols: Vec<Symbol<'a>>,
    pub directives: Vec<Directive<'a>>,
    /// The sections of machine code.
    pub code: Vec<&'a [u8]>,
    /// The whole file or member.
    pub data: &'a [u8],
}

impl<'a> Binary<'a> {
    pub fn new(format: BinaryFormat, kind: BinaryKind, target: Target) -> Self {
        Self {
            format,
            kind,
            target,
            compiler: None,
            compiler_banner: None,
            windows_toolchain: None,
            has_dwarf_unwind_tables: false,
            lto: None,
            not_inspected: None,
            interpreter: None,
            loader_demands: LoaderDemands::default(),
            linker_version: None,
            soname: None,
            needed: Vec::new(),
            rpath: Vec::new(),
            runpath: Vec::new(),
            versions: Vec::new(),
            symbols: Vec::new(),
            directives: Vec::new(),
            code: Vec::new(),
            data: &[],
        }
    }

    /// Whether this is the output of a link: a program or a shared library.
    pub fn is_linked(&self) -> bool {
        matches!(self.kind, BinaryKind::Program | BinaryKind::SharedLibrary)
    }

    /// The definitions that another file can bind to. Between objects, that includes hidden ones.
    pub fn exports(&self) -> impl Iterator<Item = &Symbol<'a>> {
        self.symbols.iter().filter(|symbol| self.is_export(symbol))
    }

    /// The definitions that no other file can bind to.
    pub fn unexported(&self) -> impl Iterator<Item = &Symbol<'a>> {
        self.symbols.iter().filter(|symbol| symbol.is_defined() && !self.is_export(symbol))
    }

    /// The references that another file must or may satisfy.
    pub fn imports(&self) -> impl Iterator<Item = &Symbol<'a>> {
        self.symbols.iter().filter(|symbol| !symbol.is_defined())
    }

    /// Whether C names start with an underscore here: in Mach-O, and in 32-bit x86 COFF until it is linked.
    pub fn prefixes_underscore(&self) -> bool {
        match self.format {
            BinaryFormat::Elf => false,
            BinaryFormat::Coff => self.target.cpu == super::Cpu::X86 && !self.is_linked(),
            BinaryFormat::MachO => true,
        }
    }

    pub fn is_export(&self, symbol: &Symbol<'_>) -> bool {
        use super::Visibility::{Hidden, Local, Public};
        symbol.is_defined()
            && self.kind != BinaryKind::ImportTable
            && match symbol.visibility {
                Public => true,
                Hidden => !self.is_linked(),
                Local => false,
            }
    }
}
