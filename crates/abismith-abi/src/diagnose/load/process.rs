//! The libraries that end up in one process, and how an import binds among them.

use std::collections::HashMap;
use std::rc::Rc;

use abismith_common::Result;

use super::search::{LibrarySearch, SearchPurpose, SearchResult};
use crate::binary::{BinaryFormat, NeedKind, NeededLibrary, Symbol};
use crate::diagnose::causes::{incompatible, missing_library};
use crate::diagnose::inputs::{InputFile, InputFiles};
use crate::diagnose::runtime::{self, Libc};
use crate::diagnose::unit::{SymbolInUnit, UndefinedReference, Unit};
use crate::diagnose::{Finding, Findings, Severity};

/// Deeper than any real chain of forwarders or re-exports, so that a loop ends.
const MAX_HOPS: usize = 16;

pub(in crate::diagnose) struct Process<'a> {
    /// In the loader's order, which is breadth first.
    pub(in crate::diagnose) loaded: Vec<Rc<Unit<'a>>>,
    /// Libraries that were given, and that nothing needs.
    pub(super) unused: Vec<Rc<Unit<'a>>>,
    pub(super) absent: Vec<AbsentLibrary<'a>>,
    pub(in crate::diagnose) libc: Option<Libc>,
    /// How many of `loaded` a plug-in's hosts have loaded before it.
    pub(super) of_hosts: usize,
    /// The libraries that are taken to be present, and are not read.
    pub(super) assumed: Vec<&'a str>,
    /// How many of `loaded` are loaded before the program starts, once that is known. The rest are delay-loaded.
    at_start: Option<usize>,
    /// For each of `loaded`, the index of the file that brought it in.
    parents: Vec<Option<usize>>,
    /// `None` for a library that is absent, or that is assumed to be present without being read.
    by_name: HashMap<String, Option<Rc<Unit<'a>>>>,
    format: BinaryFormat,
}

pub(super) struct AbsentLibrary<'a> {
    pub(super) needed_by: Rc<Unit<'a>>,
    pub(super) finding: Finding,
}

impl AbsentLibrary<'_> {
    pub(super) fn is_required(&self) -> bool {
        self.finding.severity == Severity::Error
    }
}

pub(super) enum SymbolResolution<'a> {
    Bound(SymbolInUnit<'a>),
    /// It comes from a library that was not read.
    Unknown,
    Undefined,
}

impl<'a> Process<'a> {
    /// A program that is given with a library is the host that will load it. All that the host needs is loaded first.
    pub(super) fn for_load(search: &LibrarySearch<'a, '_>) -> Result<Self> {
        Self::start(search, &search.hosts, std::slice::from_ref(&search.root))
    }

    /// Adds the sysroot's libc to `shared`.
    pub(in crate::diagnose) fn for_link(
        inputs: &InputFiles<'a>,
        consumer: &Rc<Unit<'a>>,
        shared: &mut Vec<Rc<Unit<'a>>>,
        given: &[Rc<InputFile<'a>>],
        purpose: SearchPurpose<'_>,
    ) -> Result<Self> {
        let search = LibrarySearch::new(inputs, consumer, given, purpose);
        shared.extend(search.libc_parts());
        Self::start(&search, &[], shared)
    }

    fn start(search: &LibrarySearch<'a, '_>, hosts: &[Rc<Unit<'a>>], roots: &[Rc<Unit<'a>>]) -> Result<Self> {
        let mut process = Self {
            loaded: Vec::new(),
            unused: Vec::new(),
            absent: Vec::new(),
            libc: search.libc,
            of_hosts: 0,
            assumed: Vec::new(),
            at_start: None,
            parents: Vec::new(),
            by_name: HashMap::new(),
            format: search.root.binary.format,
        };
        hosts.iter().for_each(|host| process.add_loaded(host, None));
        process.walk(search, |needed| needed.need != NeedKind::Delayed)?;
        process.of_hosts = process.loaded.len();
        // A plug-in inherits its host's search path. Windows has none.
        let parent = (!hosts.is_empty() && process.format != BinaryFormat::Coff).then_some(0);
        roots.iter().for_each(|root| process.add_loaded(root, parent));
        // The loader is in the process before any library asks for it.
        if let Some(loader) = search.interpreter() {
            process.add_loaded(&loader, Some(0));
        }
        process.walk(search, |needed| needed.need != NeedKind::Delayed)?;
        process.at_start = Some(process.loaded.len());
        if process.format == BinaryFormat::Coff {
            process.walk(search, |_| true)?;
        }
        let is_unused = |unit: &&Rc<Unit<'a>>| !process.loaded.iter().any(|loaded| Rc::ptr_eq(loaded, unit));
        let fits = |unit: &&Rc<Unit<'a>>| incompatible::check(&search.root, unit).is_none();
        process.unused = search.given.iter().filter(is_unused).filter(fits).cloned().collect();
        Ok(process)
    }

    fn walk(&mut self, search: &LibrarySearch<'a, '_>, follows: fn(&NeededLibrary<'a>) -> bool) -> Result<()> {
        let mut next = 0;
        while let Some(unit) = self.loaded.get(next).cloned() {
            for needed in unit.binary.needed.iter().filter(|needed| follows(needed)) {
                self.load_needed(search, next, needed)?;
            }
            for (library, export) in self.forwarded_imports(&unit) {
                let index = self.loaded.iter().position(|unit| Rc::ptr_eq(unit, &library)).unwrap_or(next);
                self.follow_forwarder(search, index, export)?;
            }
            next += 1;
        }
        Ok(())
    }

    /// Whether the reference is bound only on first use, because its library or its own file is delay-loaded.
    pub(super) fn is_delayed(&self, reference: &SymbolInUnit<'a>) -> bool {
        let is_its_library = |needed: &&NeededLibrary<'_>| Some(needed.name) == reference.symbol.library;
        let late = &self.loaded[self.at_start.unwrap_or(self.loaded.len())..];
        reference.unit.binary.needed.iter().find(is_its_library).is_some_and(|needed| needed.need == NeedKind::Delayed)
            || late.iter().any(|unit| Rc::ptr_eq(unit, &reference.unit))
    }

    fn key(&self, name: &str) -> String {
        if self.format == BinaryFormat::Coff { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    fn add_loaded(&mut self, unit: &Rc<Unit<'a>>, parent: Option<usize>) {
        if self.loaded.iter().any(|loaded| Rc::ptr_eq(loaded, unit)) {
            return;
        }
        let name = if self.format == BinaryFormat::Coff { Some(unit.file_name()) } else { unit.binary.soname };
        if let Some(name) = name {
            self.by_name.entry(self.key(name)).or_insert_with(|| Some(Rc::clone(unit)));
        }
        self.loaded.push(Rc::clone(unit));
        self.parents.push(parent);
    }

    fn chain_from(&self, index: usize) -> Vec<&Rc<Unit<'a>>> {
        std::iter::successors(Some(index), |&index| self.parents[index]).map(|index| &self.loaded[index]).collect()
    }

    /// The file, then the one that brought it in, and so on.
    pub(super) fn chain_of(&self, unit: &Rc<Unit<'a>>) -> Vec<&Rc<Unit<'a>>> {
        self.loaded
            .iter()
            .position(|loaded| Rc::ptr_eq(loaded, unit))
            .map_or(Vec::new(), |index| self.chain_from(index))
    }

    fn load_needed(&mut self, search: &LibrarySearch<'a, '_>, by: usize, needed: &NeededLibrary<'a>) -> Result<()> {
        if self.by_name.contains_key(&self.key(needed.name)) {
            return Ok(());
        }
        let chain = self.chain_from(by);
        let needed_by = Rc::clone(&self.loaded[by]);
        let finding = match search.find(needed.name, &chain) {
            SearchResult::Library(library) => {
                self.add_loaded(&library, Some(by));
                self.by_name.insert(self.key(needed.name), Some(library));
                return Ok(());
            }
            SearchResult::Unreadable(error) => return Err(error),
            _ if needed.need == NeedKind::Optional => None,
            SearchResult::Assumed => {
                self.assumed.push(needed.name);
                None
            }
            SearchResult::Incompatible(library) => incompatible::check(&needed_by, &library),
            SearchResult::NotFound(folders) => {
                Some(missing_library::not_found(&chain, needed.name, &search.given, &folders))
            }
        };
        let finding = finding.map(|finding| match self.at_start {
            Some(_) => finding.warning().note("it is delay-loaded, so this fails only at the first call"),
            None => finding,
        });
        self.absent.extend(finding.map(|finding| AbsentLibrary { needed_by, finding }));
        self.by_name.insert(self.key(needed.name), None);
        Ok(())
    }

    /// Windows loads the DLL behind a forwarder only when that export is imported.
    fn forwarded_imports(&self, unit: &Unit<'a>) -> Vec<(Rc<Unit<'a>>, &'a str)> {
        let imports = unit.binary.imports().filter(|_| self.format == BinaryFormat::Coff);
        imports.filter_map(|import| Some((Rc::clone(self.library(import.library?)?), import.name))).collect()
    }

    fn follow_forwarder(
        &mut self,
        search: &LibrarySearch<'a, '_>,
        mut index: usize,
        mut export: &'a str,
    ) -> Result<()> {
        for _ in 0..MAX_HOPS {
            let forward = self.loaded[index].exports_named(export).first().and_then(|it| it.library.zip(it.stands_for));
            let Some((library, name)) = forward else { break };
            self.load_needed(
                search,
                index,
                &NeededLibrary { name: library, need: NeedKind::Required, versions: Vec::new() },
            )?;
            let target = self.library(library).and_then(|unit| self.loaded.iter().position(|it| Rc::ptr_eq(it, unit)));
            let Some(target) = target else { break };
            (index, export) = (target, name);
        }
        Ok(())
    }

    pub(in crate::diagnose) fn library(&self, name: &str) -> Option<&Rc<Unit<'a>>> {
        self.by_name.get(&self.key(name))?.as_ref()
    }

    pub(super) fn bind(&self, reference: &SymbolInUnit<'a>) -> SymbolResolution<'a> {
        let symbol = &reference.symbol;
        if let Some(library) = symbol.library.filter(|_| self.format != BinaryFormat::Elf) {
            return self.bind_in(library, symbol.name, MAX_HOPS);
        }
        // musl's loader ignores symbol versions.
        let wanted = symbol.version.filter(|_| self.libc != Some(Libc::Musl));
        for unit in &self.loaded {
            let exports = unit.exports_named(symbol.name);
            let agrees = |export: &&Symbol<'a>| match (wanted, export.version) {
                (Some(wanted), Some(offered)) => wanted.name == offered.name,
                // glibc accepts a non-default version only if it is the library's first, for programs that predate
                // symbol versions.
                (None, Some(offered)) if !offered.is_default => {
                    self.libc != Some(Libc::Musl) && unit.binary.versions.first() == Some(&offered.name)
                }
                _ => true,
            };
            if let Some(export) = exports.into_iter().find(agrees) {
                return SymbolResolution::Bound(SymbolInUnit::new(unit, export));
            }
        }
        match symbol.library {
            Some(library) if self.library(library).is_some() => SymbolResolution::Undefined,
            Some(_) if wanted.is_some() || runtime::musl_provides(symbol.name) => SymbolResolution::Unknown,
            Some(library) if !runtime::is_part_of_libc(library) => SymbolResolution::Unknown,
            _ => SymbolResolution::Undefined,
        }
    }

    fn bind_in(&self, library: &str, name: &str, hops: usize) -> SymbolResolution<'a> {
        let Some(unit) = self.library(library) else { return SymbolResolution::Unknown };
        let Some(hops) = hops.checked_sub(1) else { return SymbolResolution::Undefined };
        if let Some(export) = unit.exports_named(name).first() {
            return match export.library.zip(export.stands_for) {
                Some((library, name)) => self.bind_in(library, name, hops),
                None => SymbolResolution::Bound(SymbolInUnit::new(unit, export)),
            };
        }
        let family = self.reexported_by(unit);
        if let Some(found) =
            family.iter().find_map(|unit| Some(SymbolInUnit::new(unit, unit.exports_named(name).first()?)))
        {
            return SymbolResolution::Bound(found);
        }
        let mut reexports = family.iter().chain([unit]).flat_map(|unit| reexports(unit));
        if reexports.any(|name| self.library(name).is_none()) {
            SymbolResolution::Unknown
        } else {
            SymbolResolution::Undefined
        }
    }

    /// The libraries whose exports count as those of `library`.
    pub(in crate::diagnose) fn reexported_by(&self, library: &Rc<Unit<'a>>) -> Vec<Rc<Unit<'a>>> {
        let (mut family, mut next) = (vec![Rc::clone(library)], 0);
        while let Some(unit) = family.get(next).cloned() {
            for inner in reexports(&unit).filter_map(|name| self.library(name)) {
                if !family.iter().any(|known| Rc::ptr_eq(known, inner)) {
                    family.push(Rc::clone(inner));
                }
            }
            next += 1;
        }
        family.split_off(1)
    }

    /// For a link: whether a shared library's reference is satisfied by that library's own dependencies.
    pub(in crate::diagnose) fn satisfies(&self, reference: &SymbolInUnit<'a>) -> bool {
        let is_read = |library| self.library(library).is_some();
        let names_absent_library = !self.absent.is_empty()
            && reference
                .symbol
                .library
                .is_some_and(|name| !is_read(name) && !runtime::is_system_library(BinaryFormat::Elf, name));
        !names_absent_library && !matches!(self.bind(reference), SymbolResolution::Undefined)
    }

    /// For a link: an absent library is an error only if it might have satisfied references that are still undefined.
    pub(in crate::diagnose) fn blame_absent_libraries(
        &self,
        undefined: &mut Vec<UndefinedReference<'a>>,
        findings: &mut Findings,
    ) {
        for AbsentLibrary { needed_by, finding } in &self.absent {
            let is_reexported = reexports(needed_by).any(|name| self.library(name).is_none());
            let blamed: Vec<_> =
                undefined.extract_if(.., |reference| is_reexported || Rc::ptr_eq(&reference.unit, needed_by)).collect();
            if !blamed.is_empty() {
                findings.add(finding.clone().with_evidence(blamed.iter().map(|reference| reference.evidence(None))));
            }
        }
    }
}

fn reexports<'a>(unit: &Unit<'a>) -> impl Iterator<Item = &'a str> {
    unit.binary.needed.iter().filter(|needed| needed.need == NeedKind::Reexported).map(|needed| needed.name)
}
