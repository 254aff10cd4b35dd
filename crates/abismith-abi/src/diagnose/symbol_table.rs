//! A linker's symbol table: loads objects, and pulls archive members as references call for them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;

use super::unit::{SymbolInUnit, Unit};
use crate::binary::{
    BinaryFormat, BinaryKind, Binding, Directive, IMPORT_PREFIX, Symbol, SymbolState, Visibility, WindowsToolchain,
};

/// Longer than any real chain, so that a loop ends.
const MAX_FALLBACKS: usize = 16;

pub(super) struct SymbolTable<'a> {
    toolchain: Option<WindowsToolchain>,
    /// The objects and members that are part of the link.
    pub(super) loaded: Vec<Rc<Unit<'a>>>,
    is_loaded: HashSet<*const Unit<'a>>,
    defined: HashMap<&'a str, SymbolInUnit<'a>>,
    /// The definitions in archives and shared libraries, in link order.
    lazy: HashMap<&'a str, Vec<SymbolInUnit<'a>>>,
    fallbacks: HashMap<&'a str, &'a str>,
    pending: VecDeque<SymbolInUnit<'a>>,
    /// Every strong reference that has been looked up.
    pub(super) references: Vec<SymbolInUnit<'a>>,
    pub(super) duplicates: Vec<(SymbolInUnit<'a>, SymbolInUnit<'a>)>,
}

impl<'a> SymbolTable<'a> {
    pub(super) fn new(toolchain: Option<WindowsToolchain>) -> Self {
        Self {
            toolchain,
            loaded: Vec::new(),
            is_loaded: HashSet::new(),
            defined: HashMap::new(),
            lazy: HashMap::new(),
            fallbacks: HashMap::new(),
            pending: VecDeque::new(),
            references: Vec::new(),
            duplicates: Vec::new(),
        }
    }

    /// Adds an archive member or a shared library, which counts only once it is referred to.
    pub(super) fn add_lazy(&mut self, unit: &Rc<Unit<'a>>) {
        for symbol in unit.binary.exports() {
            self.lazy.entry(symbol.name).or_default().push(SymbolInUnit::new(unit, symbol));
        }
    }

    pub(super) fn load(&mut self, unit: &Rc<Unit<'a>>) {
        if !self.is_loaded.insert(Rc::as_ptr(unit)) {
            return;
        }
        self.loaded.push(Rc::clone(unit));
        for symbol in unit.binary.exports() {
            self.define(SymbolInUnit::new(unit, symbol));
        }
        self.refer_from(unit, &[]);
        for directive in &unit.binary.directives {
            match *directive {
                Directive::Include(name) => {
                    self.pending.push_back(SymbolInUnit::new(unit, &Symbol::new(name, SymbolState::Undefined)))
                }
                Directive::AlternateName { name, fallback } => _ = self.fallbacks.insert(name, fallback),
                _ => {}
            }
        }
    }

    /// Leaves out references to the `reported` versions.
    pub(super) fn refer_from(&mut self, unit: &Rc<Unit<'a>>, reported: &[&str]) {
        let strong = unit.binary.imports().filter(|symbol| symbol.binding != Binding::Weak);
        let strong = strong.filter(|symbol| symbol.version.is_none_or(|version| !reported.contains(&version.name)));
        self.pending.extend(strong.map(|symbol| SymbolInUnit::new(unit, symbol)));
    }

    fn define(&mut self, definition: SymbolInUnit<'a>) {
        let is_strong = |SymbolInUnit { unit, symbol }: &SymbolInUnit<'_>| {
            (symbol.state, symbol.binding, unit.binary.kind)
                == (SymbolState::Defined, Binding::Strong, BinaryKind::Object)
        };
        // Each version is a symbol of its own, and the default one is also the plain name.
        if let Some(version) = definition.symbol.version {
            self.lazy.entry(definition.symbol.name).or_default().insert(0, definition.clone());
            if !version.is_default {
                return;
            }
        }
        match self.defined.get(definition.symbol.name) {
            // `.symver` leaves the plain name beside the versioned one.
            Some(first)
                if Rc::ptr_eq(&first.unit, &definition.unit) && first.symbol.version != definition.symbol.version => {}
            Some(first) if is_strong(first) && is_strong(&definition) => {
                self.duplicates.push((definition, first.clone()))
            }
            Some(_) if !is_strong(&definition) => {}
            _ => _ = self.defined.insert(definition.symbol.name, definition),
        }
    }

    /// Pulls members until no reference calls for another. Libraries are searched as one group.
    pub(super) fn resolve(&mut self) {
        let mut fallbacks = self.fallbacks.len();
        while let Some(reference) = self.pending.pop_front() {
            if let Some(definition) = self.find(&reference).filter(|found| !found.unit.binary.is_linked()) {
                self.load(&Rc::clone(&definition.unit));
            }
            self.references.push(reference);
            // A member may bring a fallback for a name that was looked up before it.
            if self.pending.is_empty() && self.fallbacks.len() > fallbacks {
                fallbacks = self.fallbacks.len();
                self.pending.extend(self.references.drain(..));
            }
        }
    }

    /// Looks up every reference again, after a library was added.
    pub(super) fn resolve_again(&mut self) {
        self.pending.extend(self.references.drain(..));
        self.resolve();
    }

    /// The definition that a reference binds to.
    pub(super) fn find(&self, reference: &SymbolInUnit<'a>) -> Option<&SymbolInUnit<'a>> {
        let name = reference.symbol.name;
        let named = |name: &str| {
            let candidates = self.defined.get(name).into_iter().chain(self.lazy.get(name).into_iter().flatten());
            candidates.into_iter().find(|definition| binds(reference, definition))
        };
        let names = std::iter::successors(Some(name), |name| self.fallbacks.get(name).copied());
        names.take(MAX_FALLBACKS).find_map(named).or_else(|| {
            if reference.unit.binary.format != BinaryFormat::Coff {
                return None;
            }
            match name.strip_prefix(IMPORT_PREFIX) {
                // Microsoft's linker and lld make the pointer themselves, but pull no member for it.
                Some(plain) if self.toolchain != Some(WindowsToolchain::Mingw) => self.defined.get(plain),
                // MinGW's linkers patch a plain reference to a DLL's data when the program starts.
                None if self.toolchain != Some(WindowsToolchain::Msvc) => named(&format!("{IMPORT_PREFIX}{name}")),
                _ => None,
            }
        })
    }
}

fn binds(reference: &SymbolInUnit<'_>, definition: &SymbolInUnit<'_>) -> bool {
    let versions_agree = match (reference.symbol.version, definition.symbol.version) {
        (Some(wanted), Some(offered)) => wanted.name == offered.name,
        (None, Some(offered)) => offered.is_default || reference.unit.binary.is_linked(),
        (Some(_), None) => reference.unit.binary.is_linked(),
        (None, None) => true,
    };
    // A hidden symbol does not cross the boundary of a shared library, in either direction.
    let crosses_boundary = reference.unit.binary.is_linked() != definition.unit.binary.is_linked();
    let is_hidden = [reference, definition].iter().any(|side| side.symbol.visibility == Visibility::Hidden);
    versions_agree && !(crosses_boundary && is_hidden)
}
