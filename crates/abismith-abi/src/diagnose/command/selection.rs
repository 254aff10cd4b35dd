//! Chooses the archive members and shared libraries of a link in the command's order, as GNU ld and lld each do.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::entries::{EntryFile, LinkEntry};
use super::line::Modifiers;
use super::program::Linker;
use crate::binary::{BinaryFormat, BinaryKind, Binding, IMPORT_PREFIX, Symbol, SymbolKind, SymbolState};
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference, Unit};

pub(super) struct LinkSelection<'a> {
    linker: Linker,
    /// The objects, members and shared libraries that are in the link, in the order in which they were taken.
    pub(super) taken: Vec<Rc<Unit<'a>>>,
    is_taken: HashSet<*const Unit<'a>>,
    defined: HashMap<&'a str, SymbolState>,
    /// The undefined symbols, and who wants each.
    wanted: HashMap<&'a str, WantedBy>,
    /// For lld: the first member that offers each symbol.
    remembered: HashMap<&'a str, Rc<Unit<'a>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WantedBy {
    SharedLibrary,
    Object,
}

/// A definition at an old version does not define the plain name.
pub(super) fn plain_exports<'u, 'a>(unit: &'u Unit<'a>) -> impl Iterator<Item = &'u Symbol<'a>> {
    unit.binary.exports().filter(|symbol| symbol.version.is_none_or(|version| version.is_default))
}

/// A weak reference pulls nothing in, and one with a version is to a library that is already known.
pub(super) fn pulling_imports<'u, 'a>(unit: &'u Unit<'a>) -> impl Iterator<Item = &'a str> + 'u {
    unit.binary
        .imports()
        .filter(|symbol| symbol.binding != Binding::Weak && symbol.version.is_none())
        .map(|symbol| symbol.name)
}

pub(super) fn is_lazy(unit: &Unit<'_>, modifiers: Modifiers) -> bool {
    match unit.member {
        Some(_) => !modifiers.whole_archive,
        None => modifiers.lazy_objects && unit.binary.kind == BinaryKind::Object,
    }
}

impl<'a> LinkSelection<'a> {
    pub(super) fn of(entries: &[LinkEntry<'a>], linker: Linker, wanted: impl Iterator<Item = &'a str>) -> Self {
        let wanted = wanted.map(|name| (name, WantedBy::Object)).collect();
        let (taken, is_taken, defined, remembered) = Default::default();
        let mut selection = Self { linker, taken, is_taken, defined, wanted, remembered };
        for group in entries.chunk_by(|one, next| one.group.is_some() && one.group == next.group) {
            let files: Vec<_> =
                group.iter().flat_map(|entry| entry.files.iter().map(|file| (file, entry.modifiers))).collect();
            let mut count = selection.taken.len();
            files.iter().for_each(|(file, modifiers)| selection.add(file, *modifiers));
            while linker == Linker::GnuLd && files.len() > 1 && count < selection.taken.len() {
                count = selection.taken.len();
                files.iter().for_each(|(file, modifiers)| selection.search(file, *modifiers));
            }
        }
        selection
    }

    pub(super) fn has(&self, unit: &Rc<Unit<'a>>) -> bool {
        self.is_taken.contains(&Rc::as_ptr(unit))
    }

    /// To GNU ld a symbol is weak only if every reference to it is, even those of shared libraries and unused sections.
    pub(super) fn weak_references_made_strong(&self) -> Vec<UndefinedReference<'a>> {
        let objects = self.taken.iter().filter(|unit| {
            self.linker == Linker::GnuLd && unit.binary.format == BinaryFormat::Elf && !unit.binary.is_linked()
        });
        let weak = objects.flat_map(|unit| {
            unit.binary.imports().filter(|it| it.binding == Binding::Weak).map(move |symbol| (unit, symbol))
        });
        let undefined = weak.filter(|(_, symbol)| self.wanted.contains_key(symbol.name));
        undefined.map(|(unit, symbol)| UndefinedReference::new(SymbolInUnit::new(unit, symbol))).collect()
    }

    fn add(&mut self, file: &EntryFile<'a>, modifiers: Modifiers) {
        for unit in file.units.iter().filter(|unit| !is_lazy(unit, modifiers) && !is_optional(unit, modifiers)) {
            match unit.binary.kind {
                // An object that is named twice is linked twice.
                BinaryKind::Object if self.has(unit) => {
                    self.take(&Unit::new(unit.path.clone(), unit.member, unit.binary.clone()))
                }
                _ => self.take(unit),
            }
        }
        self.search(file, modifiers);
    }

    fn search(&mut self, file: &EntryFile<'a>, modifiers: Modifiers) {
        loop {
            let count = self.taken.len();
            for unit in &file.units {
                if is_optional(unit, modifiers) && (self.linker != Linker::GnuLd || self.is_needed(unit)) {
                    self.take(unit);
                } else if is_lazy(unit, modifiers) && !self.has(unit) {
                    self.offer(unit, file);
                }
            }
            if count == self.taken.len() || self.linker != Linker::GnuLd {
                return;
            }
        }
    }

    fn offer(&mut self, member: &Rc<Unit<'a>>, file: &EntryFile<'a>) {
        let is_listed = |symbol: &&Symbol<'a>| self.linker != Linker::GnuLd || file.lists(symbol);
        let replaces_common = |symbol: &Symbol<'a>| {
            let is_variable = symbol.state == SymbolState::Defined
                && symbol.kind == SymbolKind::Data
                && symbol.binding == Binding::Strong;
            self.linker == Linker::GnuLd && is_variable && self.defined.get(symbol.name) == Some(&SymbolState::Common)
        };
        let is_wanted = |symbol: &Symbol<'a>| names_served(member, symbol).any(|name| self.wanted.contains_key(name));
        if plain_exports(member)
            .filter(|symbol| is_wanted(symbol) || replaces_common(symbol))
            .any(|symbol| is_listed(&symbol))
        {
            self.take(member);
        } else if self.linker != Linker::GnuLd {
            for name in plain_exports(member).flat_map(|symbol| names_served(member, symbol)) {
                self.remembered.entry(name).or_insert_with(|| Rc::clone(member));
            }
        }
    }

    /// What `--as-needed` asks. A library that another one names as a dependency will be loaded anyway.
    fn is_needed(&self, library: &Unit<'a>) -> bool {
        let name = library.binary.soname.unwrap_or(library.file_name());
        let is_a_dependency =
            || self.taken.iter().flat_map(|unit| &unit.binary.needed).any(|needed| needed.name == name);
        let wants = self.wanted.iter().filter(|(name, _)| {
            library.exports_named(name).iter().any(|symbol| symbol.version.is_none_or(|version| version.is_default))
        });
        match wants.map(|(_, by)| *by).max() {
            Some(WantedBy::Object) => true,
            Some(WantedBy::SharedLibrary) => !is_a_dependency(),
            None => false,
        }
    }

    /// lld takes a remembered member as soon as it meets a reference to it, so this goes depth first.
    fn take(&mut self, first: &Rc<Unit<'a>>) {
        let mut references = Vec::new();
        self.enter(first, &mut references);
        while let Some((name, by)) = references.pop() {
            if self.defined.contains_key(name) {
                continue;
            }
            let known = self.wanted.entry(name).or_insert(by);
            *known = by.max(*known);
            if let Some(member) = self.remembered.remove(name) {
                self.enter(&member, &mut references);
            }
        }
    }

    fn enter(&mut self, unit: &Rc<Unit<'a>>, references: &mut Vec<(&'a str, WantedBy)>) {
        if !self.is_taken.insert(Rc::as_ptr(unit)) {
            return;
        }
        self.taken.push(Rc::clone(unit));
        for symbol in plain_exports(unit) {
            for name in names_served(unit, symbol) {
                self.wanted.remove(name);
                let state = self.defined.entry(name).or_insert(symbol.state);
                *state = if symbol.state == SymbolState::Defined { symbol.state } else { *state };
            }
        }
        let by = if unit.binary.is_linked() { WantedBy::SharedLibrary } else { WantedBy::Object };
        let start = references.len();
        references.extend(pulling_imports(unit).map(|name| (name, by)));
        references[start..].reverse();
    }
}

/// Whether this is a shared library that stays out of the link unless something needs it.
fn is_optional(unit: &Unit<'_>, modifiers: Modifiers) -> bool {
    modifiers.as_needed && unit.binary.is_linked()
}

/// MinGW's linkers let a plain reference use a DLL's pointer to its data.
fn names_served<'a>(unit: &Unit<'a>, symbol: &Symbol<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let is_import = unit.binary.format == BinaryFormat::Coff && unit.binary.kind == BinaryKind::Import;
    [symbol.name].into_iter().chain(symbol.name.strip_prefix(IMPORT_PREFIX).filter(|_| is_import))
}

impl EntryFile<'_> {
    /// Archivers differ on how they spell a version.
    pub(super) fn lists(&self, symbol: &Symbol<'_>) -> bool {
        symbol.version.is_some() || self.index.as_ref().is_none_or(|index| index.contains(symbol.name.as_bytes()))
    }
}
