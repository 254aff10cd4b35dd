//! Checks a program or shared library as its loader would: finds what it needs, then binds every import.

mod each;
mod ld_so_conf;
mod process;
mod search;

use std::collections::HashSet;
use std::rc::Rc;

pub use each::{Load, check_each};
pub(super) use process::Process;

use super::causes::missing::InputsRead;
use super::causes::{self, LinkContext, libc, missing, missing_library, string_abi, version};
use super::inputs::{InputFile, InputFiles};
use super::runtime::{Runtime, SystemLibraries};
use super::unit::{SymbolInUnit, UndefinedReference, Unit};
use super::{Code, Findings};
use crate::binary::{BinaryFormat, BinaryKind, Binding};
use abismith_common::Result;
use process::SymbolResolution;

pub(super) fn check<'a>(
    inputs: &InputFiles<'a>,
    root: &Rc<Unit<'a>>,
    given: &[Rc<InputFile<'a>>],
    findings: &mut Findings,
) -> Result<()> {
    let process = Process::for_load(inputs, root, given)?;
    let system =
        if inputs.libraries.sysroot.is_some() { SystemLibraries::FromSysroot } else { SystemLibraries::Assumed };
    let runtime = Runtime::for_load(root, &process.loaded, process.libc, system);
    // With the wrong libc, any other error is only a consequence.
    let mut own = Findings::default();
    own.extend(process.loaded.iter().filter_map(|unit| libc::check_library(unit, &runtime)));
    if !own.has_error(&[Code::LibcMismatch]) {
        own.extend(missing_library::check_interpreter(inputs, root));
        own.extend(process.absent.iter().map(|absent| absent.finding.clone()));
        bind(&process, &runtime, root, &process.loaded, &mut own);
    }
    findings.extend(own.into_sorted());
    Ok(())
}

/// Binds the imports of `importers`.
fn bind<'a>(
    process: &Process<'a>,
    runtime: &Runtime,
    root: &Rc<Unit<'a>>,
    importers: &[Rc<Unit<'a>>],
    findings: &mut Findings,
) {
    let (mut undefined, mut bindings) = (Vec::new(), Vec::new());
    for unit in importers {
        let lacking = version::check_needs(unit, process, findings);
        for symbol in unit.binary.imports().filter(|symbol| symbol.binding != Binding::Weak) {
            let reference = SymbolInUnit::new(unit, symbol);
            match process.bind(&reference) {
                SymbolResolution::Bound(definition) => bindings.push((reference, definition)),
                SymbolResolution::Unknown => {}
                SymbolResolution::Undefined
                    if symbol.version.is_some_and(|version| lacking.contains(&version.name)) => {}
                SymbolResolution::Undefined => undefined.push(UndefinedReference::new(reference)),
            }
        }
    }
    let pairs: Vec<_> = bindings.iter().map(|(reference, definition)| (reference, definition)).collect();
    findings.extend(string_abi::silent_risks(&pairs));

    // An import that names no library may come from one that is absent, or from the runtime that is assumed present.
    let is_incomplete = process.absent.iter().any(|absent| absent.is_required());
    undefined.retain(|reference| reference.symbol.library.is_some() || !is_incomplete && !runtime.provides(reference));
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
