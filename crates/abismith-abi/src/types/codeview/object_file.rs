//! Reads the CodeView of an object that was compiled with `/Z7`.

use ms_codeview::parser::Parser;
use ms_codeview::syms::{Data, Proc, SymIter, SymKind, Udt};
use ms_codeview::types::{Leaf, TypeData};

use super::{CodeView, type_ref};
use crate::binary::{Binary, CodeViewSection, DebugContainer, FileStore, ParseResult, bytes};
use crate::types::model::TypeRef;

/// Each section starts with the format's version.
const VERSION_SIZE: usize = 4;
const SUBSECTION_OF_SYMBOLS: u32 = 0xf1;
/// Where the relocated address is in each record, after its length and kind.
const ADDRESS_IN_PROCEDURE: u64 = 32;
const ADDRESS_IN_VARIABLE: u64 = 8;

impl<'a> CodeView<'a> {
    /// `None` also if the types are in another file, as with `/Zi` or a precompiled header.
    pub(in crate::types) fn of_object(
        store: &'a FileStore,
        container: &DebugContainer<'a>,
        binary: &Binary<'_>,
    ) -> ParseResult<Option<Self>> {
        let Some(data) = container.section(".debug$T")?.get(VERSION_SIZE..) else { return Ok(None) };
        let mut reader = Self::new(store, data, binary)?;
        if reader.records.iter().any(|record| matches!(record.kind, Leaf::LF_TYPESERVER2 | Leaf::LF_PRECOMP)) {
            return Ok(None);
        }
        reader.add_files(&reader.records.clone(), |_| None)?;
        for section in container.codeview_symbols()? {
            let mut at = VERSION_SIZE as u64;
            while at < section.data.len() as u64 {
                let (kind, length) = (bytes::u32_le(section.data, at)?, bytes::u32_le(section.data, at + 4)?.into());
                if kind == SUBSECTION_OF_SYMBOLS {
                    reader.add_symbols(&section, at + 8, length)?;
                }
                at = (at + 8 + length).next_multiple_of(4);
            }
        }
        Ok(reader.has_types().then_some(reader))
    }

    fn add_symbols(&mut self, section: &CodeViewSection<'a>, mut at: u64, length: u64) -> ParseResult<()> {
        for symbol in SymIter::new(bytes::slice(section.data, at, length)?) {
            let mut parser = Parser::new(symbol.data);
            let typed = match symbol.kind {
                SymKind::S_GPROC32 => {
                    Some((ADDRESS_IN_PROCEDURE, type_ref(parser.parse::<Proc<'_>>()?.fixed.proc_type)))
                }
                SymKind::S_GPROC32_ID => match self.parse(type_ref(parser.parse::<Proc<'_>>()?.fixed.proc_type)) {
                    Ok(TypeData::FuncId(id)) => Some((ADDRESS_IN_PROCEDURE, type_ref(id.fixed.func_type))),
                    Ok(TypeData::MFuncId(id)) => Some((ADDRESS_IN_PROCEDURE, type_ref(id.fixed.func_type))),
                    _ => None,
                },
                SymKind::S_GDATA32 | SymKind::S_GTHREAD32 => {
                    Some((ADDRESS_IN_VARIABLE, type_ref(parser.parse::<Data<'_>>()?.header.type_)))
                }
                SymKind::S_UDT => {
                    let typedef: Udt<'a> = parser.parse()?;
                    self.add_typedef(self.store.text(typedef.name), TypeRef(typedef.type_.0.into()));
                    None
                }
                _ => None,
            };
            if let Some((name, ty)) = typed.and_then(|(address, ty)| Some((section.targets.get(&(at + address))?, ty)))
            {
                self.add_symbol(name, ty);
            }
            at += 4 + symbol.data.len() as u64;
        }
        Ok(())
    }

    /// With only line tables, Clang gives every function the type `void ()`.
    pub(super) fn has_types(&self) -> bool {
        let has_parts = |record: &ms_codeview::types::TypeRecord<'a>| match record.parse() {
            Ok(TypeData::Proc(it)) => {
                it.num_params.get() > 0 || type_ref(it.return_value) != TypeRef(super::primitives::VOID)
            }
            Ok(TypeData::FieldList(_) | TypeData::Pointer(_) | TypeData::Array(_)) => true,
            _ => false,
        };
        self.records.iter().any(has_parts) || self.symbols.values().any(|ty| (1..super::FIRST_RECORD).contains(&ty.0))
    }
}
