//! Reads a PDB: its streams of types, and the symbols that give exports their types.

use std::collections::HashMap;
use std::io;

use pdb2::{FallibleIterator, PDB, Source, SourceSlice, SourceView, StreamIndex, StringRef, SymbolData, SymbolIter};

use super::{CodeView, split_records};
use crate::binary::{Binary, FileStore, ParseResult, bytes};
use crate::types::model::TypeRef;
use crate::types::names::scopes;

const TYPE_STREAM: StreamIndex = StreamIndex(2);
const ITEM_STREAM: StreamIndex = StreamIndex(4);
/// A few streams are read twice.
const READS_OF_EACH_BYTE: usize = 4;

pub(in crate::types) struct PdbFile<'a> {
    pdb: PDB<'a, BoundedSource<'a>>,
    /// In the byte order of a PE file's record.
    pub(in crate::types) guid: [u8; 16],
}

/// A damaged file can list one page many times, and so describe streams of gigabytes.
#[derive(Debug)]
struct BoundedSource<'a> {
    data: &'a [u8],
    bytes_left: usize,
}

#[derive(Debug)]
struct JoinedPages(Vec<u8>);

impl SourceView<'_> for JoinedPages {
    fn as_slice(&self) -> &[u8] {
        &self.0
    }
}

impl<'a> Source<'a> for BoundedSource<'a> {
    fn view(&mut self, slices: &[SourceSlice]) -> io::Result<Box<dyn SourceView<'a> + Send + Sync>> {
        let mut joined = Vec::new();
        for slice in slices {
            self.bytes_left = self.bytes_left.checked_sub(slice.size).ok_or(io::ErrorKind::FileTooLarge)?;
            joined.extend(
                bytes::slice(self.data, slice.offset, slice.size as u64).map_err(|_| io::ErrorKind::UnexpectedEof)?,
            );
        }
        Ok(Box::new(JoinedPages(joined)))
    }
}

/// The undecorated name and the type of each function and variable, by its section and offset.
type SymbolsByAddress = HashMap<(u16, u32), Vec<(String, TypeRef)>>;

impl<'a> PdbFile<'a> {
    pub(in crate::types) fn open(data: &'a [u8]) -> ParseResult<Self> {
        let mut pdb = PDB::open(BoundedSource { data, bytes_left: data.len() * READS_OF_EACH_BYTE })?;
        Ok(Self { guid: pdb.pdb_information()?.guid.to_bytes_le(), pdb })
    }

    /// `None` for a PDB with no types, such as a stripped one.
    pub(in crate::types) fn read(
        mut self,
        store: &'a FileStore,
        binary: &Binary<'_>,
    ) -> ParseResult<Option<CodeView<'a>>> {
        let mut reader = CodeView::new(store, self.records_of(store, TYPE_STREAM)?, binary)?;
        let strings = self.pdb.string_table().ok();
        let string = |offset| Some(strings.as_ref()?.get(StringRef(offset)).ok()?.to_string().into_owned());
        reader.add_files(&split_records(self.records_of(store, ITEM_STREAM)?)?, string)?;

        let (mut described, mut public) = (SymbolsByAddress::new(), Vec::new());
        let mut add_symbols = |mut symbols: SymbolIter<'_>| -> ParseResult<()> {
            while let Some(symbol) = symbols.next()? {
                let (address, name, ty) = match symbol.parse() {
                    Ok(SymbolData::Procedure(it)) if it.global => (it.offset, it.name, it.type_index),
                    Ok(SymbolData::Data(it)) if it.global => (it.offset, it.name, it.type_index),
                    Ok(SymbolData::Public(it)) => {
                        public.push((
                            (it.offset.section, it.offset.offset),
                            store.keep(it.name.to_string().into_owned()),
                        ));
                        continue;
                    }
                    Ok(SymbolData::UserDefinedType(it)) => {
                        reader
                            .add_typedef(store.keep(it.name.to_string().into_owned()), TypeRef(it.type_index.0.into()));
                        continue;
                    }
                    _ => continue,
                };
                let entry = (name.to_string().into_owned(), TypeRef(ty.0.into()));
                described.entry((address.section, address.offset)).or_default().push(entry);
            }
            Ok(())
        };
        add_symbols(self.pdb.global_symbols()?.iter())?;
        let modules = self.pdb.debug_information()?;
        let mut modules = modules.modules()?;
        while let Some(module) = modules.next()? {
            if let Some(module) = self.pdb.module_info(&module)? {
                add_symbols(module.symbols()?)?;
            }
        }
        for (address, name) in public {
            // The linker folds identical functions, so an address alone may lead to another function's type.
            let mut fitting = described.get(&address).into_iter().flatten().filter(|(plain, _)| is_named(name, plain));
            if let Some((_, ty)) = fitting.next().filter(|(_, first)| fitting.all(|(_, other)| other == first)) {
                reader.add_symbol(name, *ty);
            }
        }
        Ok(reader.has_types().then_some(reader))
    }

    /// The records of a stream of types, after its header.
    fn records_of(&mut self, store: &'a FileStore, index: StreamIndex) -> ParseResult<&'a [u8]> {
        let Some(stream) = self.pdb.raw_stream(index)?.filter(|stream| !stream.is_empty()) else { return Ok(&[]) };
        let (header_size, length) = (bytes::u32_le(&stream, 4)?, bytes::u32_le(&stream, 16)?);
        Ok(store.keep_bytes(bytes::slice(&stream, header_size.into(), length.into())?.to_vec()))
    }
}

/// Whether a decorated name has each part of an undecorated one.
fn is_named(decorated: &str, plain: &str) -> bool {
    let has = |part: &&str| decorated.split(['?', '@', '$']).any(|word| word.ends_with(part.trim_start_matches('~')));
    scopes(plain).iter().take_while(|part| !part.starts_with("operator")).all(has)
}
