//! `format-mismatch` and `arch-mismatch`: a file that cannot be linked or loaded at all. Also `not-inspected`.

use crate::binary::{BinaryFormat, Compiler, Cpu, Lto, WindowsToolchain};
use crate::diagnose::Finding;
use crate::diagnose::definition_index::DefinitionIndex;
use crate::diagnose::details::Details;
use crate::diagnose::details::Incompatibility;
use crate::diagnose::unit::{UndefinedReference, Unit};
use crate::symbol::{Difference, best_match};

pub(in crate::diagnose) fn check(consumer: &Unit<'_>, other: &Unit<'_>) -> Option<Finding> {
    let (ours, theirs) = (&consumer.binary, &other.binary);
    let (user, file) = (&consumer.file, &other.file);
    if ours.target.cpu == Cpu::Any && ours.lto.is_some() || theirs.target.cpu == Cpu::Any {
        return None;
    }
    let incompatible = |reason| Finding::new(user, Details::Incompatible { other: file.clone(), reason });
    let finding = if ours.format != theirs.format {
        incompatible(Incompatibility::Format { ours: ours.format, theirs: theirs.format })
            .needs_rebuild("no linker or loader mixes the two formats")
            .help(format!("build {file} with the toolchain that built {user}"))
            .help("in a cross build, keep the build machine's folders out of the search path")
    } else if !ours.target.mixes_with(&theirs.target) {
        incompatible(Incompatibility::Target { ours: ours.target.clone(), theirs: theirs.target.clone() })
            .needs_rebuild("code for the two cannot be in one process")
            .help(format!("use a build of {file} for {}", ours.target))
    } else {
        let lto = theirs.lto?;
        let (reader, flag) = match lto {
            Lto::Gcc if ours.compiler == Some(Compiler::Clang) || ours.compiler == Some(Compiler::Msvc) => (
                "GNU ld with GCC's plugin reads it, but lld and link.exe fail",
                "with -ffat-lto-objects, or without -flto",
            ),
            Lto::Llvm
                if matches!(ours.compiler, Some(Compiler::Gcc | Compiler::Msvc))
                    && ours.format != BinaryFormat::MachO =>
            {
                ("lld reads it, but link.exe fails, as does GNU ld without LLVM's plugin", "without -flto")
            }
            Lto::Msvc if ours.windows_toolchain == Some(WindowsToolchain::Mingw) => {
                ("only link.exe reads it: GNU ld and lld fail", "without /GL")
            }
            _ => return None,
        };
        incompatible(Incompatibility::LinkTimeCode(lto))
            .note(reader)
            .needs_rebuild("there is no machine code to point it at")
            .help(format!("rebuild {file} {flag}"))
    };
    Some(finding)
}

/// Reports an incompatible file that defines the symbol, allowing for the name decoration of that file's target.
pub(super) fn explain<'a>(
    reference: &UndefinedReference<'a>,
    consumer: &Unit<'a>,
    incompatible_definitions: &DefinitionIndex<'a>,
) -> Option<Finding> {
    let identifier = reference.name.as_ref().map_or(Some(reference.c_name().identifier), |name| name.c_identifier());
    let as_cxx = reference.name.as_ref().and_then(|wanted| {
        let mut candidates = incompatible_definitions.entities(wanted);
        candidates.retain(|(definition, _)| definition.is_exported());
        let best: Option<(_, Difference)> = best_match(wanted, candidates);
        best.map(|(definition, _)| definition)
    });
    let as_c = || {
        incompatible_definitions
            .c_names(identifier?)
            .find(|definition| Some(definition.c_name().identifier) == identifier)
    };
    let definition = as_cxx
        .or_else(as_c)
        .or_else(|| incompatible_definitions.with_name(reference.symbol.name).find(|it| it.is_exported()))?;
    Some(check(consumer, &definition.unit)?.with_evidence([reference.evidence(Some(definition))]))
}

pub(in crate::diagnose) fn not_inspected(unit: &Unit<'_>) -> Option<Finding> {
    let reason = unit.binary.not_inspected?;
    let finding = Finding::new(&unit.file, Details::NotInspected { label: unit.label(), reason });
    let finding = finding.note("what it refers to is not checked");
    Some(finding.help("build it without link-time optimisation to have it checked").warning())
}
