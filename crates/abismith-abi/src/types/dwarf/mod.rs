//! Reads DWARF 2 to 5. One quick pass indexes the names, and each entry is converted only when it is asked for.

mod index;
mod records;
mod types;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gimli::{AttributeValue, DwAt, EndianSlice, RunTimeEndian, SectionId, UnitOffset, constants as dw};

use super::model::{DebugType, RecordLayout, TypeReader, TypeRef};
use super::names::base_name;
use crate::binary::{DebugContainer, FileStore, ParseResult, format_error};
use index::DwarfIndex;

type DwarfBytes<'a> = EndianSlice<'a, RunTimeEndian>;
type DwarfEntry<'a> = gimli::DebuggingInformationEntry<DwarfBytes<'a>>;
type DwarfValue<'a> = AttributeValue<DwarfBytes<'a>>;

/// The sections of locations and ranges are large, and say nothing of types.
const SECTIONS: [SectionId; 8] = [
    SectionId::DebugInfo,
    SectionId::DebugTypes,
    SectionId::DebugAbbrev,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugAddr,
];
/// Units may share one table of files, which is read again for each.
const BASE_FILE_LIMIT: usize = 1 << 20;
/// An entry may complete another, which may complete a third.
const MAX_ORIGINS: usize = 8;

pub(super) struct DwarfReader<'a> {
    store: &'a FileStore,
    main: gimli::Dwarf<DwarfBytes<'a>>,
    /// Sorted by [`DwarfUnit::place`].
    units: Vec<DwarfUnit<'a>>,
    /// The type in each type unit, by its signature.
    signatures: HashMap<u64, TypeRef>,
    index: DwarfIndex<'a>,
    paths: RefCell<HashMap<(usize, u64), Rc<str>>>,
    headers: OnceCell<HashSet<&'a str>>,
    size: usize,
}

struct DwarfUnit<'a> {
    unit: gimli::Unit<DwarfBytes<'a>>,
    place: (UnitSection, usize),
    language: Option<gimli::DwLang>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum UnitSection {
    Info,
    Types,
    /// The file that dwz moved shared entries to.
    Supplement,
}

/// An entry, with the number of its unit.
struct PlacedEntry<'a> {
    unit: usize,
    entry: DwarfEntry<'a>,
}

fn type_ref(unit: usize, offset: UnitOffset) -> TypeRef {
    TypeRef((unit as u64) << 32 | u64::from(offset.0 as u32))
}

impl PlacedEntry<'_> {
    fn id(&self) -> TypeRef {
        type_ref(self.unit, self.entry.offset())
    }

    fn number(&self, name: DwAt) -> Option<u64> {
        self.entry.attr(name)?.udata_value()
    }

    fn is(&self, flag: DwAt) -> bool {
        self.entry.attr_value(flag) == Some(AttributeValue::Flag(true))
    }
}

impl<'a> DwarfReader<'a> {
    /// `None` if no unit describes types, as with `-g1` or `-gsplit-dwarf`.
    pub(super) fn new(
        store: &'a FileStore,
        file: &DebugContainer<'a>,
        supplement: Option<&DebugContainer<'a>>,
    ) -> ParseResult<Option<Self>> {
        let mut size = 0;
        let mut load = |file: &DebugContainer<'a>| -> ParseResult<_> {
            let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
            let mut dwarf = gimli::Dwarf::load(|id| -> ParseResult<_> {
                let data = if SECTIONS.contains(&id) { file.section(id.name())? } else { &[] };
                size += data.len();
                Ok(EndianSlice::new(data, endian))
            })?;
            dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
            Ok(dwarf)
        };
        let mut main = load(file)?;
        if let Some(supplement) = supplement {
            main.set_sup(load(supplement)?);
        }
        let (paths, headers, index) = Default::default();
        let mut reader =
            Self { store, main, units: Vec::new(), signatures: HashMap::new(), index, paths, headers, size };
        reader.read_units()?;
        reader.index = DwarfIndex::build(&reader)?;
        Ok(reader.index.has_types.then_some(reader))
    }

    fn read_units(&mut self) -> ParseResult<()> {
        let of_supplement = self
            .main
            .sup()
            .into_iter()
            .flat_map(|file| file.units().map(move |it| (UnitSection::Supplement, file, it)));
        let headers = (self.main.units().map(|header| (UnitSection::Info, &self.main, header)))
            .chain(self.main.type_units().map(|header| (UnitSection::Types, &self.main, header)))
            .chain(of_supplement);
        let mut files_left = BASE_FILE_LIMIT + self.size;
        for (section, file, header) in headers {
            let unit = file.unit(header?)?;
            let files = unit.line_program.as_ref().map_or(0, |program| program.header().file_names().len());
            files_left = files_left.checked_sub(files).ok_or_else(|| format_error("its units list too many files"))?;
            if let gimli::UnitType::Type { type_signature, type_offset } = unit.header.type_() {
                self.signatures.insert(type_signature.0, type_ref(self.units.len(), type_offset));
            }
            let language = match unit.entry(unit.header.root_offset())?.attr_value(dw::DW_AT_language) {
                Some(AttributeValue::Language(language)) => Some(language),
                _ => None,
            };
            self.units.push(DwarfUnit { place: (section, unit.header.offset().0), unit, language });
        }
        Ok(())
    }

    fn unit(&self, number: usize) -> gimli::UnitRef<'_, DwarfBytes<'a>> {
        let DwarfUnit { unit, place: (section, _), .. } = &self.units[number];
        unit.unit_ref(self.main.sup().filter(|_| *section == UnitSection::Supplement).unwrap_or(&self.main))
    }

    fn entry(&self, id: TypeRef) -> ParseResult<PlacedEntry<'a>> {
        let unit = (id.0 >> 32) as usize;
        let holder = self.units.get(unit).ok_or_else(|| format_error("an entry refers to no unit"))?;
        Ok(PlacedEntry { unit, entry: holder.unit.entry(UnitOffset(id.0 as u32 as usize))? })
    }

    fn text(&self, unit: usize, value: DwarfValue<'a>) -> ParseResult<&'a str> {
        Ok(self.store.text(self.unit(unit).attr_string(value)?.slice()))
    }

    fn name(&self, at: &PlacedEntry<'a>) -> ParseResult<Option<&'a str>> {
        at.entry.attr_value(dw::DW_AT_name).map(|value| self.text(at.unit, value)).transpose()
    }

    /// The entry that an attribute refers to.
    fn reference(&self, at: &PlacedEntry<'a>, name: DwAt) -> ParseResult<Option<TypeRef>> {
        let within = |place: (UnitSection, usize)| {
            let unit = self.units.partition_point(|unit| unit.place <= place).checked_sub(1)?;
            Some(type_ref(unit, UnitOffset(place.1.checked_sub(self.units[unit].place.1)?)))
        };
        let own_file = if self.units[at.unit].place.0 == UnitSection::Supplement {
            UnitSection::Supplement
        } else {
            UnitSection::Info
        };
        let target = match at.entry.attr_value(name) {
            None => return Ok(None),
            Some(AttributeValue::UnitRef(offset)) => Some(type_ref(at.unit, offset)),
            Some(AttributeValue::DebugInfoRef(offset)) => within((own_file, offset.0)),
            Some(AttributeValue::DebugInfoRefSup(offset)) => within((UnitSection::Supplement, offset.0)),
            Some(AttributeValue::DebugTypesRef(signature)) => self.signatures.get(&signature.0).copied(),
            Some(_) => None,
        };
        target.map(Some).ok_or_else(|| format_error("an entry refers to one that does not exist"))
    }

    fn type_of(&self, at: &PlacedEntry<'a>) -> ParseResult<TypeRef> {
        Ok(self.reference(at, dw::DW_AT_type)?.unwrap_or(TypeRef::VOID))
    }

    /// The entry, then the one that it completes, and so on to the first declaration.
    fn with_origins(&self, at: PlacedEntry<'a>) -> ParseResult<Vec<PlacedEntry<'a>>> {
        let mut chain = vec![at];
        while let Some(last) = chain.last().filter(|_| chain.len() < MAX_ORIGINS) {
            let origin =
                self.reference(last, dw::DW_AT_abstract_origin)?.or(self.reference(last, dw::DW_AT_specification)?);
            let Some(origin) = origin else { break };
            chain.push(self.entry(origin)?);
        }
        Ok(chain)
    }

    fn children(&self, parent: &PlacedEntry<'a>) -> ParseResult<Vec<PlacedEntry<'a>>> {
        let mut children = Vec::new();
        if parent.entry.has_children() {
            let mut tree = self.units[parent.unit].unit.entries_tree(Some(parent.entry.offset()))?;
            let mut nodes = tree.root()?.children();
            while let Some(node) = nodes.next()? {
                children.push(PlacedEntry { unit: parent.unit, entry: node.entry().clone() });
            }
        }
        Ok(children)
    }

    fn path(&self, unit: usize, number: u64) -> ParseResult<Option<Rc<str>>> {
        if let Some(known) = self.paths.borrow().get(&(unit, number)) {
            return Ok(Some(Rc::clone(known)));
        }
        let Some(header) = self.units[unit].unit.line_program.as_ref().map(|program| program.header()) else {
            return Ok(None);
        };
        let Some(file) = header.file(number).filter(|_| number > 0 || header.version() >= 5) else { return Ok(None) };
        let name = self.text(unit, file.path_name())?;
        let path: Rc<str> = match file.directory(header).filter(|_| !name.starts_with('/')) {
            Some(folder) => format!("{}/{name}", self.text(unit, folder)?).into(),
            None => name.into(),
        };
        self.paths.borrow_mut().insert((unit, number), Rc::clone(&path));
        Ok(Some(path))
    }
}

impl TypeReader for DwarfReader<'_> {
    fn symbol(&self, name: &str) -> Option<TypeRef> {
        self.index.symbol(name)
    }

    fn function_at(&self, address: u64) -> Option<TypeRef> {
        self.index.functions.get(&address).copied()
    }

    fn named(&self, identifier: &str) -> &[TypeRef] {
        self.index.types.get(identifier).map_or(&[], Vec::as_slice)
    }

    fn read(&self, id: TypeRef) -> ParseResult<DebugType> {
        self.convert(self.entry(id)?)
    }

    fn layout(&self, record: TypeRef) -> ParseResult<RecordLayout> {
        self.record_layout(self.entry(record)?)
    }

    fn file_of(&self, id: TypeRef) -> ParseResult<Option<Rc<str>>> {
        let chain = self.with_origins(self.entry(id)?)?;
        let stated = chain.iter().find_map(|at| match at.entry.attr_value(dw::DW_AT_decl_file)? {
            AttributeValue::FileIndex(number) => Some((at.unit, number)),
            _ => None,
        });
        stated.map_or(Ok(None), |(unit, number)| self.path(unit, number))
    }

    fn includes(&self, header: &str) -> bool {
        let list = || {
            let tables =
                self.units.iter().enumerate().filter_map(|(number, it)| Some((number, it.unit.line_program.as_ref()?)));
            let files =
                tables.flat_map(|(unit, program)| program.header().file_names().iter().map(move |file| (unit, file)));
            files.filter_map(|(unit, file)| self.text(unit, file.path_name()).ok()).map(base_name).collect()
        };
        self.headers.get_or_init(list).contains(header)
    }

    fn size(&self) -> usize {
        self.size
    }
}
