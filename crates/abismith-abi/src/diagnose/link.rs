//! Checks objects and archives as one link.

use std::collections::HashSet;
use std::rc::Rc;

use abismith_common::Result;

use super::causes::missing::InputsRead;
use super::causes::{
    self, LinkContext, conflicts, default_library, duplicate, incompatible, signature, string_abi, version,
};
use super::dll_in_link::as_linked;
use super::inputs::{InputFile, InputFiles, library_files};
use super::load::Process;
use super::runtime::Runtime;
use super::symbol_table::SymbolTable;
use super::unit::{UndefinedReference, Unit};
use super::{Findings, runtime};
use crate::binary::{BinaryFormat, BinaryKind, Cpu, Directive};

struct Link<'a, 'i> {
    inputs: &'i InputFiles<'a>,
    /// The object that determines the format, the target and the toolchain.
    consumer: Rc<Unit<'a>>,
    table: SymbolTable<'a>,
    /// Every unit that was given, whether or not the link uses it.
    units: Vec<Rc<Unit<'a>>>,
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
    let toolchain = runtime::windows_toolchain(&own);
    let table = SymbolTable::new(toolchain);
    let mut link = Link { inputs, consumer: Rc::clone(consumer), table, units: Vec::new() };
    for input in checked.iter().chain(against) {
        link.add(input, findings);
    }
    for unit in own.iter().filter(|unit| incompatible::check(consumer, unit).is_none()) {
        link.table.load(unit);
    }
    if is_whole_archive {
        link.table.duplicates.clear();
    }
    let process = link.follow_shared_libraries(against, findings)?;
    let absent = link.resolve_with_default_libraries(findings)?;

    let libraries: Vec<_> = link.units.iter().chain(&process.loaded).cloned().collect();
    let runtime = Runtime::for_link(consumer, &own, &libraries);
    let Link { table, .. } = link;
    let mut undefined = Vec::new();
    let mut bindings = Vec::new();
    for reference in &table.references {
        match table.find(reference) {
            Some(definition) => bindings.push((reference, definition)),
            None if reference.unit.binary.is_linked() && process.satisfies(reference) => {}
            None => undefined.push(UndefinedReference::new(reference.clone())),
        }
    }
    undefined.retain(|reference| !runtime.provides(reference) && !runtime::linker_defines(reference));
    findings.extend(table.duplicates.iter().map(|(second, first)| duplicate::explain(second, first)));
    findings.extend(
        bindings.iter().filter_map(|(reference, definition)| signature::check_thread_local(reference, definition)),
    );
    findings.extend(conflicts::check(&table.loaded));
    findings.extend(table.loaded.iter().filter_map(|unit| incompatible::not_inspected(unit)));
    findings.extend(string_abi::silent_risks(&bindings));
    findings.extend(process.loaded.iter().filter_map(|library| causes::libc::check_library(library, &runtime)));
    process.blame_absent_libraries(&mut undefined, findings);

    let used: HashSet<&str> = bindings.iter().map(|(_, definition)| definition.symbol.name).collect();
    let is_partial = libraries.iter().any(|unit| unit.binary.not_inspected.is_some() && unit.member.is_none())
        || absent.iter().any(|(_, name)| default_library::is_windows_sdk(name));
    let unexplained =
        causes::explain(undefined, &LinkContext { consumer, runtime: &runtime, units: &libraries, used }, findings);
    let is_blamed = default_library::report(&absent, toolchain, &unexplained, findings);
    if !is_blamed {
        let inputs_read = if is_partial { InputsRead::NotAll } else { InputsRead::All };
        causes::missing::report(&unexplained, inputs_read, findings);
    }
    Ok(())
}

impl<'a> Link<'a, '_> {
    fn add(&mut self, input: &InputFile<'a>, findings: &mut Findings) {
        for unit in input.slice_for(&self.consumer.binary.target) {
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

    /// Opens the dependencies of the shared libraries. When an ELF program is linked, the references of those shared
    /// libraries must resolve too.
    fn follow_shared_libraries(
        &mut self,
        against: &[Rc<InputFile<'a>>],
        findings: &mut Findings,
    ) -> Result<Process<'a>> {
        let fits =
            |unit: &&Rc<Unit<'a>>| unit.binary.is_linked() && incompatible::check(&self.consumer, unit).is_none();
        let mut shared: Vec<_> = self.units.iter().filter(fits).cloned().collect();
        let given = shared.len();
        let process = Process::for_link(self.inputs, &self.consumer, &mut shared, against)?;
        shared.drain(given..).for_each(|libc| self.table.add_lazy(&libc));
        for library in &shared {
            process.reexported_by(library).iter().for_each(|unit| self.table.add_lazy(unit));
        }
        let is_program = self.table.loaded.iter().any(|unit| !unit.exports_named("main").is_empty());
        if is_program && self.consumer.binary.format == BinaryFormat::Elf {
            for library in &shared {
                let lacking = version::check_needs(library, &process, findings);
                self.table.refer_from(library, &lacking);
            }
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
                if !seen.insert(stem.clone()) || matches!(directive, Directive::NoDefaultLibrary(_)) || is_given() {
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
                    self.add(&input, findings);
                }
                self.table.resolve_again();
            }
        }
        Ok(absent)
    }
}
