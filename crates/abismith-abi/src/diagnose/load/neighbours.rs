//! Libraries that load together and then disturb each other: `symbol-clash`, `duplicate-runtime` and `runtime-too-old`.

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::process::Process;
use crate::binary::{self, BinaryFormat, BinaryKind, Binding, Symbol, SymbolKind, WindowsToolchain};
use crate::diagnose::details::{Details, Hazard};
use crate::diagnose::unit::{SymbolInUnit, Unit};
use crate::diagnose::{Finding, Fix, runtime};
use crate::file_names::file_name;

/// On ELF the first definition of a name wins everywhere, even inside a library that has its own.
pub(super) fn symbol_clashes<'a>(process: &Process<'a>) -> Vec<Finding> {
    // A program or a runtime replaces a function on purpose, and a library may do that to a runtime.
    let is_ordinary = |unit: &Unit<'_>| {
        let name = unit.binary.soname.unwrap_or(unit.file_name());
        unit.binary.kind == BinaryKind::SharedLibrary && !runtime::is_system_library(BinaryFormat::Elf, name)
    };
    let elf = || process.loaded.iter().filter(|unit| unit.binary.format == BinaryFormat::Elf);
    if elf().filter(|unit| is_ordinary(unit)).count() + process.of_hosts.min(1) < 2 {
        return Vec::new();
    }
    let (mut first, mut findings) = (HashMap::<&str, (&Rc<Unit<'a>>, &Symbol<'a>)>::new(), Vec::new());
    for unit in elf().filter(|unit| is_ordinary(unit) || unit.binary.kind == BinaryKind::Program) {
        let mut clashes = Vec::new();
        // A host was linked without its plug-ins, so it replaces their functions only by accident.
        let is_plug_in =
            process.of_hosts > 0 && process.loaded[process.of_hosts..].iter().any(|it| Rc::ptr_eq(it, unit));
        let is_own = |symbol: &&Symbol<'a>| symbol.binding == Binding::Strong && symbol.kind != SymbolKind::Unknown;
        for symbol in
            unit.binary.exports().filter(is_own).filter(|it| it.version.is_none_or(|version| version.is_default))
        {
            let (winner, theirs) = *first.entry(symbol.name).or_insert((unit, symbol));
            let versions_agree =
                symbol.version.zip(theirs.version).is_none_or(|(ours, theirs)| ours.name == theirs.name);
            clashes.extend(
                (!Rc::ptr_eq(winner, unit) && versions_agree && (is_plug_in || is_ordinary(winner)))
                    .then_some((symbol, winner, theirs)),
            );
        }
        let interposable =
            if clashes.is_empty() { Default::default() } else { binary::interposable_symbols(unit.binary.data) };
        for (symbol, winner, theirs) in clashes.into_iter().filter(|(symbol, ..)| interposable.contains(symbol.name)) {
            let finding =
                Finding::new(&unit.file, Details::Hazard(Hazard::SymbolClash { winner: winner.file.clone() }))
                    .with_fix(Fix::Rebuild)
                    .note("this is harmless only if the two definitions are interchangeable")
                    .help(format!("if they are internal, hide them, or link {} with -Wl,-Bsymbolic", unit.file))
                    .with_evidence(
                        [SymbolInUnit::new(unit, symbol).evidence(Some(&SymbolInUnit::new(winner, theirs)))],
                    );
            findings.push(finding.warning());
        }
    }
    findings
}

/// The OpenMP runtimes of one process. Each name for messages is under what the loader tells it from the others by.
#[derive(Default)]
pub struct OpenMpRuntimes(IndexMap<String, String>);

impl OpenMpRuntimes {
    pub(super) fn of(process: &Process<'_>) -> Self {
        let identity = |unit: &Unit<'_>| match unit.binary.format {
            BinaryFormat::MachO => unit.path.canonicalize().unwrap_or(unit.path.clone()).display().to_string(),
            _ => unit.binary.soname.unwrap_or(unit.file_name()).to_ascii_lowercase(),
        };
        let read = process
            .loaded
            .iter()
            .filter(|unit| is_openmp(unit.file_name()))
            .map(|unit| (identity(unit), unit.file.clone()));
        let assumed = process.assumed.iter().filter(|name| is_openmp(file_name(name)));
        Self(read.chain(assumed.map(|name| (name.to_ascii_lowercase(), (*name).to_owned()))).collect())
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(identity, name)| _ = self.0.entry(identity).or_insert(name));
    }

    pub fn duplicates(&self) -> Vec<Finding> {
        let mut names = self.0.values();
        let first = names.next();
        names.filter_map(|other| Some(second_openmp(first?, other).warning())).collect()
    }
}

fn is_openmp(file: &str) -> bool {
    let lower = file.to_ascii_lowercase();
    let stem = lower.split(['.', '-']).next().unwrap_or_default();
    ["libgomp", "libomp", "libiomp5", "libiomp5md", "libomp140", "vcomp140"].contains(&stem)
}

pub(in crate::diagnose) fn second_openmp(first: &str, other: &str) -> Finding {
    Finding::new(first, Details::Hazard(Hazard::SecondOpenMp { other: other.to_owned() }))
        .with_fix(Fix::Rebuild)
        .note("LLVM's and Intel's abort when they meet each other or a second copy; any two also compete for the cores")
        .help("link every library of the process to one runtime, and bundle no private copy")
}

/// Microsoft's C++ runtime must be at least as new as the toolset that built its user. Within one release of Visual
/// Studio, such as 14.30 to 14.39, an older one mostly works.
pub(super) fn old_runtimes<'a>(user: &Rc<Unit<'a>>, process: &Process<'a>) -> Vec<Finding> {
    let is_microsofts = user.binary.windows_toolchain != Some(WindowsToolchain::Mingw);
    let Some(toolset @ (14, minor)) = user.binary.linker_version.filter(|_| is_microsofts) else { return Vec::new() };
    let runtimes = user.binary.needed.iter().filter(|needed| needed.name.to_ascii_lowercase().starts_with("msvcp140"));
    let check = |runtime: &Rc<Unit<'a>>| {
        let present =
            runtime.binary.linker_version.filter(|(major, its_minor)| *major == 14 && its_minor / 10 < minor / 10)?;
        let hazard = Hazard::OldRuntime { runtime: runtime.file.clone(), toolset, present };
        let mut finding = Finding::new(&user.file, Details::Hazard(hazard))
            .help(format!("replace {} with that of the toolset 14.{minor} or later", runtime.file));
        if minor >= 40 && present.1 < 40 {
            finding = finding
                .note("from 14.40 on, `std::mutex` is constructed in a way that makes an older runtime crash when it is locked")
                .help(format!("or compile {} with /D_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR", user.file));
        }
        Some(finding.warning())
    };
    runtimes.filter_map(|needed| check(process.library(needed.name)?)).collect()
}
