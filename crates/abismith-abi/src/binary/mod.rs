//! Reads ELF, COFF, PE, Mach-O, archives, text stubs and linker scripts into one format-neutral model.
//!
//! A [`FileStore`] maps files and owns what the model borrows from. Nothing that is read is ever run.

mod archive;
mod bitcode;
pub mod bytes;
mod coff;
mod debug_container;
mod directives;
mod elf;
mod elf_loading;
mod elf_relocations;
mod elf_target;
mod gcc_lto;
mod import;
mod loaded;
mod macho;
mod macho_exports;
mod model;
mod pe;
mod script;
mod sections;
mod store;
mod symbol;
mod target;
mod tbd;
#[cfg(test)]
mod tests;
mod universal;

pub use archive::{index_names as archive_index_names, is_thin as is_thin_archive};
pub use bitcode::{recognises as is_bitcode, without_wrapper as bitcode_without_wrapper};
pub use debug_container::{CodeViewSection, DebugContainer};
pub use directives::Directive;
pub use elf::{dynamic_strings, has_appended_data};
pub use elf_loading::{LoaderDemands, interposable_symbols};
pub use elf_relocations::{Addressing, InputSection, ObjectSections, RelocationTarget, object_sections};
pub use loaded::MemoryImage;
pub use model::{
    ArchiveMember, Binary, BinaryFormat, BinaryKind, Compiler, Contents, Lto, NeedKind, NeededLibrary, WindowsToolchain,
};
pub use script::LinkerScript;
pub use sections::{Section, sections};
pub use store::FileStore;
pub use symbol::{Binding, IMPORT_PREFIX, Symbol, SymbolKind, SymbolState, SymbolVersion, Visibility};
pub use target::{Cpu, FloatAbi, Os, Target};

/// A parse error in data whose magic number was recognised. [`FileStore`] adds the file's name.
#[derive(Debug)]
pub struct FormatError(pub String);

pub type ParseResult<T> = Result<T, FormatError>;

impl<E: std::error::Error> From<E> for FormatError {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

pub fn format_error(reason: impl Into<String>) -> FormatError {
    FormatError(reason.into())
}

/// Whether the bytes start like an object, a program, a library or an archive.
pub fn is_binary(data: &[u8]) -> bool {
    let formats =
        [macho::recognises, bitcode::recognises, coff::recognises, archive::recognises, universal::recognises];
    data.starts_with(b"\x7fELF") || data.starts_with(b"MZ") || formats.iter().any(|recognises| recognises(data))
}

/// Reads one object, program or library. `None` means that the bytes are in no such format.
fn parse_binary<'a>(store: &'a FileStore, data: &'a [u8]) -> Option<ParseResult<Binary<'a>>> {
    let binary = match data {
        [0x7f, b'E', b'L', b'F', ..] => elf::parse(store, data),
        [b'M', b'Z', ..] => pe::parse(store, data),
        _ if macho::recognises(data) => macho::parse(store, data),
        _ if bitcode::recognises(data) => bitcode::parse(store, data),
        _ if import::recognises(data) => import::parse_short(store, data),
        _ if coff::recognises(data) => coff::parse(store, data),
        _ => return None,
    };
    Some(binary.map(|binary| Binary { data, ..binary }))
}
