//! Reads CodeView's type records, which are the same in a PDB and in an object compiled with `/Z7`.

mod object_file;
mod pdb_file;
mod primitives;
mod records;

use std::collections::HashMap;
use std::rc::Rc;

use ms_codeview::types::{Leaf, TypeData, TypeIndex, TypeIndexLe, TypeRecord, TypesIter};

use super::model::{ArrayLength, DebugType, FunctionType, RecordLayout, TypeReader, TypeRef};
use super::names::identifier;
use crate::binary::{Binary, Cpu, FileStore, ParseResult, format_error};
use crate::symbol::{CName, Prefixing};
pub(super) use pdb_file::PdbFile;

/// Lower numbers stand for primitive types.
const FIRST_RECORD: u64 = TypeIndex::MIN_BEGIN.0 as u64;
/// A typedef has no record, so its number is this plus its position.
const FIRST_TYPEDEF: u64 = 1 << 32;
/// In a function's attributes.
const RETURNS_THROUGH_MEMORY: u8 = 1;

pub(super) struct CodeView<'a> {
    store: &'a FileStore,
    records: Vec<TypeRecord<'a>>,
    symbols: HashMap<&'a str, TypeRef>,
    types: HashMap<&'a str, Vec<TypeRef>>,
    /// The first definition of each name, and of each decorated name.
    definitions: HashMap<&'a [u8], TypeRef>,
    typedefs: Vec<(&'a str, TypeRef)>,
    typedef_of: HashMap<TypeRef, &'a str>,
    files: HashMap<TypeRef, Rc<str>>,
    pointer_size: u64,
    prefixing: Prefixing,
    size: usize,
}

/// What the records of structs, unions and enums have in common.
struct TagRecord<'a> {
    name: &'a [u8],
    decorated_name: Option<&'a [u8]>,
    is_forward: bool,
}

fn type_ref(index: TypeIndexLe) -> TypeRef {
    TypeRef(index.get().0.into())
}

fn split_records(data: &[u8]) -> ParseResult<Vec<TypeRecord<'_>>> {
    let mut reader = TypesIter::new(data);
    let records = reader.by_ref().collect();
    if reader.rest().is_empty() { Ok(records) } else { Err(format_error("a type record is cut short")) }
}

fn parse_at<'a>(records: &[TypeRecord<'a>], id: TypeRef) -> ParseResult<TypeData<'a>> {
    let record = id.0.checked_sub(FIRST_RECORD).and_then(|position| records.get(position as usize));
    Ok(record.ok_or_else(|| format_error("a type record refers to one that does not exist"))?.parse()?)
}

fn tag_of<'a>(data: &TypeData<'a>) -> Option<TagRecord<'a>> {
    let (name, decorated_name, properties) = match data {
        TypeData::Struct(it) => (it.name, it.unique_name, &it.fixed.property),
        TypeData::Union(it) => (it.name, it.unique_name, &it.fixed.property),
        TypeData::Enum(it) => (it.name, it.unique_name, &it.fixed.property),
        _ => return None,
    };
    Some(TagRecord { name, decorated_name: decorated_name.map(|name| &**name), is_forward: properties.get().fwdref() })
}

fn is_unnamed(name: &str) -> bool {
    let last = name.rsplit("::").next().unwrap_or(name);
    last.is_empty() || ["<unnamed-", "<anonymous-", "__unnamed"].iter().any(|start| last.starts_with(start))
}

impl<'a> CodeView<'a> {
    fn new(store: &'a FileStore, data: &'a [u8], binary: &Binary<'_>) -> ParseResult<Self> {
        let (mut types, mut definitions) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let records = split_records(data)?;
        for (record, number) in records.iter().zip(FIRST_RECORD..) {
            let is_tag = matches!(
                record.kind,
                Leaf::LF_CLASS | Leaf::LF_STRUCTURE | Leaf::LF_INTERFACE | Leaf::LF_UNION | Leaf::LF_ENUM
            );
            let Some(tag) = is_tag.then(|| record.parse()).transpose()?.as_ref().and_then(tag_of) else { continue };
            types.entry(identifier(store.text(tag.name))).or_default().push(TypeRef(number));
            if !tag.is_forward {
                definitions.entry(tag.decorated_name.unwrap_or(tag.name)).or_insert(TypeRef(number));
            }
        }
        Ok(Self {
            store,
            records,
            symbols: HashMap::new(),
            types,
            definitions,
            typedefs: Vec::new(),
            typedef_of: HashMap::new(),
            files: HashMap::new(),
            pointer_size: if binary.target.bits == 32 { 4 } else { 8 },
            prefixing: if binary.target.cpu == Cpu::X86 { Prefixing::Underscore } else { Prefixing::None },
            size: data.len(),
        })
    }

    /// `name` is as the linker sees it.
    fn add_symbol(&mut self, name: &'a str, ty: TypeRef) {
        self.symbols.insert(CName::parse(name, self.prefixing).identifier, ty);
    }

    fn add_typedef(&mut self, name: &'a str, target: TypeRef) {
        self.types.entry(identifier(name)).or_default().push(TypeRef(FIRST_TYPEDEF + self.typedefs.len() as u64));
        self.typedefs.push((name, target));
        self.typedef_of.entry(target).or_insert(name);
    }

    /// `items` are the records that say where types are defined. `string` looks in a PDB's table of names.
    fn add_files(&mut self, items: &[TypeRecord<'a>], string: impl Fn(u32) -> Option<String>) -> ParseResult<()> {
        let mut paths = HashMap::<_, Option<Rc<str>>>::new();
        for item in items.iter().filter(|item| matches!(item.kind, Leaf::LF_UDT_SRC_LINE | Leaf::LF_UDT_MOD_SRC_LINE)) {
            let (ty, file) = match item.parse()? {
                TypeData::UdtSrcLine(line) => (line.ty, line.src.get()),
                TypeData::UdtModSrcLine(line) => (line.ty, line.src.get()),
                _ => continue,
            };
            let is_in_table = item.kind == Leaf::LF_UDT_MOD_SRC_LINE;
            let path =
                paths.entry((is_in_table, file)).or_insert_with(|| match parse_at(items, TypeRef(file.into())) {
                    _ if is_in_table => string(file).map(Into::into),
                    Ok(TypeData::StringId(path)) => Some(self.store.text(path.name).into()),
                    _ => None,
                });
            self.files.extend(path.clone().map(|path| (type_ref(ty), path)));
        }
        Ok(())
    }

    fn parse(&self, id: TypeRef) -> ParseResult<TypeData<'a>> {
        parse_at(&self.records, id)
    }

    fn function(&self, result: TypeIndexLe, arguments: TypeIndexLe, attributes: u8) -> ParseResult<FunctionType> {
        let TypeData::ArgList(list) = self.parse(type_ref(arguments))? else {
            return Err(format_error("a function has no list of parameters"));
        };
        let mut parameters: Vec<_> = list.args.iter().copied().map(type_ref).collect();
        let is_variadic = parameters.pop_if(|last| *last == TypeRef(0)).is_some();
        Ok(FunctionType {
            result: type_ref(result),
            this: None,
            // A C function with no prototype looks like one with only `...`.
            parameters: Some(parameters).filter(|all| !(all.is_empty() && is_variadic)),
            is_variadic,
            is_fortran: false,
            returns_through_memory: Some(attributes & RETURNS_THROUGH_MEMORY != 0),
        })
    }

    fn tagged(&self, id: TypeRef, data: &TypeData<'a>, tag: &TagRecord<'a>) -> ParseResult<DebugType> {
        let own_name = Some(self.store.text(tag.name)).filter(|name| !is_unnamed(name));
        // A named record stays only declared, because in C another record may have the same name.
        if tag.is_forward && (own_name.is_none() || matches!(data, TypeData::Enum(_))) {
            let key = tag.decorated_name.or(own_name.map(str::as_bytes));
            let definition = key.and_then(|key| self.definitions.get(key));
            return Ok(definition.map_or(DebugType::Unknown, |&target| DebugType::Alias { name: None, target }));
        }
        let name = own_name.or(self.typedef_of.get(&id).copied()).map(Rc::from);
        let record = |length| DebugType::Record {
            name: name.clone(),
            size: u64::try_from(length).ok().filter(|_| !tag.is_forward),
        };
        Ok(match data {
            TypeData::Struct(it) => record(it.length),
            TypeData::Union(it) => record(it.length),
            TypeData::Enum(it) => match primitives::convert(type_ref(it.fixed.underlying_type)) {
                DebugType::Scalar { size, .. } => {
                    DebugType::Enum { name, size, values: self.enumerators(type_ref(it.fixed.fields))? }
                }
                _ => DebugType::Unknown,
            },
            _ => DebugType::Unknown,
        })
    }
}

impl TypeReader for CodeView<'_> {
    fn symbol(&self, name: &str) -> Option<TypeRef> {
        self.symbols.get(name).copied()
    }

    fn named(&self, identifier: &str) -> &[TypeRef] {
        self.types.get(identifier).map_or(&[], Vec::as_slice)
    }

    fn read(&self, id: TypeRef) -> ParseResult<DebugType> {
        if id.0 < FIRST_RECORD {
            return Ok(primitives::convert(id));
        }
        if let Some((name, target)) = id.0.checked_sub(FIRST_TYPEDEF).and_then(|at| self.typedefs.get(at as usize)) {
            return Ok(DebugType::Alias { name: Some((*name).into()), target: *target });
        }
        let data = self.parse(id)?;
        Ok(match &data {
            TypeData::Modifier(it) => DebugType::Alias { name: None, target: type_ref(it.underlying_type) },
            // The other modes are pointers to members.
            TypeData::Pointer(it) if matches!(it.fixed.attr().mode(), 0 | 1 | 4) => {
                DebugType::Pointer { target: type_ref(it.fixed.ty), size: self.pointer_size }
            }
            TypeData::Array(it) => {
                let length = u64::try_from(it.len).ok().filter(|bytes| *bytes > 0).map(ArrayLength::Bytes);
                DebugType::Array { element: type_ref(it.fixed.element_type), length }
            }
            TypeData::Proc(it) => DebugType::Function(self.function(it.return_value, it.arg_list, it.reserved)?),
            TypeData::MemberFunc(it) => {
                let this = Some(type_ref(it.this)).filter(|this| this.0 >= FIRST_RECORD);
                DebugType::Function(FunctionType { this, ..self.function(it.return_value, it.arg_list, it.reserved)? })
            }
            _ => tag_of(&data).map_or(Ok(DebugType::Unknown), |tag| self.tagged(id, &data, &tag))?,
        })
    }

    fn layout(&self, record: TypeRef) -> ParseResult<RecordLayout> {
        match self.parse(record)? {
            TypeData::Struct(it) => self.record_layout(type_ref(it.fixed.field_list)),
            TypeData::Union(it) => self.record_layout(type_ref(it.fixed.fields)),
            _ => Ok(RecordLayout::default()),
        }
    }

    fn file_of(&self, id: TypeRef) -> ParseResult<Option<Rc<str>>> {
        Ok(self.files.get(&id).cloned())
    }

    fn size(&self) -> usize {
        self.size
    }
}
