//! Windows programs and DLLs. goblin drops delay imports and exports without names, so this uses `object`.

use std::collections::HashSet;

use object::read::pe::{
    ExportTarget, ImageNtHeaders, ImageOptionalHeader, ImageThunkData, ImportThunkList, PeFile, optional_header_magic,
};
use object::{LittleEndian as LE, pe};

use super::target::version;
use super::{
    Binary, BinaryFormat, BinaryKind, Compiler, Cpu, FileStore, NeedKind, NeededLibrary, ParseResult, Symbol,
    SymbolKind, SymbolState, Visibility, WindowsToolchain, bytes, coff, format_error,
};

pub(super) fn parse<'a>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Binary<'a>> {
    if optional_header_magic(data)? == pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC {
        PeImage::<pe::ImageNtHeaders64> { store, file: PeFile::parse(data)? }.read()
    } else {
        PeImage::<pe::ImageNtHeaders32> { store, file: PeFile::parse(data)? }.read()
    }
}

struct PeImage<'a, Headers: ImageNtHeaders> {
    store: &'a FileStore,
    file: PeFile<'a, Headers>,
}

impl<'a, Headers: ImageNtHeaders> PeImage<'a, Headers> {
    fn read(&self) -> ParseResult<Binary<'a>> {
        bytes::slice(self.file.data(), 0, self.file.section_table().max_section_file_offset())?;
        let (header, optional) = (self.file.nt_headers().file_header(), self.file.nt_headers().optional_header());
        let is_dll = header.characteristics.get(LE).0 & pe::IMAGE_FILE_DLL.0 != 0;
        let kind = if is_dll { BinaryKind::SharedLibrary } else { BinaryKind::Program };
        let mut binary = Binary::new(BinaryFormat::Coff, kind, coff::target(header.machine.get(LE)));
        binary.target.os_version =
            version(&[optional.major_subsystem_version().into(), optional.minor_subsystem_version().into()]);
        binary.linker_version = Some((optional.major_linker_version(), optional.minor_linker_version()));
        self.read_imports(&mut binary)?;
        self.read_exports(&mut binary)?;
        self.read_unexported(&mut binary);
        binary.windows_toolchain = self.toolchain(&binary);
        binary.compiler = self.file.rich_header_info().map(|_| Compiler::Msvc);
        let sections = self.file.section_table();
        let code = sections.iter().filter(|section| section.characteristics.get(LE).0 & pe::IMAGE_SCN_CNT_CODE.0 != 0);
        binary.code = code.filter_map(|section| section.pe_data(self.file.data()).ok()).collect();
        binary.code.iter().try_for_each(|code| self.store.charge(code.len()))?;
        Ok(binary)
    }

    fn read_imports(&self, binary: &mut Binary<'a>) -> ParseResult<()> {
        if let Some(table) = self.file.import_table()? {
            let mut descriptors = table.descriptors()?;
            while let Some(descriptor) = descriptors.next()? {
                let names = match descriptor.original_first_thunk.get(LE) {
                    0 => descriptor.first_thunk.get(LE),
                    names => names,
                };
                self.read_library(binary, descriptor.name.get(LE), names, NeedKind::Required)?;
            }
        }
        let (data, sections) = (self.file.data(), self.file.section_table());
        if let Some(table) = self.file.data_directories().delay_load_import_table(data, &sections)? {
            let mut descriptors = table.descriptors()?;
            while let Some(descriptor) = descriptors.next()? {
                let (library, names) = (descriptor.dll_name_rva.get(LE), descriptor.import_name_table_rva.get(LE));
                self.read_library(binary, library, names, NeedKind::Delayed)?;
            }
        }
        Ok(())
    }

    /// The tables' parts may lie in different sections, so each address is looked up on its own.
    fn read_library(&self, binary: &mut Binary<'a>, name: u32, thunks: u32, need: NeedKind) -> ParseResult<()> {
        let (data, sections) = (self.file.data(), self.file.section_table());
        let table = object::read::pe::ImportTable::from_sections(data, &sections, thunks)?;
        let library = self.dll_name(self.name_at(name)?);
        self.store.charge(library.len().max(1) * (1 + binary.needed.len()))?;
        if !binary.needed.iter().any(|needed| needed.name.eq_ignore_ascii_case(library)) {
            binary.needed.push(NeededLibrary::new(library, need));
        }
        let mut thunks: ImportThunkList<'a> = table.thunks(thunks)?;
        while let Some(thunk) = thunks.next::<Headers>()? {
            let (name, ordinal) = match thunk.is_ordinal() {
                true => (self.ordinal_name(thunk.ordinal()), Some(thunk.ordinal())),
                // A hint of two bytes comes before the name.
                false => (self.store.text(self.name_at(thunk.address().saturating_add(2))?), None),
            };
            let import = Symbol { library: Some(library), ordinal, ..Symbol::new(name, SymbolState::Undefined) };
            binary.symbols.push(self.store.charge_symbol(import)?);
        }
        Ok(())
    }

    fn name_at(&self, address: u32) -> ParseResult<&'a [u8]> {
        let rest = self.file.section_table().pe_data_at(self.file.data(), address);
        bytes::string_at(rest.ok_or_else(|| format_error("an import's name lies in no section"))?, 0)
    }

    fn read_exports(&self, binary: &mut Binary<'a>) -> ParseResult<()> {
        let Some(table) = self.file.export_table()? else { return Ok(()) };
        binary.soname = table.name_from_pointer(table.directory().name.get(LE)).ok().map(|name| self.store.text(name));
        let mut names = vec![Vec::new(); table.addresses().len()];
        for (pointer, index) in table.name_iter() {
            if let Some(names) = names.get_mut(usize::from(index.0)) {
                let name = table.name_from_pointer(pointer)?;
                self.store.charge(name.len())?;
                names.push(self.store.text(name));
            }
        }
        for ((_, ordinal, address), mut names) in table.address_iter().zip(names) {
            if address == 0 {
                continue;
            }
            let mut export = Symbol { ordinal: Some(ordinal.0), ..Symbol::new("", SymbolState::Defined) };
            match table.target_from_address(address)? {
                ExportTarget::Address(address) => export.kind = self.kind_at(address),
                ExportTarget::ForwardByName(library, name) => {
                    (export.library, export.stands_for) = (Some(self.dll_name(library)), Some(self.store.text(name)));
                }
                ExportTarget::ForwardByOrdinal(library, to) => {
                    (export.library, export.stands_for) = (Some(self.dll_name(library)), Some(self.ordinal_name(to.0)));
                }
            }
            if names.is_empty() {
                names.push(self.ordinal_name(ordinal.0));
            }
            for name in names {
                binary.symbols.push(self.store.charge_symbol(Symbol { name, ..export })?);
            }
        }
        Ok(())
    }

    /// MinGW leaves a COFF symbol table in the image. The loader ignores it, so a corrupt one is not an error.
    fn read_unexported(&self, binary: &mut Binary<'a>) {
        let Ok(table) = self.file.nt_headers().symbols(self.file.data()) else { return };
        let Ok(symbols) = coff::read_symbols(self.store, &table, &self.file.section_table()) else { return };
        let mut seen: HashSet<&str> = binary.symbols.iter().map(|symbol| symbol.name).collect();
        for symbol in symbols {
            let name = symbol.name.strip_prefix('_').filter(|_| binary.target.cpu == Cpu::X86).unwrap_or(symbol.name);
            let is_own = symbol.kind != SymbolKind::Unknown && !symbol.name.starts_with(super::IMPORT_PREFIX);
            if is_own && symbol.is_defined() && !coff::is_compiler_generated(name) && seen.insert(name) {
                binary.symbols.push(Symbol { name, visibility: Visibility::Local, ..symbol });
            }
        }
    }

    fn toolchain(&self, binary: &Binary<'_>) -> Option<WindowsToolchain> {
        const GNU_LINKER_VERSION: u8 = 2;
        let needs = |start: &str| binary.needed.iter().any(|dll| dll.name.to_ascii_lowercase().starts_with(start));
        let uses = |start: &str| binary.symbols.iter().any(|symbol| symbol.name.starts_with(start));
        if self.file.nt_headers().optional_header().major_linker_version() == GNU_LINKER_VERSION {
            Some(WindowsToolchain::Mingw)
        } else if self.file.rich_header_info().is_some() || needs("vcruntime") || needs("msvcp") || uses("?") {
            Some(WindowsToolchain::Msvc)
        } else {
            (needs("libgcc") || needs("libunwind") || uses("_Z") || uses("__mingw")).then_some(WindowsToolchain::Mingw)
        }
    }

    fn kind_at(&self, address: u32) -> SymbolKind {
        let section = self.file.section_table().section_containing(address);
        let flags = section.map_or(0, |section| section.characteristics.get(LE).0);
        if flags & pe::IMAGE_SCN_MEM_EXECUTE.0 == 0 { SymbolKind::Data } else { SymbolKind::Code }
    }

    fn ordinal_name(&self, ordinal: u16) -> &'a str {
        self.store.keep(format!("#{ordinal}"))
    }

    /// Adds `.dll`, which a forwarder always omits and an import may omit.
    fn dll_name(&self, library: &'a [u8]) -> &'a str {
        let library = self.store.text(library);
        if library.contains('.') { library } else { self.store.keep(format!("{library}.dll")) }
    }
}
