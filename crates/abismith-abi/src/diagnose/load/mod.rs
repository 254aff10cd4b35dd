//! Checks a program or shared library as its loader would: finds what it needs, then binds every import.

mod each;
pub mod hazards;
mod ld_so_conf;
pub(super) mod neighbours;
mod process;
mod search;
mod shadowed;
mod unlinked_runtime;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use each::{Load, LoadedLibrary, check_each};
pub use neighbours::OpenMpRuntimes;
pub(super) use process::Process;
pub(super) use search::SearchPurpose;

use super::causes::missing::InputsRead;
use super::causes::{self, LinkContext, incompatible, libc, missing, missing_library, version};
use super::inputs::{InputFile, InputFiles};
use super::runtime::{Runtime, SystemLibraries};
use super::unit::{SymbolInUnit, UndefinedReference, Unit};
use super::{Code, Finding, Findings, Libraries, Severity, Unexamined, layouts};
use crate::binary::{BinaryFormat, BinaryKind, Binding, FileStore};
use abismith_common::Result;
use hazards::LoadTime;
use process::SymbolResolution;
use search::LibrarySearch;

/// Checks each of `roots` as a load. The shared libraries among them are taken to end up in one process.
pub(super) fn check<'a>(
    inputs: &InputFiles<'a>,
    roots: &[&Rc<Unit<'a>>],
    given: &[Rc<InputFile<'a>>],
    findings: &mut Findings,
) -> Result<()> {
    let mut of_modules = HashMap::<_, OpenMpRuntimes>::new();
    for root in roots {
        let openmp = check_one(inputs, root, given, findings)?;
        match root.binary.kind {
            BinaryKind::SharedLibrary => {
                of_modules.entry((root.binary.format, root.binary.target.cpu_name())).or_default().merge(openmp)
            }
            _ => findings.extend(openmp.duplicates()),
        }
    }
    findings.extend(of_modules.values().flat_map(OpenMpRuntimes::duplicates));
    Ok(())
}

fn check_one<'a>(
    inputs: &InputFiles<'a>,
    root: &Rc<Unit<'a>>,
    given: &[Rc<InputFile<'a>>],
    findings: &mut Findings,
) -> Result<OpenMpRuntimes> {
    let search = LibrarySearch::new(inputs, root, given, SearchPurpose::Load);
    let process = Process::for_load(&search)?;
    let system =
        if inputs.libraries.sysroot.is_some() { SystemLibraries::FromSysroot } else { SystemLibraries::Assumed };
    let runtime = Runtime::for_load(root, &process.loaded, process.libc, system);
    // With the wrong libc, any other error is only a consequence.
    let mut own = Findings::default();
    own.extend(process.loaded.iter().filter_map(|unit| libc::check_library(unit, &runtime)));
    if !own.has_error(&[Code::LibcMismatch]) {
        own.extend(missing_library::check_interpreter(inputs, root));
        own.extend(process.absent.iter().map(|absent| absent.finding.clone()));
        bind(inputs, &process, &search, &runtime, &process.loaded, &mut own);
        own.extend(neighbours::symbol_clashes(&process));
        for (index, unit) in process.loaded.iter().enumerate() {
            let is_late = root.binary.kind == BinaryKind::SharedLibrary && index >= process.of_hosts;
            own.extend(hazards::of_file(
                &unit.file,
                &unit.binary,
                if is_late { LoadTime::Late } else { LoadTime::AtStart },
            ));
        }
    }
    findings.unexamined.append(&mut own.unexamined);
    let is_whole_process = root.binary.kind == BinaryKind::Program || !search.hosts.is_empty();
    findings.extend(own.into_sorted().into_iter().map(|finding| match finding.code {
        Code::SystemLibrary if is_whole_process => Finding { severity: Severity::Error, ..finding },
        Code::SystemLibrary => finding.note("it loads only in a program that is linked to that library"),
        _ => finding,
    }));
    if root.binary.kind == BinaryKind::SharedLibrary && search.hosts.is_empty() {
        let named = search.given.iter().filter(|unit| inputs.libraries.against.contains(&unit.path));
        let programs = named.filter(|unit| unit.binary.kind == BinaryKind::Program);
        findings.extend(programs.filter_map(|host| incompatible::check(host, root)));
    }
    findings.unexamined.extend(process.assumed.iter().map(|name| Unexamined::Library((*name).to_owned())));
    findings.unexamined.insert(Unexamined::RunTimeLoads);
    Ok(OpenMpRuntimes::of(&process))
}

/// The folders in which an ELF system's linker and loader look last.
pub(super) fn system_folders(sysroot: &Path) -> Vec<PathBuf> {
    let (store, libraries) =
        (FileStore::default(), Libraries { sysroot: Some(sysroot.to_owned()), ..Libraries::default() });
    ld_so_conf::system_folders(&InputFiles::new(&store, &libraries))
}

/// Binds the imports of `importers`.
fn bind<'a>(
    inputs: &InputFiles<'a>,
    process: &Process<'a>,
    search: &LibrarySearch<'a, '_>,
    runtime: &Runtime,
    importers: &[Rc<Unit<'a>>],
    findings: &mut Findings,
) {
    let (root, mut undefined, mut bindings) = (&search.root, Vec::new(), Vec::new());
    // An import that names no library may come from one that is absent, or from the runtime that is assumed present.
    let is_incomplete = process.absent.iter().any(|absent| absent.is_required());
    for unit in importers {
        let (mut versions, mut unbound) = (Findings::default(), Vec::new());
        let lacking = version::check_needs(unit, process, &mut versions);
        for symbol in unit.binary.imports().filter(|symbol| symbol.binding != Binding::Weak) {
            let reference = SymbolInUnit::new(unit, symbol);
            match process.bind(&reference) {
                SymbolResolution::Bound(definition) => bindings.push((reference, definition)),
                SymbolResolution::Unknown => {}
                SymbolResolution::Undefined => unbound.push(UndefinedReference::new(reference)),
            }
        }
        unbound.retain(|reference| reference.symbol.library.is_some() || !is_incomplete);
        let assumed = unbound.extract_if(.., |reference| runtime.provides(reference));
        findings.extend(assumed.filter_map(|reference| unlinked_runtime::check(&reference, process, search)));
        let is_of_host = |name: &str| search.host_prefixes().iter().any(|prefix| name.starts_with(prefix));
        unbound.retain(|reference| reference.symbol.library.is_some() || !is_of_host(reference.c_name().identifier));
        let lacks_its_version =
            |reference: &UndefinedReference<'_>| reference.symbol.version.is_some_and(|it| lacking.contains(&it.name));
        let had_such = unbound.iter().any(lacks_its_version);
        shadowed::take(unit, &mut unbound, process, search, findings);
        if !had_such || unbound.iter().any(lacks_its_version) {
            findings.extend(versions.into_sorted());
        }
        undefined.extend(unbound.into_iter().filter(|reference| !lacks_its_version(reference)));
        findings.extend(neighbours::old_runtimes(unit, process));
    }
    let pairs: Vec<_> = bindings.iter().map(|(reference, definition)| (reference, definition)).collect();
    layouts::check(inputs, &pairs, findings);

    if undefined.is_empty() {
        return;
    }
    let used: HashSet<&str> = bindings.iter().map(|(_, definition)| definition.symbol.name).collect();
    let mut units = process.loaded.clone();
    if root.binary.format == BinaryFormat::Elf {
        let is_plugin = root.binary.kind == BinaryKind::SharedLibrary;
        undefined.retain(|reference| {
            let finding = missing_library::in_unneeded_library(reference, &process.unused);
            finding.map(|finding| findings.add(if is_plugin { finding.warning() } else { finding })).is_none()
        });
        units.extend(process.unused.iter().cloned());
    }
    let context = LinkContext { consumer: root, runtime, units: &units, used };
    let (late, at_start): (Vec<_>, Vec<_>) = undefined.into_iter().partition(|reference| process.is_delayed(reference));
    missing::report(&causes::explain(at_start, &context, findings), InputsRead::All, findings);

    let mut on_first_call = Findings::default();
    missing::report(&causes::explain(late, &context, &mut on_first_call), InputsRead::All, &mut on_first_call);
    let delayed = on_first_call.into_sorted().into_iter();
    findings.extend(delayed.map(|finding| finding.warning().note("this fails only at the first call")));
}
