//! `format-mismatch` and `arch-mismatch`: a file that cannot take part at all. Also `not-inspected`.

use crate::binary::{Compiler, Cpu, Format, Lto, WindowsToolchain};
use crate::diagnose::offers::Offers;
use crate::diagnose::unit::{Unit, Want};
use crate::diagnose::{Code, Finding};
use crate::symbol::{Difference, best_match};

pub(in crate::diagnose) fn between(consumer: &Unit<'_>, other: &Unit<'_>) -> Option<Finding> {
    let (ours, theirs) = (&consumer.binary, &other.binary);
    let (user, file) = (&consumer.file, &other.file);
    if ours.target.cpu == Cpu::Any && ours.lto.is_some() || theirs.target.cpu == Cpu::Any {
        return None;
    }
    let finding = if ours.format != theirs.format {
        Finding::error(
            Code::FormatMismatch,
            user,
            format!("{user} is {}, but {file} is {}", ours.format, theirs.format),
        )
        .needs_rebuild("no linker or loader mixes the two formats")
        .help(format!("build {file} with the toolchain that built {user}"))
        .help("in a cross build, keep the build machine's folders out of the search path")
    } else if !ours.target.mixes_with(&theirs.target) {
        Finding::error(
            Code::ArchMismatch,
            user,
            format!("{user} is for {}, but {file} is for {}", ours.target, theirs.target),
        )
        .needs_rebuild("code for the two cannot be in one process")
        .help(format!("use a build of {file} for {}", ours.target))
    } else {
        let (maker, reader, flag) = match theirs.lto? {
            Lto::Gcc if ours.compiler == Some(Compiler::Clang) || ours.compiler == Some(Compiler::Msvc) => (
                "GCC",
                "GNU ld with GCC's plugin reads it, but lld and link.exe fail",
                "with -ffat-lto-objects, or without -flto",
            ),
            Lto::Llvm
                if matches!(ours.compiler, Some(Compiler::Gcc | Compiler::Msvc)) && ours.format != Format::MachO =>
            {
                ("LLVM", "lld reads it, but link.exe fails, as does GNU ld without LLVM's plugin", "without -flto")
            }
            Lto::Msvc if ours.windows_toolchain == Some(WindowsToolchain::Mingw) => {
                ("MSVC", "only link.exe reads it: GNU ld and lld fail", "without /GL")
            }
            _ => return None,
        };
        let message =
            format!("{file} holds {maker}'s link-time code and no machine code, but {user} is from another compiler");
        Finding::error(Code::FormatMismatch, user, message)
            .note(reader)
            .needs_rebuild("there is no machine code to point it at")
            .help(format!("rebuild {file} {flag}"))
    };
    Some(finding.caused_by(file))
}

/// The misfit that has what is wanted, under whatever decoration its target gives it.
pub(super) fn offering<'a>(want: &Want<'a>, consumer: &Unit<'a>, misfits: &Offers<'a>) -> Option<Finding> {
    let identifier = want.name.as_ref().map_or(Some(want.c_name().identifier), |name| name.c_identifier());
    let as_cxx = want.name.as_ref().and_then(|wanted| {
        let mut candidates = misfits.entities(wanted);
        candidates.retain(|(offer, _)| offer.is_exported());
        let best: Option<(_, Difference)> = best_match(wanted, candidates);
        best.map(|(offer, _)| offer)
    });
    let as_c = || misfits.c_names(identifier?).find(|offer| Some(offer.c_name().identifier) == identifier);
    let offer = as_cxx.or_else(as_c).or_else(|| misfits.spelled(want.symbol.name).find(|it| it.is_exported()))?;
    Some(between(consumer, &offer.unit)?.showing([want.evidence(Some(offer))]))
}

pub(in crate::diagnose) fn not_inspected(unit: &Unit<'_>) -> Option<Finding> {
    let reason = unit.binary.not_inspected?;
    let finding =
        Finding::error(Code::NotInspected, &unit.file, format!("{} was not inspected: {reason}", unit.label()));
    let finding = finding.caused_by(&unit.file).note("what it refers to is not checked");
    Some(finding.help("build it without link-time optimisation to have it checked").warning_if(true))
}
