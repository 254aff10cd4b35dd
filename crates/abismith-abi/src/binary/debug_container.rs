//! The sections of debug information in a file of any format, and its links to separate debug files.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;

use object::{
    Architecture, BinaryFormat, CompressionFormat, Endian, Object, ObjectKind, ObjectSection, ObjectSymbol,
    RelocationFlags, RelocationKind, RelocationTarget, SymbolFlags, elf,
};

use super::{FileStore, ParseResult, bytes, format_error, universal};

const BASE_SECTION_LIMIT: u64 = 16 << 20;
/// Debug information compresses to between a third and a twentieth.
const SECTION_LIMIT_PER_BYTE: u64 = 128;

pub struct DebugContainer<'a> {
    store: &'a FileStore,
    file: object::File<'a>,
    file_size: u64,
}

/// One `.debug$S` section of a COFF object.
pub struct CodeViewSection<'a> {
    pub data: &'a [u8],
    /// The symbol that each relocated offset refers to.
    pub targets: HashMap<u64, &'a str>,
}

impl<'a> DebugContainer<'a> {
    /// `None` for a file that has no sections, such as LLVM bitcode.
    pub fn open(store: &'a FileStore, data: &'a [u8]) -> Option<Self> {
        Some(Self { store, file: object::File::parse(data).ok()?, file_size: data.len() as u64 })
    }

    /// Each slice of a universal file, or else the file itself.
    pub fn open_slices(store: &'a FileStore, data: &'a [u8]) -> Vec<Self> {
        let slices = if universal::recognises(data) { universal::slices(data).unwrap_or_default() } else { vec![data] };
        slices.into_iter().filter_map(|slice| Self::open(store, slice)).collect()
    }

    pub fn is_little_endian(&self) -> bool {
        self.file.is_little_endian()
    }

    /// The build id of an ELF file, or the UUID of a Mach-O file.
    pub fn build_id(&self) -> Option<Vec<u8>> {
        let of_elf = self.file.build_id().ok().flatten().map(<[u8]>::to_vec);
        of_elf.or_else(|| Some(self.file.mach_uuid().ok()??.to_vec())).filter(|id| !id.is_empty())
    }

    /// The name of the separate debug file, and its CRC.
    pub fn debug_link(&self) -> Option<(&'a str, u32)> {
        let data = self.file.section_by_name(".gnu_debuglink")?.data().ok()?;
        let name = bytes::string_at(data, 0).ok()?;
        let checksum = bytes::array(data, (name.len() as u64 + 1).next_multiple_of(4)).ok()?;
        let checksum =
            if self.is_little_endian() { u32::from_le_bytes(checksum) } else { u32::from_be_bytes(checksum) };
        Some((self.store.text(name), checksum))
    }

    /// The path of the file that dwz moved shared entries to, and what that file's [`Self::supplement_id`] must be.
    pub fn supplement(&self) -> Option<(&'a str, &'a [u8])> {
        let (path, id) = self.file.gnu_debugaltlink().ok().flatten().or_else(|| self.debug_sup())?;
        Some((self.store.text(path), id)).filter(|(path, _)| !path.is_empty())
    }

    pub fn supplement_id(&self) -> Option<Vec<u8>> {
        self.debug_sup().map(|(_, id)| id.to_vec()).or_else(|| self.build_id())
    }

    /// DWARF 5's form of that link: a version and a flag, then the path and a checksum.
    fn debug_sup(&self) -> Option<(&'a [u8], &'a [u8])> {
        let mut rest = self.section(".debug_sup").ok()?.get(3..)?;
        let (path, length) = (bytes::take_string(&mut rest).ok()?, bytes::take_uleb(&mut rest).ok()?);
        Some((path, bytes::slice(rest, 0, length).ok()?))
    }

    /// The path of a PE file's PDB, with its GUID and age.
    pub fn pdb(&self) -> Option<(&'a str, [u8; 16], u32)> {
        let record = self.file.pdb_info().ok()??;
        Some((self.store.keep(String::from_utf8_lossy(record.path()).into_owned()), record.guid(), record.age()))
    }

    /// `name` is spelt as in ELF. An object may have several sections of one name.
    fn sections_named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = object::Section<'a, 's>> {
        const LONGEST_MACH_O_NAME: usize = 16;
        let stem = &name[1..];
        self.file.sections().filter(move |section| match section.name() {
            Ok(own) if own.len() == LONGEST_MACH_O_NAME && own.starts_with("__") => stem.starts_with(&own[2..]),
            Ok(own) => own == name || [".z", "__"].iter().any(|start| own.strip_prefix(start) == Some(stem)),
            Err(_) => false,
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.sections_named(name).any(|section| section.size() > 0)
    }

    /// The sections of this name, decompressed, relocated and joined. The result is empty if there is none.
    pub fn section(&self, name: &str) -> ParseResult<&'a [u8]> {
        let (mut joined, limit) =
            (Cow::Borrowed(&[][..]), BASE_SECTION_LIMIT + self.file_size * SECTION_LIMIT_PER_BYTE);
        for section in self.sections_named(name) {
            let stored = as_stored(&section)?;
            if stored.uncompressed_size > limit.saturating_sub(joined.len() as u64) {
                return Err(format_error(format!(
                    "{name} is larger than the limit of {} MiB plus {SECTION_LIMIT_PER_BYTE} times the file's size",
                    BASE_SECTION_LIMIT >> 20
                )));
            }
            let unpack = |decoder: &mut dyn Read| {
                let mut data = Vec::new();
                decoder.take(stored.uncompressed_size).read_to_end(&mut data).map(|_| Cow::Owned(data))
            };
            let mut data = match stored.format {
                CompressionFormat::None => Cow::Borrowed(stored.data),
                CompressionFormat::Zlib => unpack(&mut flate2::read::ZlibDecoder::new(stored.data))?,
                CompressionFormat::Zstandard => unpack(&mut zstd::Decoder::new(stored.data)?)?,
                _ => return Err(format_error(format!("{name} has an unknown compression"))),
            };
            // A Mach-O object's offsets are already right.
            if self.file.kind() == ObjectKind::Relocatable && self.file.format() != BinaryFormat::MachO {
                self.relocate(&section, &mut data)?;
            }
            if joined.is_empty() { joined = data } else { joined.to_mut().extend_from_slice(&data) }
        }
        Ok(match joined {
            Cow::Borrowed(data) => data,
            Cow::Owned(data) => self.store.keep_bytes(data),
        })
    }

    /// Fills in the offsets into other sections. Addresses of code do not matter to types.
    fn relocate(&self, section: &object::Section<'a, '_>, data: &mut Cow<'a, [u8]>) -> ParseResult<()> {
        let endian = self.file.endianness();
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
            let value = self.file.symbol_by_index(symbol)?.address().wrapping_add_signed(relocation.addend());
            // Where the linker may shorten code, a length is a pair of relocations: one adds, and one subtracts.
            let (width, value, is_added) = match (self.file.architecture(), relocation.flags(), relocation.kind()) {
                (Architecture::Riscv32 | Architecture::Riscv64, RelocationFlags::Elf { r_type }, _)
                    if r_type == elf::R_RISCV_ADD32 || r_type == elf::R_RISCV_SUB32 =>
                {
                    (4, if r_type == elf::R_RISCV_ADD32 { value } else { value.wrapping_neg() }, true)
                }
                (Architecture::LoongArch64, RelocationFlags::Elf { r_type }, _)
                    if r_type == elf::R_LARCH_ADD32 || r_type == elf::R_LARCH_SUB32 =>
                {
                    (4, if r_type == elf::R_LARCH_ADD32 { value } else { value.wrapping_neg() }, true)
                }
                (.., RelocationKind::Absolute | RelocationKind::SectionOffset)
                    if matches!(relocation.size(), 32 | 64) =>
                {
                    (usize::from(relocation.size() / 8), value, relocation.has_implicit_addend())
                }
                _ => continue,
            };
            let place = data.to_mut().get_mut(offset as usize..).and_then(|rest| rest.get_mut(..width));
            let place = place.ok_or_else(|| format_error("a relocation is outside its section"))?;
            if endian.is_big_endian() {
                place.reverse();
            }
            let old = place.iter().rev().fold(0, |all, byte| all << 8 | u64::from(*byte));
            place.copy_from_slice(&value.wrapping_add(if is_added { old } else { 0 }).to_le_bytes()[..width]);
            if endian.is_big_endian() {
                place.reverse();
            }
        }
        Ok(())
    }

    pub fn codeview_symbols(&self) -> ParseResult<Vec<CodeViewSection<'a>>> {
        let mut room = self.file_size;
        let read = |section: object::Section<'a, '_>| {
            let name_of = |(offset, relocation): (u64, object::Relocation)| match relocation.target() {
                RelocationTarget::Symbol(index) => Some((offset, self.file.symbol_by_index(index).ok()?.name().ok()?)),
                _ => None,
            };
            let size = section.size().saturating_add(section.relocations().count() as u64);
            room = room.checked_sub(size).ok_or_else(|| format_error("its sections of symbols overlap"))?;
            Ok(CodeViewSection { data: section.data()?, targets: section.relocations().filter_map(name_of).collect() })
        };
        self.sections_named(".debug$S").map(read).collect()
    }

    /// The address of each version of each ELF export, in the order of the symbol table. An indirect function has
    /// none, as its address is that of its resolver.
    pub fn exported_addresses(&self) -> HashMap<&'a str, Vec<Option<u64>>> {
        let mut all = HashMap::<_, Vec<_>>::new();
        for symbol in self.file.dynamic_symbols().filter(|symbol| !symbol.is_undefined()) {
            let is_indirect =
                matches!(symbol.flags(), SymbolFlags::Elf { st_info, .. } if st_info.st_type() == elf::STT_GNU_IFUNC);
            // The lowest bit marks Thumb code.
            let mask = if self.file.architecture() == Architecture::Arm { !1 } else { !0 };
            all.entry(symbol.name().unwrap_or_default())
                .or_default()
                .push((!is_indirect).then(|| symbol.address() & mask));
        }
        all
    }
}

/// object reads GNU's header of a `.zdebug` section in ELF and Mach-O only, but Go writes it in PE too.
fn as_stored<'a>(section: &object::Section<'a, '_>) -> ParseResult<object::CompressedData<'a>> {
    let stored = section.compressed_data()?;
    let is_unread = stored.format == CompressionFormat::None && section.name().is_ok_and(|it| it.starts_with(".z"));
    Ok(match stored.data.strip_prefix(b"ZLIB").and_then(<[u8]>::split_first_chunk).filter(|_| is_unread) {
        Some((size, data)) => object::CompressedData {
            format: CompressionFormat::Zlib,
            data,
            uncompressed_size: u64::from_be_bytes(*size),
        },
        None => stored,
    })
}
