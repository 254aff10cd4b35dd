//! Diagnoses a link that is known to have failed, from its real inputs and what the linker said.

use std::path::PathBuf;

use abismith_common::Mounts;
use abismith_platform::DottedVersion;

use super::command_line::link_inputs;
use super::inputs::InputFiles;
use super::{Code, Evidence, Finding, Findings, Libraries, Severity, explain_log, link, runtime};
use crate::binary::FileStore;
use crate::diagnose::Topic;
use crate::file_names::file_name;

pub struct FailedLink {
    pub arguments: Vec<String>,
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
    match glibc.filter(|_| is_in_newer_glibc && finding.code == Code::MissingSymbol) {
        Some(floor) => finding
            .note(format!("a newer glibc has such a name in libc itself, and this build is for glibc {floor}"))
            .help(
                "raise `glibc` under [build], or link with -lpthread, -ldl or -lrt if the function was in one of those",
            ),
        None => finding,
    }
}

fn explain(FailedLink { arguments, files, output, .. }: FailedLink) -> Vec<Finding> {
    let named = link_inputs(&arguments, &files);
    let searched = Libraries { folders: named.folders, mounts: Some(files), ..Libraries::default() };
    let (mut from_inputs, against) = resolve(&named.files, &searched);
    from_inputs.retain_mut(|finding| finding.severity == Severity::Error && is_confirmed_by(finding, &output));

    let mut from_log = explain_log(&output, &Libraries { against, ..searched }).unwrap_or_default();
    from_log.retain(|finding| finding.severity == Severity::Error);
    // Only the log shows a library that was not found, or that came too early on the command line.
    let has_cause = |findings: &[Finding]| findings.iter().any(|finding| finding.code != Code::MissingSymbol);
    if from_inputs.is_empty() || !has_cause(&from_inputs) && has_cause(&from_log) { from_log } else { from_inputs }
}

/// Checks the files as one link. Returns the findings, and the paths of the libraries among the files.
fn resolve(files: &[PathBuf], libraries: &Libraries) -> (Vec<Finding>, Vec<PathBuf>) {
    let store = FileStore::default();
    let inputs = InputFiles::new(&store, libraries);
    let (mut objects, mut others, mut library_paths) = (Vec::new(), Vec::new(), Vec::new());
    for (path, opened) in files.iter().filter_map(|path| Some((path, inputs.open(path).ok()?))) {
        if matches!(&opened[..], [only] if only.units().any(|unit| unit.member.is_none() && !unit.binary.is_linked())) {
            objects.extend(opened);
        } else {
            others.extend(opened);
            library_paths.push(path.clone());
        }
    }
    // With no object, as under --whole-archive, the first archive is what is being linked.
    if objects.is_empty() && others.first().is_some_and(|input| !input.is_linked()) {
        objects.push(others.remove(0));
    }
    let mut findings = Findings::default();
    let resolved = link::check(&inputs, &objects, &others, &mut findings);
    (resolved.map_or_else(|_| Vec::new(), |()| findings.into_sorted()), library_paths)
}

/// The real link has libraries and options that are not modelled, so a finding counts only if the linker's output
/// mentions the same symbol or file.
fn is_confirmed_by(finding: &mut Finding, output: &str) -> bool {
    let is_named = |evidence: &Evidence| {
        // Linkers demangle in their own ways, but all keep the last identifier.
        let path = evidence.name.split(['(', '<', '[']).next().unwrap_or_default();
        let identifier = path.rsplit([':', ' ']).next().filter(|identifier| !identifier.is_empty());
        output.contains(&evidence.wanted) || identifier.is_some_and(|identifier| has_word(output, identifier))
    };
    if finding.code == Code::MissingSymbol {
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
