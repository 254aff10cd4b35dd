//! Diagnoses a link that is known to have failed, from its real inputs and what the linker said.

use std::path::Path;

use abismith_common::{Mounts, Result};
use abismith_platform::DottedVersion;

use super::command::{DriverLanguage, LinkCommand, LinkProgram, host_files, without_launchers};
use super::{Code, Evidence, Finding, Findings, Libraries, Severity, explain_log, log, runtime};
use crate::diagnose::Topic;
use crate::file_names::file_name;

pub struct FailedLink {
    /// The program, and its arguments.
    pub command: Vec<String>,
    /// The files as the linker saw them. Reading a source file that the command compiled gives its object file.
    pub files: Mounts,
    pub output: String,
    /// The glibc version that was linked against.
    pub glibc: Option<DottedVersion>,
}

/// One finding for each cause. A link whose cause is not known gives none.
pub fn explain_failed_links(links: impl Iterator<Item = FailedLink>) -> Vec<Finding> {
    let mut findings = Findings::default();
    for link in links {
        let glibc = link.glibc.clone();
        findings.extend(explain(link).into_iter().map(|finding| with_advice(finding, glibc.as_ref())));
    }
    findings.into_sorted()
}

/// Drops the advice that names options of `check` and `explain`, and adds advice for a recipe.
fn with_advice(finding: Finding, glibc: Option<&DottedVersion>) -> Finding {
    let finding = finding.without(Topic::CommandLine);
    let is_in_newer_glibc = finding.symbols.iter().any(|symbol| runtime::newest_glibc_has(&symbol.wanted));
    let is_undefined = matches!(finding.code, Code::MissingSymbol | Code::SymbolVersion | Code::SystemLibrary);
    match glibc.filter(|_| is_in_newer_glibc && is_undefined) {
        Some(floor) => finding
            .note(format!("a newer glibc has such a name in libc itself, and this build is for glibc {floor}"))
            .help(
                "raise `glibc` under [build], or link with -lpthread, -ldl or -lrt if the function was in one of those",
            ),
        None => finding,
    }
}

/// Explains a log. If it shows a link command whose files are in `folder`, that link is checked too. Nothing is run.
pub fn explain_log_beside_files(log: &str, libraries: &Libraries, folder: &Path) -> Result<Vec<Finding>> {
    let from_log = explain_log(log, libraries)?;
    let output = log::cleaned(log);
    let Some((inner_folder, command)) = log::failed_command(&output).filter(|_| !from_log.is_empty()) else {
        return Ok(from_log);
    };
    let files = host_files(&folder.join(inner_folder));
    let from_files = explain_by_inputs(&command, &files, &output).map(|(findings, _)| findings).unwrap_or_default();
    if !has_cause(&from_files) && (has_cause(&from_log) || from_files.is_empty()) {
        return Ok(from_log);
    }
    // The log may have the errors of other links too.
    let others: Vec<_> = from_log.into_iter().filter_map(|finding| unless_explained(finding, &from_files)).collect();
    Ok(from_files.into_iter().chain(others).collect())
}

/// What is left of a finding from the log, without the symbols and files that the link's own findings are about.
fn unless_explained(mut finding: Finding, known: &[Finding]) -> Option<Finding> {
    if !finding.symbols.is_empty() {
        let symbols = || known.iter().flat_map(|known| &known.symbols);
        let is_same = |a: &Evidence, b: &Evidence| a.wanted == b.wanted || last_identifier(a) == last_identifier(b);
        // A file that cannot be linked leaves all its symbols undefined.
        let has_unusable_file = known.iter().any(|known| known.symbols.is_empty());
        finding.symbols.retain(|symbol| !symbols().any(|other| is_same(symbol, other)));
        let is_consequence = has_unusable_file && finding.code == Code::MissingSymbol
            || known.iter().any(|known| known.code == Code::NotPic && finding.code == Code::NotPic);
        return (!finding.symbols.is_empty() && !is_consequence).then_some(finding);
    }
    let is_unusable = |code| matches!(code, Code::ArchMismatch | Code::FormatMismatch);
    let is_same = |known: &Finding| match finding.missing_library().zip(known.missing_library()) {
        Some((ours, theirs)) => file_name(ours) == file_name(theirs),
        None => known.code == finding.code || is_unusable(known.code),
    };
    (!known.iter().any(is_same)).then_some(finding)
}

/// Linkers demangle in their own ways, but all keep the last identifier.
fn last_identifier(evidence: &Evidence) -> &str {
    let path = evidence.name.split(['(', '<', '[']).next().unwrap_or_default();
    path.rsplit([':', ' ']).next().unwrap_or_default()
}

fn has_cause(findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.code != Code::MissingSymbol)
}

fn explain(FailedLink { command, files, output, .. }: FailedLink) -> Vec<Finding> {
    let (from_inputs, libraries) = explain_by_inputs(&command, &files, &output).unwrap_or_default();
    let mut from_log = explain_log(&output, &libraries).unwrap_or_default();
    from_log.retain(|finding| finding.severity == Severity::Error);
    // Only the log shows what the default libraries lack, as those are not read.
    if from_inputs.is_empty() || !has_cause(&from_inputs) && has_cause(&from_log) { from_log } else { from_inputs }
}

/// Returns the findings that the linker's output confirms, and the libraries of the link.
fn explain_by_inputs(command: &[String], files: &Mounts, output: &str) -> Option<(Vec<Finding>, Libraries)> {
    let (name, arguments) = without_launchers(command).split_first()?;
    // A toolchain's wrapper may have any name.
    let program = LinkProgram::named(name).unwrap_or(LinkProgram::Driver(DriverLanguage::C));
    let command = LinkCommand::as_written(program, arguments, files).ok()?.assuming_defaults(log::linker_of(output));
    let command = command.without_unreadable_files(files);
    let mut findings = command.check(Some(files.clone())).ok()?.into_sorted();
    findings.retain_mut(|finding| {
        // The files alone cannot show whether an unread library has a symbol, but the linker has said that none does.
        if finding.code == Code::MissingSymbol {
            finding.severity = Severity::Error;
        }
        finding.severity == Severity::Error && is_confirmed_by(finding, output)
    });
    Some((findings, command.libraries_at_hand(files.clone())))
}

/// The real link has libraries and options that are not modelled, so a finding counts only if the linker's output
/// mentions the same symbol or file.
fn is_confirmed_by(finding: &mut Finding, output: &str) -> bool {
    let is_named = |evidence: &Evidence| {
        let identifier = last_identifier(evidence);
        output.contains(&evidence.wanted) || !identifier.is_empty() && has_word(output, identifier)
    };
    if matches!(finding.code, Code::MissingSymbol | Code::SystemLibrary) {
        finding.symbols.retain(is_named);
        return !finding.symbols.is_empty();
    }
    let files = finding.details.iter().flat_map(|details| details.files_of_library_error(&finding.file));
    // A name with no extension, such as `m`, would be found in any output.
    let mut names = files.filter(|path| path.contains('.')).map(file_name);
    finding.symbols.iter().any(is_named) || names.any(|name| output.contains(name))
}

fn has_word(text: &str, word: &str) -> bool {
    let is_inside = |c: char| c.is_alphanumeric();
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_inside) && !text[at + word.len()..].starts_with(is_inside))
}
