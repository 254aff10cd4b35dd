//! A file's named sections, for the code that reads what compilers embed in them.

use goblin::container::Ctx;
use goblin::elf::{Elf, SectionHeader, section_header};
use object::{Object as _, ObjectSection as _};

use super::{ParseResult, bytes, coff, elf};

pub struct Section<'a> {
    pub name: &'a str,
    pub data: &'a [u8],
}

/// The sections of an ELF, COFF or PE file whose names are `wanted`. A PE file cuts names to eight characters.
pub fn sections<'a>(data: &'a [u8], wanted: impl Fn(&str) -> bool) -> ParseResult<Vec<Section<'a>>> {
    let mut found = Vec::new();
    if data.starts_with(b"\x7fELF") {
        let header = Elf::parse_header(data)?;
        let context = Ctx::new(header.container()?, header.endianness()?);
        let headers = SectionHeader::parse(data, header.e_shoff.try_into()?, header.e_shnum.into(), context)?;
        let names = match u32::from(header.e_shstrndx) {
            section_header::SHN_XINDEX => headers.first().map_or(0, |first| first.sh_link),
            index => index,
        };
        let Some(names) = headers.get(names as usize).filter(|_| names != 0) else { return Ok(found) };
        let names = elf::section_data(names, data)?;
        for header in &headers {
            let name = str::from_utf8(bytes::string_at(names, header.sh_name)?).unwrap_or_default();
            if wanted(name) {
                found.push(Section { name, data: elf::section_data(header, data)? });
            }
        }
    } else if data.starts_with(b"MZ") || coff::recognises(data) {
        for section in object::File::parse(data)?.sections() {
            if let Some(name) = section.name().ok().filter(|name| wanted(name)) {
                found.push(Section { name, data: section.data()? });
            }
        }
    }
    Ok(found)
}
