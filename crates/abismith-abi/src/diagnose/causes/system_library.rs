//! `system-library`, and `symbol-version` for a name that only a newer glibc has.

use crate::binary::BinaryFormat;
use crate::diagnose::Finding;
use crate::diagnose::details::{CommandProblem, Details};
use crate::diagnose::runtime::{SystemLibrary, first_glibc_with};
use crate::diagnose::unit::UndefinedReference;

pub(in crate::diagnose) fn not_named(reference: &UndefinedReference<'_>, library: &SystemLibrary) -> Finding {
    let finding =
        Finding::new(reference.file(), Details::Command(CommandProblem::SystemLibrary { name: library.name.clone() }))
            .help(format!("add {} to the link, after the files that need it", library.flag))
            .with_evidence([reference.evidence(None)]);
    match library.stems[0] {
        "stdc++" => finding.help("or link with the C++ driver, such as g++ in place of gcc"),
        "gfortran" => finding.help("or link with gfortran"),
        _ => finding,
    }
}

pub(in crate::diagnose) fn in_newer_glibc(reference: &UndefinedReference<'_>) -> Option<Finding> {
    let is_plain = reference.unit.binary.format == BinaryFormat::Elf && reference.symbol.version.is_none();
    let (file, version) = (reference.file(), first_glibc_with(reference.symbol.name).filter(|_| is_plain)?);
    let finding = Finding::new(file, Details::Command(CommandProblem::NewerGlibc { version }))
        .needs_rebuild("a newer glibc's headers choose names that an older one lacks")
        .help(format!("compile {file} with the headers of the glibc that it is linked with, or use glibc {version}"));
    Some(finding.with_evidence([reference.evidence(None)]))
}
