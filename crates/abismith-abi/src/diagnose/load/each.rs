//! Checks the files of a package one by one. Only each file's own imports are bound.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use abismith_common::Result;

use super::process::SymbolResolution;
use super::search::{LibrarySearch, SearchPurpose};
use super::{OpenMpRuntimes, Process, bind, neighbours};
use crate::binary::{BinaryFormat, BinaryKind, Binding, FileStore, NeedKind, Target};
use crate::diagnose::inputs::{InputFile, InputFiles};
use crate::diagnose::runtime::{Runtime, SystemLibraries};
use crate::diagnose::unit::{SymbolInUnit, Unit};
use crate::diagnose::{Code, Finding, Findings, Libraries, Unexamined};

#[derive(Default)]
pub struct Load {
    pub findings: Vec<Finding>,
    /// The libraries that the file lists as needed, if they were found and read.
    pub libraries: Vec<LoadedLibrary>,
    /// Every library in the process, whichever file names it.
    pub all_libraries: Vec<PathBuf>,
    /// The libraries of the process that were taken to be present, and were not read.
    pub assumed: Vec<String>,
    pub openmp: OpenMpRuntimes,
    pub unexamined: BTreeSet<Unexamined>,
}

pub struct LoadedLibrary {
    pub name: String,
    pub path: PathBuf,
    /// Whether the file takes any symbol from it, or another library does that relies on the file to name it.
    pub is_used: bool,
}

/// Loads each file's slice for `target`. `libraries.against` is read only if a symbol is left over: it may be in the
/// program that loads a plug-in, or in a library that the file forgot to name.
pub fn check_each(files: &[PathBuf], target: &Target, libraries: &Libraries) -> Vec<Result<Load>> {
    let store = FileStore::default();
    let inputs = InputFiles::new(&store, libraries);
    let check = |path: &PathBuf| {
        let opened = inputs.open(path)?;
        let Some(root) = opened.first().and_then(|input| input.slice_for(target).first()) else {
            return Ok(Load::default());
        };
        let load = check_own_imports(&inputs, root, &[])?;
        let codes = || load.findings.iter().map(|finding| finding.code);
        if codes().all(|code| code != Code::MissingSymbol) || codes().any(|code| code == Code::MissingLibrary) {
            return Ok(load);
        }
        let neighbours: Vec<_> = libraries.against.iter().flat_map(|path| inputs.open(path)).flatten().collect();
        Ok(Load { findings: check_own_imports(&inputs, root, &neighbours)?.findings, ..load })
    };
    files.iter().map(check).collect()
}

fn check_own_imports<'a>(inputs: &InputFiles<'a>, root: &Rc<Unit<'a>>, given: &[Rc<InputFile<'a>>]) -> Result<Load> {
    let search = LibrarySearch::new(inputs, root, given, SearchPurpose::Load);
    let process = Process::for_load(&search)?;
    let runtime = Runtime::for_load(root, &process.loaded, process.libc, SystemLibraries::Assumed);
    let mut findings = Findings::default();
    let own = process.absent.iter().filter(|absent| Rc::ptr_eq(&absent.needed_by, root));
    findings.extend(own.map(|absent| absent.finding.clone()));
    bind(inputs, &process, &search, &runtime, std::slice::from_ref(root), &mut findings);
    // A library's own dependencies are in every process that it is in, so each clash would be reported many times.
    if root.binary.kind == BinaryKind::Program {
        findings.extend(neighbours::symbol_clashes(&process));
    }

    let libraries = root.binary.needed.iter().filter_map(|needed| {
        let library = process.library(needed.name)?;
        let is_used = needed.need == NeedKind::Reexported
            || root.binary.imports().any(|symbol| {
                match symbol.library.filter(|_| root.binary.format != BinaryFormat::Elf) {
                    Some(name) => name.eq_ignore_ascii_case(needed.name),
                    None => !library.exports_named(symbol.name).is_empty(),
                }
            })
            || serves_underlinked_library(&process, library, needed.name);
        Some(LoadedLibrary { name: needed.name.to_owned(), path: library.path.clone(), is_used })
    });
    Ok(Load {
        unexamined: std::mem::take(&mut findings.unexamined),
        findings: findings.into_sorted(),
        libraries: libraries.collect(),
        all_libraries: process.loaded.iter().skip(1).map(|library| library.path.clone()).collect(),
        assumed: process.assumed.iter().map(|name| (*name).to_owned()).collect(),
        openmp: OpenMpRuntimes::of(&process),
    })
}

/// An ELF library may use another without naming it, as oneMKL's do. It then works only if its user names both.
fn serves_underlinked_library<'a>(process: &Process<'a>, library: &Rc<Unit<'a>>, name: &str) -> bool {
    let is_silent = |other: &&Rc<Unit<'a>>| {
        other.binary.format == BinaryFormat::Elf
            && !Rc::ptr_eq(other, library)
            && other.binary.needed.iter().all(|needed| needed.name != name)
    };
    process.loaded.iter().skip(1).filter(is_silent).any(|other| {
        other.binary.imports().filter(|symbol| symbol.binding != Binding::Weak).any(|symbol| {
            let resolution = process.bind(&SymbolInUnit::new(other, symbol));
            matches!(resolution, SymbolResolution::Bound(definition) if Rc::ptr_eq(&definition.unit, library))
        })
    })
}
