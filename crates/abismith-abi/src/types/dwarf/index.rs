//! The names in a file's DWARF: of its symbols, of its types, and of the scopes around those.

use std::collections::HashMap;

use gimli::{AttributeValue, constants as dw};

use super::{DwarfReader, DwarfValue, type_ref};
use crate::binary::ParseResult;
use crate::symbol::{CName, Prefixing};
use crate::types::model::TypeRef;

/// Other languages describe their types in their own ways, and assembly has none.
#[rustfmt::skip]
const C_FAMILY: [gimli::DwLang; 15] = [
    dw::DW_LANG_C89, dw::DW_LANG_C, dw::DW_LANG_C99, dw::DW_LANG_C11, dw::DW_LANG_C17, gimli::DwLang(0x3e),
    dw::DW_LANG_C_plus_plus, dw::DW_LANG_C_plus_plus_03, dw::DW_LANG_C_plus_plus_11, dw::DW_LANG_C_plus_plus_14,
    dw::DW_LANG_C_plus_plus_17, dw::DW_LANG_C_plus_plus_20, gimli::DwLang(0x3a), dw::DW_LANG_ObjC,
    dw::DW_LANG_ObjC_plus_plus,
];
#[rustfmt::skip]
pub(super) const FORTRAN: [gimli::DwLang; 6] = [
    dw::DW_LANG_Fortran77, dw::DW_LANG_Fortran90, dw::DW_LANG_Fortran95, dw::DW_LANG_Fortran03, dw::DW_LANG_Fortran08,
    gimli::DwLang(0x2d),
];

#[derive(Default)]
pub(super) struct DwarfIndex<'a> {
    symbols: HashMap<&'a str, (Certainty, TypeRef)>,
    pub(super) functions: HashMap<u64, TypeRef>,
    pub(super) types: HashMap<&'a str, Vec<TypeRef>>,
    /// Each type and namespace that is inside another, with that one. Sorted.
    scopes: Vec<(u64, TypeRef)>,
    pub(super) has_types: bool,
}

/// Of several entries for one symbol, the most certain is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Declaration,
    Prototype,
    Definition,
}

/// The few attributes that the index needs.
#[derive(Default)]
struct EntrySummary<'a> {
    name: Option<DwarfValue<'a>>,
    linkage_name: Option<DwarfValue<'a>>,
    address: Option<DwarfValue<'a>>,
    is_external: bool,
    is_declaration: bool,
    is_prototyped: bool,
    has_type: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ScopeKind {
    Unit,
    Namespace(TypeRef),
    Record(TypeRef),
    /// Nothing in a function's body can cross to another file by name.
    Ignored,
}

impl<'a> DwarfIndex<'a> {
    pub(super) fn build(reader: &DwarfReader<'a>) -> ParseResult<Self> {
        let mut index = Self::default();
        for (number, unit) in reader.units.iter().enumerate() {
            if unit.language.is_none_or(|language| C_FAMILY.contains(&language) || FORTRAN.contains(&language)) {
                index.add_unit(reader, number)?;
            }
        }
        Ok(index)
    }

    pub(super) fn symbol(&self, name: &str) -> Option<TypeRef> {
        self.symbols.get(name).map(|(_, id)| *id)
    }

    pub(super) fn scope_of(&self, id: TypeRef) -> Option<TypeRef> {
        self.scopes.binary_search_by_key(&id.0, |(inner, _)| *inner).ok().map(|at| self.scopes[at].1)
    }

    fn add_unit(&mut self, reader: &DwarfReader<'a>, unit: usize) -> ParseResult<()> {
        let mut entries = reader.units[unit].unit.entries_raw(None)?;
        let (mut stack, mut symbols, mut functions, mut has_types) = (Vec::new(), Vec::new(), Vec::new(), false);
        while !entries.is_empty() {
            let id = type_ref(unit, entries.next_offset());
            let Some(form) = entries.read_abbreviation()? else {
                stack.pop();
                continue;
            };
            let (tag, outer) = (form.tag(), stack.last().copied());
            let is_record = matches!(tag, dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type);
            let is_type = is_record || matches!(tag, dw::DW_TAG_enumeration_type | dw::DW_TAG_typedef);
            let is_symbol = matches!(tag, dw::DW_TAG_subprogram | dw::DW_TAG_variable);
            let is_namespace = matches!(tag, dw::DW_TAG_namespace | dw::DW_TAG_module);
            if form.has_children() {
                stack.push(match outer {
                    None => ScopeKind::Unit,
                    Some(ScopeKind::Ignored) => ScopeKind::Ignored,
                    _ if is_record => ScopeKind::Record(id),
                    _ if is_namespace => ScopeKind::Namespace(id),
                    _ => ScopeKind::Ignored,
                });
            }
            has_types |= matches!(tag, dw::DW_TAG_base_type | dw::DW_TAG_imported_unit) || is_type;
            if outer == Some(ScopeKind::Ignored) || !(is_type || is_symbol || is_namespace) {
                entries.skip_attributes(form.attributes())?;
                continue;
            }
            let mut summary = EntrySummary::default();
            for specification in form.attributes() {
                summary.note(&entries.read_attribute(*specification)?);
            }
            has_types |= summary.has_type || summary.is_prototyped;
            if !is_symbol {
                if let Some(ScopeKind::Namespace(scope) | ScopeKind::Record(scope)) = outer {
                    self.scopes.push((id.0, scope));
                }
                if let Some(name) = summary.name.filter(|_| is_type) {
                    let name = reader.text(unit, name)?;
                    self.types.entry(name.split('<').next().unwrap_or(name)).or_default().push(id);
                }
                continue;
            }
            let is_plain_name = summary.is_external && !matches!(outer, Some(ScopeKind::Record(_)));
            if let Some(name) = summary.linkage_name.or(summary.name.filter(|_| is_plain_name)) {
                symbols.push((reader.text(unit, name)?, (summary.certainty(), id)));
            }
            if let Some(address) = summary.address {
                functions.extend(reader.unit(unit).attr_address(address)?.map(|address| (address, id)));
            }
        }
        // With -g1, a unit names its functions, and leaves out their parameters. With LTO, a unit has only code.
        if has_types {
            for (name, new) in symbols {
                let known = self.symbols.entry(CName::parse(name, Prefixing::None).identifier).or_insert(new);
                *known = if new.0 > known.0 { new } else { *known };
            }
            self.functions.extend(functions);
            self.has_types = true;
        }
        Ok(())
    }
}

impl<'a> EntrySummary<'a> {
    fn note(&mut self, attribute: &gimli::Attribute<super::DwarfBytes<'a>>) {
        let is_set = || attribute.raw_value() == AttributeValue::Flag(true);
        match attribute.name() {
            dw::DW_AT_name => self.name = Some(attribute.raw_value()),
            dw::DW_AT_linkage_name | dw::DW_AT_MIPS_linkage_name => self.linkage_name = Some(attribute.raw_value()),
            dw::DW_AT_low_pc => self.address = Some(attribute.raw_value()),
            dw::DW_AT_external => self.is_external = is_set(),
            dw::DW_AT_declaration => self.is_declaration = is_set(),
            dw::DW_AT_prototyped => self.is_prototyped = is_set(),
            dw::DW_AT_type => self.has_type = true,
            _ => {}
        }
    }

    fn certainty(&self) -> Certainty {
        match (self.is_declaration, self.is_prototyped) {
            (false, _) => Certainty::Definition,
            (true, true) => Certainty::Prototype,
            (true, false) => Certainty::Declaration,
        }
    }
}
