//! ELF objects, programs and shared libraries.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use goblin::container::Ctx;
use goblin::elf::dynamic::{DT_VERDEFNUM, DT_VERNEEDNUM};
use goblin::elf::section_header::{
    SHF_EXECINSTR, SHF_GROUP, SHN_ABS, SHN_COMMON, SHN_LORESERVE, SHN_XINDEX, SHT_DYNSYM, SHT_GNU_VERDEF,
    SHT_GNU_VERNEED, SHT_GNU_VERSYM, SHT_NOBITS, SHT_SYMTAB_SHNDX,
};
use goblin::elf::{Elf, SectionHeader, Sym, Symtab, header, reloc, sym, symver};
use goblin::options::ParseOptions;

use super::{
    Binary, BinaryFormat, BinaryKind, Binding, Compiler, Directive, FileStore, NeedKind, NeededLibrary, ParseResult,
    Symbol, SymbolKind, SymbolState, SymbolVersion, Visibility, bytes, elf_target, format_error, gcc_lto,
};

const DT_FILTER: u64 = 0x7fff_ffff;
const SHN_X86_64_LARGE_COMMON: usize = 0xff02;

pub(super) fn parse<'a>(store: &'a FileStore, data: &'a [u8]) -> ParseResult<Binary<'a>> {
    let elf = open(data)?;
    let kind = match elf.header.e_type {
        header::ET_REL => BinaryKind::Object,
        // glibc's libc.so.6 has an interpreter too, and older linkers do not flag a position-independent program.
        header::ET_DYN if elf.is_lib && (elf.interpreter.is_none() || elf.soname.is_some()) => {
            BinaryKind::SharedLibrary
        }
        header::ET_DYN | header::ET_EXEC => BinaryKind::Program,
        other => return Err(format_error(format!("ELF type {other} is not an object, a program or a library"))),
    };
    let mut binary = Binary::new(BinaryFormat::Elf, kind, elf_target::read(&elf, data));
    for section in &elf.section_headers {
        let contents = || section_data(section, data).and_then(|bytes| store.charge(bytes.len()).map(|()| bytes));
        match elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default() {
            // Startup files come from GCC whichever compiler built the rest, so Clang's banner takes priority.
            ".comment" if bytes::contains(contents()?, "clang version") => binary.compiler = Some(Compiler::Clang),
            ".comment" if bytes::contains(contents()?, "GCC: (") => binary.compiler = Some(Compiler::Gcc),
            ".deplibs" => {
                let names = contents()?.split(|&byte| byte == 0).filter(|name| !name.is_empty());
                for name in names {
                    store.charge(size_of::<Directive<'_>>())?;
                    binary.directives.push(Directive::DefaultLibrary(store.text(name)));
                }
            }
            _ if section.is_executable() => binary.code.push(contents()?),
            _ => {}
        }
    }
    if kind == BinaryKind::Object {
        read_object(store, &elf, data, &mut binary)?;
    } else {
        read_linked(store, &elf, data, &mut binary)?;
    }
    Ok(binary)
}

/// Parses with goblin, and works around two kinds of valid file that goblin misreads.
pub(super) fn open(data: &[u8]) -> ParseResult<Elf<'_>> {
    let mut elf = match Elf::parse(data) {
        // In an ELF file, goblin gives this error only for a name that is not UTF-8. Such names are valid: a source
        // file's name may be in Latin-1. The permissive mode skips them.
        Err(goblin::error::Error::Scroll(scroll::Error::BadInput { .. })) => {
            Elf::parse_with_opts(data, &ParseOptions::permissive())
        }
        other => other,
    }?;
    if let Some(dynamic) = elf.dynamic.as_ref().filter(|_| elf.section_headers.is_empty()) {
        // The loader finds versions through the dynamic table, and goblin only through section headers.
        let count = |tag| dynamic.dyns.iter().find(|entry| entry.d_tag == tag).map_or(0, |entry| entry.d_val as u32);
        let tables = [
            (SHT_GNU_VERSYM, dynamic.info.versym, 0),
            (SHT_GNU_VERDEF, dynamic.info.verdef, count(DT_VERDEFNUM)),
            (SHT_GNU_VERNEED, dynamic.info.verneed, count(DT_VERNEEDNUM)),
        ];
        let header = |(sh_type, sh_offset, sh_info)| {
            let sh_size = (data.len() as u64).saturating_sub(sh_offset);
            SectionHeader { sh_type, sh_offset, sh_size, sh_info, ..SectionHeader::default() }
        };
        let headers: Vec<_> = tables.into_iter().filter(|(_, offset, _)| *offset != 0).map(header).collect();
        let context = Ctx::new(elf.header.container()?, elf.header.endianness()?);
        elf.versym = symver::VersymSection::parse(data, &headers, context)?;
        elf.verdef = symver::VerdefSection::parse(data, &headers, context)?;
        elf.verneed = symver::VerneedSection::parse(data, &headers, context)?;
    }
    Ok(elf)
}

/// The file offsets of the dynamic string table of a program or shared library.
pub fn dynamic_strings(data: &[u8]) -> Option<Range<usize>> {
    let table = open(data).ok()?.dynamic?.info;
    let range = table.strtab..table.strtab.checked_add(table.strsz)?;
    data.get(range.clone()).map(|_| range)
}

/// Whether an ELF file has non-zero bytes after everything that its headers describe.
pub fn has_appended_data(data: &[u8]) -> bool {
    let Ok(elf) = open(data) else { return false };
    let table = elf.header.e_shoff.saturating_add(u64::from(elf.header.e_shentsize) * elf.section_headers.len() as u64);
    let sections = elf.section_headers.iter().filter_map(SectionHeader::file_range);
    let ends = sections.chain(elf.program_headers.iter().map(|segment| segment.file_range())).map(|range| range.end);
    let end = ends.fold(usize::try_from(table).unwrap_or(usize::MAX), usize::max);
    data.get(end..).is_some_and(|rest| rest.iter().any(|byte| *byte != 0))
}

pub(super) fn section_data<'a>(section: &SectionHeader, data: &'a [u8]) -> ParseResult<&'a [u8]> {
    if section.sh_type == SHT_NOBITS { Ok(&[]) } else { bytes::slice(data, section.sh_offset, section.sh_size) }
}

fn read_object<'a>(store: &'a FileStore, elf: &Elf<'a>, data: &'a [u8], binary: &mut Binary<'a>) -> ParseResult<()> {
    let large_indexes = elf.section_headers.iter().find(|section| section.sh_type == SHT_SYMTAB_SHNDX);
    let large_indexes = large_indexes.map_or(Ok(&[][..]), |section| section_data(section, data))?.as_chunks().0;
    let word = if elf.little_endian { u32::from_le_bytes } else { u32::from_be_bytes };
    for (number, entry) in elf.syms.iter().enumerate() {
        // Past 65,280 sections the index is kept in a table of its own.
        let large = large_indexes.get(number).filter(|_| entry.st_shndx == SHN_XINDEX as usize);
        let section =
            large.map_or_else(|| section_of(elf, &entry), |index| elf.section_headers.get(word(*index) as usize));
        let Some(mut symbol) = convert(&entry, section, elf.strtab.get_at(entry.st_name)) else { continue };
        // `.symver` writes the version into the name.
        if let Some((name, version)) = symbol.name.split_once('@') {
            symbol.name = name;
            symbol.version =
                Some(SymbolVersion { name: version.trim_start_matches('@'), is_default: version.starts_with('@') });
        }
        binary.symbols.push(store.charge_symbol(symbol)?);
    }
    let named = |section: &SectionHeader| elf.shdr_strtab.get_at(section.sh_name).unwrap_or_default();
    let tables = elf.section_headers.iter().filter(|section| gcc_lto::is_symbol_table(named(section)));
    gcc_lto::apply(store, binary, tables.map(|section| section_data(section, data)))
}

fn read_linked<'a>(store: &FileStore, elf: &Elf<'a>, data: &'a [u8], binary: &mut Binary<'a>) -> ParseResult<()> {
    for segment in elf.program_headers.iter().filter(|segment| segment.p_filesz > 0) {
        bytes::slice(data, segment.p_offset, segment.p_filesz)?;
    }
    let search_paths = elf.rpaths.iter().chain(&elf.runpaths);
    elf.libraries.iter().chain(search_paths).try_for_each(|text| store.charge(text.len() * size_of::<&str>()))?;
    binary.interpreter = elf.interpreter.map(|path| path.trim_end_matches('\0'));
    binary.soname = elf.soname;
    binary.loader_demands = super::elf_loading::demands(elf);
    binary.needed = elf.libraries.iter().map(|name| NeededLibrary::new(name, NeedKind::Required)).collect();
    let filtered = elf.dynamic.iter().flat_map(|table| &table.dyns).filter(|entry| entry.d_tag == DT_FILTER);
    let filtered = filtered.filter_map(|entry| elf.dynstrtab.get_at(entry.d_val as usize));
    binary.needed.extend(filtered.map(|name| NeededLibrary::new(name, NeedKind::Reexported)));
    binary.rpath = elf.rpaths.iter().flat_map(|list| list.split(':')).collect();
    binary.runpath = elf.runpaths.iter().flat_map(|list| list.split(':')).collect();

    let versions = read_versions(store, elf, binary)?;
    let copied = copied_symbols(elf, binary.kind);
    let listed = listed_dynamic_symbols(elf, data)?;
    for (index, entry) in listed.as_ref().unwrap_or(&elf.dynsyms).iter().enumerate() {
        let Some(mut symbol) = convert(&entry, section_of(elf, &entry), elf.dynstrtab.get_at(entry.st_name)) else {
            continue;
        };
        if let Some(versym) = elf.versym.as_ref().and_then(|table| table.get_at(index))
            && let Some(&(name, library)) = versions.get(&versym.version())
        {
            symbol.version = Some(SymbolVersion { name, is_default: library.is_none() && !versym.is_hidden() });
            symbol.library = library;
        }
        // The program has the variable's storage, but a library must supply its initial value.
        if copied.contains(&index) {
            symbol.state = SymbolState::Undefined;
        }
        binary.symbols.push(store.charge_symbol(symbol)?);
    }

    if elf.syms.is_empty() {
        return Ok(());
    }
    let dynamic: HashSet<&str> = binary.symbols.iter().map(|symbol| symbol.name).collect();
    let read = |entry: Sym| convert(&entry, section_of(elf, &entry), elf.strtab.get_at(entry.st_name));
    for symbol in elf.syms.iter().filter_map(read) {
        if store.charge_symbol(symbol)?.is_defined() && !symbol.name.contains('@') && !dynamic.contains(symbol.name) {
            binary.symbols.push(Symbol { visibility: Visibility::Local, ..symbol });
        }
    }
    Ok(())
}

/// goblin counts dynamic symbols by the hash table, which leaves out imports when nothing is exported.
fn listed_dynamic_symbols<'a>(elf: &Elf<'a>, data: &'a [u8]) -> ParseResult<Option<Symtab<'a>>> {
    let Some(section) = elf.section_headers.iter().find(|section| section.sh_type == SHT_DYNSYM) else {
        return Ok(None);
    };
    let context = Ctx::new(elf.header.container()?, elf.header.endianness()?);
    let table = section_data(section, data)?;
    Ok(Some(Symtab::parse(table, 0, table.len() / Sym::size(context.container), context)?))
}

/// Records defined and required versions. Maps each version index to its name and, for a required version, to the
/// library that must define it.
fn read_versions<'a>(
    store: &FileStore,
    elf: &Elf<'a>,
    binary: &mut Binary<'a>,
) -> ParseResult<HashMap<u16, (&'a str, Option<&'a str>)>> {
    let mut by_index = HashMap::new();
    for definition in elf.verdef.iter().flat_map(|section| section.iter()) {
        let name = definition.iter().next().and_then(|first| elf.dynstrtab.get_at(first.vda_name));
        if let Some(name) = name.filter(|_| definition.vd_flags & symver::VER_FLG_BASE == 0) {
            store.charge(name.len())?;
            binary.versions.push(name);
            by_index.insert(definition.vd_ndx, (name, None));
        }
    }
    for requirement in elf.verneed.iter().flat_map(|section| section.iter()) {
        let library = elf.dynstrtab.get_at(requirement.vn_file);
        for version in requirement.iter() {
            let name = elf.dynstrtab.get_at(version.vna_name);
            store.charge(size_of::<&str>() * (1 + binary.needed.len()) + name.map_or(0, str::len))?;
            let Some(name) = name else { continue };
            by_index.insert(version.vna_other & symver::VERSYM_VERSION, (name, library));
            let needed = binary.needed.iter_mut().find(|needed| Some(needed.name) == library);
            if let Some(needed) = needed.filter(|_| version.vna_flags & symver::VER_FLG_WEAK == 0) {
                needed.versions.push(name);
            }
        }
    }
    Ok(by_index)
}

fn copied_symbols(elf: &Elf<'_>, kind: BinaryKind) -> HashSet<usize> {
    const R_PPC_COPY: u32 = 19;
    const R_390_COPY: u32 = 9;
    let copy = match elf.header.e_machine {
        _ if kind != BinaryKind::Program => return HashSet::new(),
        header::EM_386 => reloc::R_386_COPY,
        header::EM_X86_64 => reloc::R_X86_64_COPY,
        header::EM_ARM => reloc::R_ARM_COPY,
        header::EM_AARCH64 => reloc::R_AARCH64_COPY,
        header::EM_RISCV => reloc::R_RISCV_COPY,
        header::EM_PPC | header::EM_PPC64 => R_PPC_COPY,
        header::EM_S390 => R_390_COPY,
        _ => return HashSet::new(),
    };
    elf.dynrelas.iter().chain(&elf.dynrels).filter(|entry| entry.r_type == copy).map(|entry| entry.r_sym).collect()
}

fn section_of<'e>(elf: &'e Elf<'_>, entry: &Sym) -> Option<&'e SectionHeader> {
    elf.section_headers.get(entry.st_shndx).filter(|_| entry.st_shndx < SHN_LORESERVE as usize)
}

fn convert<'a>(entry: &Sym, section: Option<&SectionHeader>, name: Option<&'a str>) -> Option<Symbol<'a>> {
    let name = name.filter(|name| !name.is_empty())?;
    let state = match entry.st_shndx {
        0 => SymbolState::Undefined,
        index if index == SHN_COMMON as usize || index == SHN_X86_64_LARGE_COMMON => SymbolState::Common,
        _ => SymbolState::Defined,
    };
    let in_section_with = |flag: u32| section.is_some_and(|section| section.sh_flags & u64::from(flag) != 0);
    let kind = match entry.st_type() {
        sym::STT_SECTION | sym::STT_FILE => return None,
        sym::STT_FUNC | sym::STT_GNU_IFUNC => SymbolKind::Code,
        sym::STT_OBJECT | sym::STT_COMMON => SymbolKind::Data,
        sym::STT_TLS => SymbolKind::ThreadLocal,
        _ if in_section_with(SHF_EXECINSTR) => SymbolKind::Code,
        _ => SymbolKind::Unknown,
    };
    let binding = match entry.st_bind() {
        sym::STB_WEAK => Binding::Weak,
        sym::STB_GNU_UNIQUE => Binding::Comdat,
        // Linkers accept an absolute symbol twice if its value is the same.
        _ if in_section_with(SHF_GROUP) || entry.st_shndx == SHN_ABS as usize => Binding::Comdat,
        _ => Binding::Strong,
    };
    let visibility = match entry.st_other & 3 {
        _ if entry.st_bind() == sym::STB_LOCAL => Visibility::Local,
        sym::STV_HIDDEN | sym::STV_INTERNAL => Visibility::Hidden,
        sym::STV_PROTECTED if state == SymbolState::Undefined => Visibility::Hidden,
        _ => Visibility::Public,
    };
    let size = u32::try_from(entry.st_size).ok().filter(|_| kind == SymbolKind::Data);
    Some(Symbol { kind, binding, visibility, size, ..Symbol::new(name, state) })
}
