//! A 64-bit program or library as a loader maps it, so that the pointers in its data can be followed.

use std::collections::HashMap;
use std::ops::Range;

use goblin::elf::program_header;
use object::read::pe::{ImageNtHeaders, ImageOptionalHeader, PeFile64};
use object::{LittleEndian as LE, pe};

use super::{Binary, BinaryFormat, ParseResult, bytes, format_error};

#[derive(Default)]
pub struct MemoryImage<'a> {
    /// The address and contents of each segment.
    regions: Vec<(u64, &'a [u8])>,
    /// The pointers that the loader writes, by their addresses.
    relocated: HashMap<u64, u64>,
    /// Where pointers to constructors may lie.
    constructor_tables: Vec<Range<u64>>,
}

impl<'a> MemoryImage<'a> {
    pub fn new(binary: &Binary<'a>) -> ParseResult<Self> {
        match binary.format {
            _ if binary.target.bits != 64 => Ok(Self::default()),
            BinaryFormat::Elf => Self::elf(binary.data),
            BinaryFormat::Coff => Self::pe(binary.data),
            BinaryFormat::MachO => Ok(Self::default()),
        }
    }

    fn elf(data: &'a [u8]) -> ParseResult<Self> {
        let (elf, mut image) = (super::elf::open(data)?, Self::default());
        for segment in elf.program_headers.iter().filter(|segment| segment.p_type == program_header::PT_LOAD) {
            image.add(segment.p_vaddr, bytes::slice(data, segment.p_offset, segment.p_filesz)?)?;
        }
        for entry in elf.dynrelas.iter() {
            let base = elf.dynsyms.get(entry.r_sym).map_or(0, |symbol| symbol.st_value);
            image.relocated.insert(entry.r_offset, base.wrapping_add_signed(entry.r_addend.unwrap_or(0)));
        }
        if let Some(table) = elf.dynamic.map(|dynamic| dynamic.dyns) {
            let value = |tag| table.iter().find(|entry| entry.d_tag == tag).map_or(0, |entry| entry.d_val);
            let start = value(goblin::elf::dynamic::DT_INIT_ARRAY);
            let length = value(goblin::elf::dynamic::DT_INIT_ARRAYSZ).min(data.len() as u64);
            image.constructor_tables.push(start..start.saturating_add(length));
        }
        Ok(image)
    }

    fn pe(data: &'a [u8]) -> ParseResult<Self> {
        let (file, mut image) = (PeFile64::parse(data)?, Self::default());
        let base = file.nt_headers().optional_header().image_base();
        for section in file.section_table().iter() {
            let address = base.wrapping_add(section.virtual_address.get(LE).into());
            let range = image.add(address, section.pe_data(data)?)?;
            // Linkers merge the C runtime's constructor table into other data, and do not record where it is.
            if section.characteristics.get(LE).0 & pe::IMAGE_SCN_CNT_CODE.0 == 0 {
                image.constructor_tables.push(range);
            }
        }
        Ok(image)
    }

    fn add(&mut self, address: u64, data: &'a [u8]) -> ParseResult<Range<u64>> {
        const MAX_REGIONS: usize = 128;
        // No real address comes near the limit, and adding addresses below it cannot overflow.
        if address >= 1 << 62 || self.regions.len() == MAX_REGIONS {
            return Err(format_error("its segments are too many, or lie outside memory"));
        }
        self.regions.push((address, data));
        Ok(address..address + data.len() as u64)
    }

    /// The bytes from `address` to the end of its segment.
    pub fn bytes_from(&self, address: u64) -> ParseResult<&'a [u8]> {
        let within = |&(start, data): &(u64, &'a [u8])| data.get(usize::try_from(address.checked_sub(start)?).ok()?..);
        let found = self.regions.iter().filter_map(within).find(|rest| !rest.is_empty());
        found.ok_or_else(|| format_error(format!("the address {address:#x} is in no segment")))
    }

    pub fn pointer(&self, address: u64) -> ParseResult<u64> {
        self.relocated.get(&address).map_or_else(|| bytes::u64_le(self.bytes_from(address)?, 0), |value| Ok(*value))
    }

    /// Each address that is a multiple of 8, with the word that the file has there.
    pub fn words(&self) -> impl Iterator<Item = (u64, u64)> {
        self.regions.iter().flat_map(|&(start, data)| {
            let first = start.next_multiple_of(8);
            let (words, _) = data.get((first - start) as usize..).unwrap_or_default().as_chunks();
            (first..).step_by(8).zip(words.iter().map(|word| u64::from_le_bytes(*word)))
        })
    }

    /// The addresses of constructors, in the order that they run. For a PE file, other pointers are mixed in.
    pub fn constructors(&self) -> impl Iterator<Item = u64> {
        let slots = self.constructor_tables.iter().flat_map(|table| table.clone().step_by(8));
        slots.filter_map(|slot| self.pointer(slot).ok())
    }
}
