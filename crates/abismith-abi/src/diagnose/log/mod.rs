//! Diagnoses a failed link or load from what the tool printed, with no object file at hand.

mod logged_error;
mod pasted;
mod shown_command;
mod stated_cause;
mod tool;
mod undefined;

use std::collections::HashSet;

use abismith_common::Result;

use super::inputs::InputFiles;
use super::{Code, Finding, Findings, Libraries};
use crate::binary::{BinaryFormat, FileStore};
use crate::file_names::file_name;
use logged_error::Complaint;
pub(super) use pasted::cleaned;
pub(super) use shown_command::failed_command;
use tool::Tool;
pub(super) use tool::linker_of;

/// The placeholder for a file that the log does not name.
const UNNAMED: &str = "the program";

/// Undefined symbols are explained against `libraries`. Other errors state their own cause.
pub fn explain_log(log: &str, libraries: &Libraries) -> Result<Vec<Finding>> {
    let store = FileStore::default();
    let against = InputFiles::new(&store, libraries).open_all(&libraries.against)?;

    let units: Vec<_> = against.iter().flat_map(|input| input.units()).cloned().collect();
    let mut errors = logged_error::parse(log);
    // GNU ld cannot read the index of a Mach-O archive, and says that there is none.
    let is_apples = |archive: &str| {
        units.iter().any(|unit| unit.file_name() == file_name(archive) && unit.binary.format == BinaryFormat::MachO)
    };
    for error in errors
        .iter_mut()
        .filter(|it| it.complaint == Complaint::NoIndex && it.line.contains("symbols: ") && is_apples(&it.subject))
    {
        error.complaint = Complaint::OtherFormat;
    }
    let (mut undefined, others): (Vec<_>, Vec<_>) =
        errors.into_iter().partition(|error| error.complaint == Complaint::Undefined);
    let hidden: HashSet<_> =
        others.iter().filter(|it| it.complaint == Complaint::Hidden).map(|it| &it.subject).collect();
    undefined.retain(|error| !hidden.contains(&error.subject));

    let mut findings = Findings::default();
    for error in &others {
        // GNU ld stops at the first such symbol, which it names just before.
        let symbols =
            if error.complaint == Complaint::OnlyIndirect { std::mem::take(&mut undefined) } else { Vec::new() };
        findings.add(stated_cause::finding_for(error, &symbols));
    }
    // A library that was rejected or not found leaves all its symbols undefined, which is not a separate problem.
    let has_unusable_library = findings.has_error(&[Code::ArchMismatch, Code::FormatMismatch, Code::MissingLibrary]);
    let symbols = undefined::explain(&undefined, &Tool::from_log(&cleaned(log)), &units, &store);
    let is_consequence = |finding: &Finding| {
        has_unusable_library && matches!(finding.code, Code::MissingLibrary | Code::MissingSymbol | Code::SystemLibrary)
    };
    // A name that only returns a string looks the same under libc++ and under libstdc++'s old ABI.
    let other_library = symbols.iter().find(|finding| finding.code == Code::CxxStdlibMismatch).cloned();
    for finding in symbols.into_iter().filter(|finding| !is_consequence(finding)) {
        match other_library.as_ref().filter(|other| finding.code == Code::Cxx11StringAbi && other.file == finding.file)
        {
            Some(other) => findings.add(other.clone().with_evidence(finding.symbols)),
            None => findings.add(finding),
        }
    }
    Ok(findings.into_sorted())
}
