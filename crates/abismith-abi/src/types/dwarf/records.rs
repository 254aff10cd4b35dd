//! Converts the members of a DWARF struct, class or union.

use gimli::{AttributeValue, DwAt, Operation, constants as dw};

use super::{DwarfReader, PlacedEntry};
use crate::binary::ParseResult;
use crate::types::model::{
    BaseClass, DataMember, DebugType, Passing, RecordLayout, TABLE_POINTER, TypeReader, TypeRef, VirtualFunction,
};
use crate::types::names::identifier;

const MAX_QUALIFIERS: usize = 8;

impl<'a> DwarfReader<'a> {
    pub(super) fn record_layout(&self, at: PlacedEntry<'a>) -> ParseResult<RecordLayout> {
        let (children, mut alignment) = (self.children(&at)?, at.number(dw::DW_AT_alignment).unwrap_or(1));
        let mut layout = RecordLayout { passing: Passing::AsItsParts, ..RecordLayout::default() };
        let own_name = self.name(&at)?.map(identifier);
        for child in &children {
            let is_virtual = matches!(child.entry.attr_value(dw::DW_AT_virtuality), Some(AttributeValue::Virtuality(it)) if it != dw::DW_VIRTUALITY_none);
            if is_virtual {
                layout.passing = Passing::ByReference;
            }
            match child.entry.tag() {
                dw::DW_TAG_member if !child.is(dw::DW_AT_declaration) => {
                    alignment = alignment.max(child.number(dw::DW_AT_alignment).unwrap_or(1));
                    layout.members.push(self.member(child)?);
                }
                dw::DW_TAG_inheritance => {
                    let offset =
                        (!is_virtual).then(|| self.constant(child, dw::DW_AT_data_member_location).unwrap_or(0));
                    layout.bases.push(BaseClass { ty: self.type_of(child)?, offset });
                }
                dw::DW_TAG_subprogram => {
                    let name = self.name(child)?.unwrap_or_default();
                    if name.starts_with('~') {
                        layout.has_virtual_destructor |= is_virtual;
                    } else if let Some(slot) = self.constant(child, dw::DW_AT_vtable_elem_location) {
                        layout.virtuals.push(VirtualFunction { slot, name: name.into(), ty: child.id() });
                    }
                    if layout.passing == Passing::AsItsParts {
                        layout.passing = self.passing_with(child, name, own_name)?;
                    }
                }
                _ => {}
            }
        }
        // Clang states what has to be worked out for GCC.
        match at.entry.attr_value(dw::DW_AT_calling_convention) {
            Some(AttributeValue::CallingConvention(dw::DW_CC_pass_by_value)) => layout.passing = Passing::ByValue,
            Some(AttributeValue::CallingConvention(dw::DW_CC_pass_by_reference)) => {
                layout.passing = Passing::ByReference
            }
            _ => {}
        }
        // Alignment is recorded from DWARF 5 on.
        layout.stated_alignment =
            Some(alignment).filter(|stated| *stated > 1 || self.units[at.unit].unit.header.version() >= 5);
        Ok(layout)
    }

    fn member(&self, at: &PlacedEntry<'a>) -> ParseResult<DataMember> {
        let bits = at.number(dw::DW_AT_bit_size);
        let start = self.constant(at, dw::DW_AT_data_member_location).unwrap_or(0).wrapping_mul(8);
        // Before DWARF 4, a bit-field's offset counts from the most significant bit of its storage unit.
        let from_top = at
            .entry
            .attr(dw::DW_AT_bit_offset)
            .and_then(|it| it.udata_value().or(it.sdata_value().map(i64::cast_unsigned)));
        let bit_offset = match (at.number(dw::DW_AT_data_bit_offset), from_top.zip(bits)) {
            (Some(offset), _) => offset,
            (None, Some((from_top, bits)))
                if gimli::Reader::endian(gimli::Section::reader(&self.main.debug_info))
                    == gimli::RunTimeEndian::Little =>
            {
                let storage = at.number(dw::DW_AT_byte_size).unwrap_or(0).wrapping_mul(8);
                start.wrapping_add(storage).wrapping_sub(from_top).wrapping_sub(bits)
            }
            (None, from_top) => start.wrapping_add(from_top.map_or(0, |(from_top, _)| from_top)),
        };
        let name = self
            .name(at)?
            .map(|name| if name.starts_with("_vptr") && at.is(dw::DW_AT_artificial) { TABLE_POINTER } else { name });
        Ok(DataMember { name: name.map(Into::into), bit_offset, bits, ty: self.type_of(at)? })
    }

    /// A number, which older versions of DWARF write as an expression of one operation.
    fn constant(&self, at: &PlacedEntry<'a>, name: DwAt) -> Option<u64> {
        let attribute = at.entry.attr(name)?;
        attribute.udata_value().or_else(|| {
            match attribute.exprloc_value()?.operations(self.units[at.unit].unit.encoding()).next().ok()?? {
                Operation::PlusConstant { value } | Operation::UnsignedConstant { value } => Some(value),
                _ => None,
            }
        })
    }

    /// How a class is passed, as far as this member function decides it.
    fn passing_with(&self, function: &PlacedEntry<'a>, name: &str, class: Option<&str>) -> ParseResult<Passing> {
        let is_defaulted = function.number(dw::DW_AT_defaulted) == Some(dw::DW_DEFAULTED_in_class.0.into());
        if function.is(dw::DW_AT_artificial)
            || is_defaulted
            || !(name.starts_with('~') || Some(name) == class && self.copies(function, name)?)
        {
            return Ok(Passing::AsItsParts);
        }
        // With a deleted constructor, it depends on whether another one is left.
        Ok(if function.is(dw::DW_AT_deleted) { Passing::Unknown } else { Passing::ByReference })
    }

    /// Whether a constructor takes only a reference to its own class.
    fn copies(&self, constructor: &PlacedEntry<'a>, class: &str) -> ParseResult<bool> {
        let mut parameters = self.children(constructor)?;
        parameters.retain(|it| it.entry.tag() == dw::DW_TAG_formal_parameter && !it.is(dw::DW_AT_artificial));
        let [only] = &parameters[..] else { return Ok(false) };
        let (mut id, mut is_reference) = (self.type_of(only)?, false);
        for _ in 0..MAX_QUALIFIERS {
            if id == TypeRef::VOID {
                break;
            }
            match self.read(id)? {
                DebugType::Alias { target, .. } => id = target,
                DebugType::Pointer { target, .. } if self.entry(id)?.entry.tag() != dw::DW_TAG_pointer_type => {
                    (id, is_reference) = (target, true)
                }
                DebugType::Record { name, .. } => {
                    return Ok(is_reference && name.is_some_and(|name| identifier(&name) == class));
                }
                _ => break,
            }
        }
        Ok(false)
    }
}
