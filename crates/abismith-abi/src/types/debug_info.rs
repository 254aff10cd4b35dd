//! The types of one binary, read on demand and remembered.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::model::{DebugType, RecordLayout, TypeReader, TypeRef};
use super::names;
use super::shape::FlatRecord;
use crate::binary::{Binary, BinaryFormat, DebugContainer, FormatError, ParseResult, Symbol};
use crate::symbol::{CName, Prefixing};

/// Real types nest by value a few dozen deep, and only a damaged file has a cycle.
const MAX_DEPTH: usize = 200;
const BASE_STEPS: usize = 1 << 18;
const STEPS_PER_BYTE: usize = 8;

type TypesByName = HashMap<String, Vec<TypeRef>>;

/// Reading never fails. What is damaged reads as an unknown type, and [`Self::damage`] then says so.
pub struct DebugInfo<'a> {
    reader: Box<dyn TypeReader + 'a>,
    /// The binary itself, which may be another file than the one with the debug information.
    container: Option<DebugContainer<'a>>,
    pub(super) format: BinaryFormat,
    addresses: OnceCell<HashMap<&'a str, Vec<Option<u64>>>>,
    types: RefCell<HashMap<TypeRef, Rc<DebugType>>>,
    layouts: RefCell<HashMap<TypeRef, Rc<RecordLayout>>>,
    pub(super) flattened: RefCell<HashMap<TypeRef, Rc<FlatRecord>>>,
    by_identifier: RefCell<HashMap<String, Rc<TypesByName>>>,
    steps_left: Cell<usize>,
    damage: OnceCell<String>,
}

/// A type without its typedefs and qualifiers.
#[derive(Clone)]
pub(super) struct ResolvedType {
    pub(super) id: TypeRef,
    pub(super) ty: Rc<DebugType>,
    /// The typedefs that led to it, from the outermost.
    pub(super) typedefs: Vec<(Rc<str>, TypeRef)>,
}

impl ResolvedType {
    /// An anonymous struct or enum goes by its typedef.
    pub(super) fn name(&self) -> Option<&Rc<str>> {
        match &*self.ty {
            DebugType::Record { name, .. } | DebugType::Enum { name, .. } => {
                name.as_ref().or(self.typedefs.last().map(|(name, _)| name))
            }
            _ => None,
        }
    }

    /// The type as it was written, with its typedefs.
    pub(super) fn written(&self) -> TypeRef {
        self.typedefs.first().map_or(self.id, |(_, typedef)| *typedef)
    }

    pub(super) fn is_only_declared(&self) -> bool {
        matches!(*self.ty, DebugType::Record { size: None, .. })
    }
}

impl<'a> DebugInfo<'a> {
    pub(super) fn new(
        reader: Box<dyn TypeReader + 'a>,
        container: Option<DebugContainer<'a>>,
        format: BinaryFormat,
    ) -> Self {
        let info = Self {
            reader,
            container,
            format,
            addresses: OnceCell::new(),
            types: RefCell::default(),
            layouts: RefCell::default(),
            flattened: RefCell::default(),
            by_identifier: RefCell::default(),
            steps_left: Cell::new(0),
            damage: OnceCell::new(),
        };
        info.renew_steps();
        info
    }

    /// Why nothing that was read from here can be trusted, if that is so.
    pub fn damage(&self) -> Option<&str> {
        self.damage.get().map(String::as_str)
    }

    fn or_damaged<T>(&self, result: ParseResult<T>) -> Option<T> {
        result.map_err(|FormatError(reason)| self.damage.get_or_init(|| reason)).ok()
    }

    pub(super) fn renew_steps(&self) {
        self.steps_left.set(self.reader.size().saturating_mul(STEPS_PER_BYTE).saturating_add(BASE_STEPS));
    }

    /// Counts work, and returns whether to go on. Types share their parts, so a small file can describe a huge one.
    pub(super) fn spend(&self, steps: usize, depth: usize) -> bool {
        match self.steps_left.get().checked_sub(steps) {
            _ if depth > MAX_DEPTH => {
                _ = self.damage.set(format!("its types nest deeper than the limit of {MAX_DEPTH}"))
            }
            Some(left) => self.steps_left.set(left),
            None => _ = self.damage.set("its types have far more parts than its size allows".to_owned()),
        }
        self.damage.get().is_none()
    }

    pub(super) fn get(&self, id: TypeRef) -> Rc<DebugType> {
        if !self.spend(1, 0) {
            return Rc::new(DebugType::Unknown);
        }
        let read = || match id {
            TypeRef::VOID => DebugType::Void,
            _ => self.or_damaged(self.reader.read(id)).unwrap_or(DebugType::Unknown),
        };
        Rc::clone(self.types.borrow_mut().entry(id).or_insert_with(|| Rc::new(read())))
    }

    pub(super) fn resolve(&self, mut id: TypeRef) -> ResolvedType {
        let (mut typedefs, mut depth) = (Vec::new(), 0);
        loop {
            let ty = self.get(id);
            let DebugType::Alias { name, target } = &*ty else { return ResolvedType { id, ty, typedefs } };
            typedefs.extend(name.clone().map(|name| (name, id)));
            (id, depth) = (*target, depth + 1);
            self.spend(0, depth);
        }
    }

    /// Like [`Self::resolve`], but for a record that is only declared there, this finds its definition elsewhere in the
    /// file. Compilers describe a class once, and not wherever it is used.
    pub(super) fn complete(&self, id: TypeRef) -> ResolvedType {
        let resolved = self.resolve(id);
        let definition =
            resolved.name().filter(|_| resolved.is_only_declared()).and_then(|name| self.definition(name, None));
        definition.unwrap_or(resolved)
    }

    pub(super) fn layout(&self, record: &ResolvedType) -> Rc<RecordLayout> {
        let read = || match *record.ty {
            DebugType::Record { size: Some(_), .. } => {
                self.or_damaged(self.reader.layout(record.id)).unwrap_or_default()
            }
            _ => RecordLayout::default(),
        };
        let layout = Rc::clone(self.layouts.borrow_mut().entry(record.id).or_insert_with(|| Rc::new(read())));
        if self.spend(layout.members.len() + layout.bases.len() + layout.virtuals.len(), 0) {
            layout
        } else {
            Rc::default()
        }
    }

    pub(super) fn file_of(&self, id: TypeRef) -> Option<Rc<str>> {
        self.or_damaged(self.reader.file_of(id))?
    }

    pub(super) fn includes(&self, header: &str) -> bool {
        self.reader.includes(names::base_name(header))
    }

    /// The types that have this last identifier, by their normalized names.
    pub(super) fn with_identifier(&self, identifier: &str) -> Rc<TypesByName> {
        let group = || {
            let mut all = TypesByName::new();
            for &id in self.reader.named(identifier) {
                if let DebugType::Record { name: Some(name), .. }
                | DebugType::Enum { name: Some(name), .. }
                | DebugType::Alias { name: Some(name), .. } = &*self.get(id)
                {
                    all.entry(names::normalized(name)).or_default().push(id);
                }
            }
            Rc::new(all)
        };
        Rc::clone(self.by_identifier.borrow_mut().entry(identifier.to_owned()).or_insert_with(group))
    }

    pub(super) fn named(&self, name: &str) -> Vec<TypeRef> {
        self.with_identifier(names::identifier(name)).get(&names::normalized(name)).cloned().unwrap_or_default()
    }

    /// The record or enum of this name. In C there may be several, and one from `header`, or from any header, is best.
    pub(super) fn definition(&self, name: &str, header: Option<&str>) -> Option<ResolvedType> {
        let mut best: Option<(u8, ResolvedType)> = None;
        for candidate in self.named(name).into_iter().map(|id| self.resolve(id)) {
            if candidate.name().is_none() || candidate.is_only_declared() {
                continue;
            }
            let rank = match self.file_of(candidate.id) {
                Some(file) if names::is_source_file(&file) => 0,
                Some(file) if header.is_none_or(|header| names::base_name(header) == names::base_name(&file)) => {
                    return Some(candidate);
                }
                _ => 1,
            };
            if best.as_ref().is_none_or(|(known, _)| rank > *known) {
                best = Some((rank, candidate));
            }
        }
        best.map(|(_, candidate)| candidate)
    }

    /// The type of a symbol of `binary`, if the debug information declares or defines it.
    pub(super) fn type_of(&self, binary: &Binary<'_>, symbol: &Symbol<'_>) -> Option<TypeRef> {
        let prefixing = if binary.prefixes_underscore() { Prefixing::Underscore } else { Prefixing::None };
        let name = CName::parse(symbol.name, prefixing).identifier;
        let by_name =
            || self.reader.symbol(name).or_else(|| other_variants(name).find_map(|it| self.reader.symbol(&it)));
        let addresses =
            self.addresses.get_or_init(|| self.container.iter().flat_map(|it| it.exported_addresses()).collect());
        let found = match addresses.get(symbol.name).filter(|_| symbol.is_defined()).map(Vec::as_slice) {
            None => by_name(),
            // An alias has no entry of its own.
            Some([only]) => only.and_then(|address| by_name().or_else(|| self.reader.function_at(address))),
            // Each version is another function, and the name may belong to any of them.
            Some(versions) => {
                let mut alike = binary.symbols.iter().filter(|other| other.is_defined() && other.name == symbol.name);
                self.reader.function_at((*versions.get(alike.position(|other| other.version == symbol.version)?)?)?)
            }
        };
        found.filter(|id| !matches!(*self.resolve(*id).ty, DebugType::Unknown | DebugType::Void))
    }
}

/// A constructor or destructor has several Itanium names, of which debug information may have any.
fn other_variants(name: &str) -> impl Iterator<Item = String> {
    let marks = name.as_bytes().windows(3).enumerate().filter(|_| name.starts_with("_ZN"));
    let marks = marks.filter(|(_, mark)| matches!(mark, [b'C' | b'D', b'0'..=b'2', b'E' | b'I' | b'B'])).take(4);
    marks.flat_map(move |(at, _)| ['2', '1', '4'].map(|digit| format!("{}{digit}{}", &name[..=at], &name[at + 2..])))
}
