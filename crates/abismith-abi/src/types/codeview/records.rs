//! Converts CodeView's lists of members and of enumerators.

use std::rc::Rc;

use ms_codeview::types::fields::Field;
use ms_codeview::types::{MethodList, TypeData, TypeIndex, introduces_virtual};

use super::{CodeView, FIRST_RECORD, type_ref};
use crate::binary::{ParseResult, format_error};
use crate::types::model::{BaseClass, DataMember, RecordLayout, TABLE_POINTER, TypeRef, VirtualFunction};

/// One record holds 64 KiB of members, and then names the next.
const MAX_CONTINUATIONS: usize = 256;

fn of_index(index: TypeIndex) -> TypeRef {
    TypeRef(index.0.into())
}

impl<'a> CodeView<'a> {
    fn fields(&self, list: TypeRef) -> ParseResult<Vec<Field<'a>>> {
        let (mut all, mut next) = (Vec::new(), Some(list));
        for _ in 0..MAX_CONTINUATIONS {
            let Some(list) = next.take().filter(|list| list.0 >= FIRST_RECORD) else { return Ok(all) };
            let TypeData::FieldList(list) = self.parse(list)? else { break };
            let mut fields = list.iter();
            for field in fields.by_ref() {
                match field {
                    Field::Index(continuation) => next = Some(of_index(continuation)),
                    field => all.push(field),
                }
            }
            // Only padding may be left.
            if fields.bytes.iter().any(|byte| *byte < 0xf0) {
                break;
            }
        }
        Err(format_error("a list of members is damaged"))
    }

    pub(super) fn enumerators(&self, list: TypeRef) -> ParseResult<Vec<(Rc<str>, i128)>> {
        let convert = |field| match field {
            Field::Enumerate(it) => Some((self.store.text(it.name).into(), it.value.try_into().ok()?)),
            _ => None,
        };
        Ok(self.fields(list)?.into_iter().filter_map(convert).collect())
    }

    pub(super) fn record_layout(&self, list: TypeRef) -> ParseResult<RecordLayout> {
        let mut layout = RecordLayout::default();
        for field in self.fields(list)? {
            match field {
                Field::Member(it) => {
                    let start = u64::try_from(it.offset).unwrap_or(0).wrapping_mul(8);
                    let name = Some(self.store.text(it.name)).filter(|name| !name.is_empty()).map(Into::into);
                    let ty = of_index(it.ty);
                    layout.members.push(match (ty.0 >= FIRST_RECORD).then(|| self.parse(ty)).transpose()? {
                        Some(TypeData::Bitfield(bits)) => {
                            let (bit_offset, ty) =
                                (start.wrapping_add(bits.position.into()), type_ref(bits.underlying_type));
                            DataMember { name, bit_offset, bits: Some(bits.length.into()), ty }
                        }
                        _ => DataMember { name, bit_offset: start, bits: None, ty },
                    });
                }
                Field::VFuncTable(ty) => layout.members.push(DataMember {
                    name: Some(TABLE_POINTER.into()),
                    bit_offset: 0,
                    bits: None,
                    ty: of_index(ty),
                }),
                Field::BaseClass(it) => {
                    layout.bases.push(BaseClass { ty: of_index(it.ty), offset: it.offset.try_into().ok() })
                }
                Field::DirectVirtualBaseClass(it) => {
                    layout.bases.push(BaseClass { ty: type_ref(it.fixed.btype), offset: None })
                }
                // Only the class that introduces a virtual function gives its slot.
                Field::OneMethod(it) if introduces_virtual(it.attr) => {
                    self.add_virtual(&mut layout, it.name, it.ty, it.vbaseoff)
                }
                Field::Method(it) => {
                    let TypeData::MethodList(list) = self.parse(of_index(it.methods))? else { continue };
                    let mut overloads = MethodList::parse(list.bytes)?;
                    while let Some(overload) = overloads.next()? {
                        if let Some(offset) = overload.vtab_offset {
                            self.add_virtual(&mut layout, it.name, overload.ty, offset);
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(layout)
    }

    fn add_virtual(&self, layout: &mut RecordLayout, name: &'a [u8], ty: TypeIndex, offset: u32) {
        match self.store.text(name) {
            name if name.starts_with('~') || name == "__vecDelDtor" => layout.has_virtual_destructor = true,
            name => {
                let slot = u64::from(offset) / self.pointer_size;
                layout.virtuals.push(VirtualFunction { slot, name: name.into(), ty: of_index(ty) });
            }
        }
    }
}
