//! Import libraries and a `.def` file, made from a DLL's export table.

use std::fmt::Write as _;
use std::io::Cursor;
use std::path::Path;

use abismith_common::{Error, Result};
use ar_archive_writer::{COFFShortExport, MachineTypes, write_import_library};

use crate::binary::{Binary, BinaryFormat, Contents, Cpu, FileStore, Symbol, SymbolKind, WindowsToolchain};

pub struct ImportLibraries {
    /// Each file's name and bytes: for MSVC, for MinGW, and the `.def`.
    pub files: [(String, Vec<u8>); 3],
    /// Whether some 32-bit function may be `__stdcall` without showing it.
    pub assumes_cdecl: bool,
}

pub fn from_dll(path: &Path) -> Result<ImportLibraries> {
    let refuse = |why: &str| Error::input(format!("cannot make an import library for {}: {why}", path.display()));
    let store = FileStore::default();
    let dll = match store.read(path)? {
        Contents::Binary(binary) if binary.format == BinaryFormat::Coff && binary.is_linked() => binary,
        _ => return Err(refuse("it is not a DLL")),
    };
    let machine = match dll.target.cpu {
        Cpu::X86 => MachineTypes::I386,
        Cpu::X86_64 => MachineTypes::AMD64,
        Cpu::Aarch64 => MachineTypes::ARM64,
        Cpu::Arm(_) => MachineTypes::ARMNT,
        _ => return Err(refuse(&format!("{} is not supported", dll.target.cpu_name()))),
    };
    // The loader looks for the file's name, whatever name is recorded inside it.
    let file_name = path.file_name().and_then(|name| name.to_str()).ok_or_else(|| refuse("its name is not UTF-8"))?;
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let exports = exports(&dll, stem);
    if exports.is_empty() {
        return Err(
            refuse("it exports nothing").help("mark its functions __declspec(dllexport), or list them in a .def file")
        );
    }
    let mut names = exports.iter().map(|export| export.name.as_str()).chain([file_name]);
    if let Some(name) = names.find(|name| name.is_empty() || name.contains(|c: char| c == '"' || c.is_control())) {
        return Err(refuse(&format!("a .def file cannot hold the name `{name}`")));
    }

    let members: Vec<COFFShortExport> =
        exports.iter().map(|export| export.member(machine, dll.windows_toolchain)).collect();
    let mut library = Cursor::new(Vec::new());
    let (mingw, whole_archive_compat) = (false, false);
    write_import_library(&mut library, file_name, &members, machine, mingw, whole_archive_compat, &[])
        .map_err(|error| refuse(&error.to_string()))?;
    // GNU ld and lld read Microsoft's form too, so the two differ only in the name that each linker looks for.
    let mut library = library.into_inner();
    if !file_name.to_ascii_lowercase().ends_with(".dll") {
        rename_members(&mut library);
    }
    let is_undecorated =
        |export: &Export| !export.is_data && !export.name.contains('@') && !export.name.starts_with("_Z");
    let files = [
        (format!("{stem}.lib"), library.clone()),
        (format!("lib{}.dll.a", stem.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(stem)), library),
        (format!("{stem}.def"), def_file_text(file_name, &exports).into_bytes()),
    ];
    Ok(ImportLibraries { files, assumes_cdecl: machine == MachineTypes::I386 && exports.iter().any(is_undecorated) })
}

/// GNU ld sorts the parts of an import table only if the members' names end with `.dll`. Otherwise the linked program
/// crashes.
fn rename_members(archive: &mut [u8]) {
    const HEADER: usize = 60;
    let mut at = b"!<arch>\n".len();
    while let Some(header) = archive.get_mut(at..at + HEADER) {
        if !matches!(header[..16].trim_ascii_end(), b"/" | b"//") {
            header[..16].copy_from_slice(b"import.dll/     ");
        }
        let size: usize =
            String::from_utf8_lossy(&header[48..58]).trim().parse().expect("the writer gives each a size");
        at += HEADER + size.next_multiple_of(2);
    }
}

struct Export {
    name: String,
    /// Set if the DLL exports it by ordinal only.
    only_ordinal: Option<u16>,
    is_data: bool,
}

fn exports(dll: &Binary<'_>, stem: &str) -> Vec<Export> {
    let export = |symbol: &Symbol<'_>| {
        let only_ordinal = symbol.ordinal.filter(|_| symbol.is_ordinal_only());
        let identifier = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name =
            only_ordinal.map_or_else(|| symbol.name.to_owned(), |ordinal| format!("{identifier}_ordinal_{ordinal}"));
        Export { name, only_ordinal, is_data: symbol.kind == SymbolKind::Data }
    };
    dll.exports().map(export).collect()
}

impl Export {
    fn member(&self, machine: MachineTypes, toolchain: Option<WindowsToolchain>) -> COFFShortExport {
        // On 32-bit x86 a C symbol has an underscore that its export lacks, unless its decoration says otherwise.
        let name = &self.name;
        let is_fully_decorated = name.starts_with(['?', '@'])
            || name.contains("@@")
            || name.starts_with('_')
                && !name.starts_with("_Z")
                && name.contains('@')
                && toolchain != Some(WindowsToolchain::Mingw);
        let symbol =
            if machine == MachineTypes::I386 && !is_fully_decorated { format!("_{name}") } else { name.clone() };
        COFFShortExport {
            name: symbol,
            ext_name: None,
            symbol_name: None,
            import_name: Some(name.clone()),
            export_as: None,
            ordinal: self.only_ordinal.unwrap_or(0),
            noname: self.only_ordinal.is_some(),
            data: self.is_data,
            private: false,
            constant: false,
        }
    }
}

fn def_file_text(file_name: &str, exports: &[Export]) -> String {
    let mut text = format!("LIBRARY \"{file_name}\"\nEXPORTS\n");
    for Export { name, only_ordinal, is_data } in exports {
        // An uppercase name could be a keyword, such as DATA, and GNU ld also has four lowercase keywords.
        let is_plain = name.contains(|c: char| c.is_ascii_lowercase())
            && !["constant", "data", "noname", "private"].contains(&name.as_str())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_?@$".contains(c));
        let quote = if is_plain { "" } else { "\"" };
        let ordinal = only_ordinal.map(|ordinal| format!(" @{ordinal} NONAME")).unwrap_or_default();
        let _ = writeln!(text, "    {quote}{name}{quote}{ordinal}{}", if *is_data { " DATA" } else { "" });
    }
    text
}
