//! Checks objects and archives as one link.

use std::collections::HashSet;
use std::rc::Rc;

use abismith_common::Result;

use super::causes::missing::InputsRead;
use super::causes::{self, LinkContext, conflicts, default_library, duplicate, incompatible, signature, version};
use super::dll_in_link::as_linked;
use super::inputs::{InputFile, InputFiles, library_files};
use super::load::{Process, SearchPurpose};
use super::runtime::Runtime;
use super::symbol_table::SymbolTable;
use super::unit::{SymbolInUnit, UndefinedReference, Unit};
use super::{Findings, Unexamined, layouts, runtime};
use crate::binary::{BinaryFormat, BinaryKind, Cpu, Directive, WindowsToolchain};

pub(super) struct Link<'a, 'i> {
    inputs: &'i InputFiles<'a>,
    /// The object that determines the format, the target and the toolchain.
    consumer: Rc<Unit<'a>>,
    toolchain: Option<WindowsToolchain>,
    pub(super) table: SymbolTable<'a>,
    /// Every unit that was added, whether or not the link uses it.
    units: Vec<Rc<Unit<'a>>>,
    is_ignored_default: Box<dyn Fn(&str) -> bool + 'i>,
}

/// Which references of an ELF link's shared libraries must resolve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SharedReferences {
    Ignored,
    /// Those of the given libraries, if the link defines `main`.
    OfAProgram,
    /// As with GNU ld: also those of the libraries that these need.
    All,
    /// As with lld: those of a library whose dependencies are all in the link, and nothing else is opened.
    WhereComplete,
}

/// A link whose members are chosen and whose references are looked up.
pub(super) struct ResolvedLink<'a> {
    consumer: Rc<Unit<'a>>,
    table: SymbolTable<'a>,
    process: Process<'a>,
    pub(super) runtime: Runtime,
    /// Every file in which a counterpart may be found.
    libraries: Vec<Rc<Unit<'a>>>,
    /// The default libraries that are not found, each with an object that asks for it.
    pub(super) absent: Vec<(Rc<Unit<'a>>, &'a str)>,
    pub(super) undefined: Vec<UndefinedReference<'a>>,
}

pub(super) fn check<'a>(
    inputs: &InputFiles<'a>,
    checked: &[Rc<InputFile<'a>>],
    against: &[Rc<InputFile<'a>>],
    findings: &mut Findings,
) -> Result<()> {
    let all = || checked.iter().flat_map(|input| input.units());
    let Some(consumer) = all().min_by_key(|unit| (unit.member.is_some(), unit.binary.target.cpu == Cpu::Any)) else {
        return Ok(());
    };
    // With no object to pull members, an archive is checked whole.
    let is_whole_archive = consumer.member.is_some();
    let mut own: Vec<_> = checked.iter().flat_map(|input| input.slice_for(&consumer.binary.target)).cloned().collect();
    own.retain(|unit| is_whole_archive || unit.member.is_none());
    let mut link = Link::new(inputs, consumer, runtime::windows_toolchain(&own));
    for input in checked.iter().chain(against) {
        link.add(input.slice_for(&consumer.binary.target), findings);
    }
    for unit in own.iter().filter(|unit| incompatible::check(consumer, unit).is_none()) {
        link.table.load(unit);
    }
    if is_whole_archive {
        link.table.duplicates.clear();
    }
    let resolved = link.resolve(&own, against, SearchPurpose::Link, SharedReferences::OfAProgram, findings)?;
    findings.unexamined.insert(Unexamined::LinkOrder);
    findings.unexamined.extend(resolved.runtime.c_library.is_none().then_some(Unexamined::DefaultLibraries));
    let inputs_read = match resolved.absent.iter().any(|(_, name)| default_library::is_windows_sdk(name)) {
        true => InputsRead::NotAll,
        false => InputsRead::All,
    };
    resolved.report(inputs, inputs_read, findings);
    Ok(())
}

impl<'a> ResolvedLink<'a> {
    /// Adds files that are not in the link, and in which a counterpart may still be found.
    pub(super) fn add_candidates(&mut self, units: Vec<Rc<Unit<'a>>>) {
        let mut known: HashSet<_> = self.libraries.iter().map(Rc::as_ptr).collect();
        self.libraries.extend(units.into_iter().filter(|unit| known.insert(Rc::as_ptr(unit))));
    }

    pub(super) fn is_defined_indirectly(&self, reference: &SymbolInUnit<'a>) -> bool {
        self.process.satisfies(reference)
    }

    /// Lets an object use a library that only another library names.
    pub(super) fn accept_indirect_definitions(&mut self) {
        self.undefined.retain(|reference| !self.process.satisfies(reference));
    }

    /// Leaves out the duplicate definitions, for a linker that is told to accept them.
    pub(super) fn accept_duplicates(&mut self) {
        self.table.duplicates.clear();
    }

    /// Names the cause of each of `references`, and returns those that have none.
    pub(super) fn explain(
        &self,
        mut references: Vec<UndefinedReference<'a>>,
        findings: &mut Findings,
    ) -> Vec<UndefinedReference<'a>> {
        references.retain(|reference| !self.runtime.provides(reference) && !runtime::linker_defines(reference));
        self.process.blame_absent_libraries(&mut references, findings);
        if references.is_empty() {
            return references;
        }
        let bound = self.table.references.iter().filter_map(|reference| self.table.find(reference));
        let used: HashSet<&str> = bound.map(|definition| definition.symbol.name).collect();
        let context = LinkContext { consumer: &self.consumer, runtime: &self.runtime, units: &self.libraries, used };
        causes::explain(references, &context, findings)
    }

    pub(super) fn report(mut self, inputs: &InputFiles<'a>, inputs_read: InputsRead, findings: &mut Findings) {
        let undefined = std::mem::take(&mut self.undefined);
        let Self { table, process, runtime, .. } = &self;
        let bindings: Vec<_> =
            table.references.iter().filter_map(|reference| Some((reference, table.find(reference)?))).collect();
        findings.extend(table.duplicates.iter().map(|(second, first)| duplicate::explain(second, first)));
        findings.extend(
            bindings.iter().filter_map(|(reference, definition)| signature::check_thread_local(reference, definition)),
        );
        findings.extend(conflicts::check(&table.loaded));
        findings.extend(table.loaded.iter().filter_map(|unit| incompatible::not_inspected(unit)));
        layouts::check(inputs, &bindings, findings);
        findings.extend(process.loaded.iter().filter_map(|library| causes::libc::check_library(library, runtime)));

        let unexplained = self.explain(undefined, findings);
        if !default_library::report(&self.absent, runtime.toolchain, &unexplained, findings) {
            let is_partial =
                self.libraries.iter().any(|unit| unit.binary.not_inspected.is_some() && unit.member.is_none());
            causes::missing::report(&unexplained, if is_partial { InputsRead::NotAll } else { inputs_read }, findings);
        }
    }
}

impl<'a, 'i> Link<'a, 'i> {
    pub(super) fn new(
        inputs: &'i InputFiles<'a>,
        consumer: &Rc<Unit<'a>>,
        toolchain: Option<WindowsToolchain>,
    ) -> Self {
        let (consumer, table) = (Rc::clone(consumer), SymbolTable::new(toolchain));
        Self { inputs, consumer, toolchain, table, units: Vec::new(), is_ignored_default: Box::new(|_| false) }
    }

    pub(super) fn ignore_default_libraries(&mut self, is_ignored: impl Fn(&str) -> bool + 'i) {
        self.is_ignored_default = Box::new(is_ignored);
    }

    /// Loads the objects, and offers the archive members and shared libraries.
    pub(super) fn add(&mut self, units: &[Rc<Unit<'a>>], findings: &mut Findings) {
        for unit in units {
            let unit = as_linked(self.inputs.store, &self.consumer, unit);
            match incompatible::check(&self.consumer, &unit) {
                // An incompatible archive member matters only if it defines a symbol that is needed.
                Some(finding) => findings.extend(unit.member.is_none().then_some(finding)),
                None if unit.member.is_none() && unit.binary.kind == BinaryKind::Object => self.table.load(&unit),
                None => self.table.add_lazy(&unit),
            }
            self.units.push(unit);
        }
    }

    /// `own` are the objects that show the toolchain, and `given` the libraries that a shared library may need.
    pub(super) fn resolve(
        mut self,
        own: &[Rc<Unit<'a>>],
        given: &[Rc<InputFile<'a>>],
        purpose: SearchPurpose<'_>,
        shared_references: SharedReferences,
        findings: &mut Findings,
    ) -> Result<ResolvedLink<'a>> {
        let process = self.follow_shared_libraries(given, purpose, shared_references, findings)?;
        let absent = self.resolve_with_default_libraries(findings)?;
        let Self { consumer, toolchain, table, mut units, .. } = self;
        units.extend(process.loaded.iter().cloned());
        let runtime = Runtime::for_link(&consumer, own, &units, toolchain);
        let is_satisfied_elsewhere = |reference: &SymbolInUnit<'a>| {
            reference.unit.binary.is_linked()
                && shared_references != SharedReferences::WhereComplete
                && process.satisfies(reference)
        };
        let unbound = table.references.iter().filter(|it| table.find(it).is_none() && !is_satisfied_elsewhere(it));
        let undefined = unbound.cloned().map(UndefinedReference::new).collect();
        Ok(ResolvedLink { consumer, table, process, runtime, libraries: units, absent, undefined })
    }

    /// Opens the dependencies of the shared libraries, and adds those of their references that must resolve.
    fn follow_shared_libraries(
        &mut self,
        given: &[Rc<InputFile<'a>>],
        purpose: SearchPurpose<'_>,
        shared_references: SharedReferences,
        findings: &mut Findings,
    ) -> Result<Process<'a>> {
        let fits =
            |unit: &&Rc<Unit<'a>>| unit.binary.is_linked() && incompatible::check(&self.consumer, unit).is_none();
        let mut shared: Vec<_> = self.units.iter().filter(fits).cloned().collect();
        let named = shared.len();
        let process = Process::for_link(self.inputs, &self.consumer, &mut shared, given, purpose)?;
        shared.drain(named..).for_each(|libc| self.table.add_lazy(&libc));
        for library in &shared {
            process.reexported_by(library).iter().for_each(|unit| self.table.add_lazy(unit));
        }
        let is_named = |name: &str| {
            shared.iter().any(|unit| unit.binary.soname.unwrap_or(unit.file_name()) == name || unit.file == name)
        };
        let importers: Vec<_> = match shared_references {
            _ if self.consumer.binary.format != BinaryFormat::Elf => Vec::new(),
            SharedReferences::OfAProgram
                if self.table.loaded.iter().any(|unit| !unit.exports_named("main").is_empty()) =>
            {
                shared.iter().collect()
            }
            SharedReferences::Ignored | SharedReferences::OfAProgram => Vec::new(),
            SharedReferences::All => process.loaded.iter().collect(),
            SharedReferences::WhereComplete => {
                shared.iter().filter(|unit| unit.binary.needed.iter().all(|needed| is_named(needed.name))).collect()
            }
        };
        for library in importers {
            let lacking = version::check_needs(library, &process, findings);
            self.table.refer_from(library, &lacking);
        }
        Ok(process)
    }

    /// Returns the default libraries that are not found, each with an object that asks for it.
    fn resolve_with_default_libraries(&mut self, findings: &mut Findings) -> Result<Vec<(Rc<Unit<'a>>, &'a str)>> {
        let (mut absent, mut seen, mut next) = (Vec::new(), HashSet::new(), 0);
        self.table.resolve();
        while let Some(unit) = self.table.loaded.get(next).cloned() {
            next += 1;
            for directive in &unit.binary.directives {
                let (Directive::DefaultLibrary(name) | Directive::NoDefaultLibrary(name)) = *directive else {
                    continue;
                };
                let stem = default_library::stem(name);
                let is_given = || self.units.iter().any(|unit| default_library::is_named(unit.file_name(), &stem));
                let is_refused = matches!(directive, Directive::NoDefaultLibrary(_)) || (self.is_ignored_default)(name);
                if !seen.insert(stem.clone()) || is_refused || is_given() {
                    continue;
                }
                let mut folders = self.inputs.libraries.folders.clone();
                folders.push(".".into());
                let candidates = library_files(&folders, name.strip_suffix(".lib").unwrap_or(name));
                let Some(path) = candidates.iter().find(|path| self.inputs.is_file(path)) else {
                    absent.push((Rc::clone(&unit), name));
                    continue;
                };
                for input in self.inputs.open(path)? {
                    self.add(input.slice_for(&self.consumer.binary.target), findings);
                }
                self.table.resolve_again();
            }
        }
        Ok(absent)
    }
}
