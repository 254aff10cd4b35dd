//! Findings as text, JSON or SARIF.

use std::collections::HashSet;
use std::process::ExitCode;

use abismith_abi::diagnose::{Code, Evidence, Finding, Severity};
use abismith_common::Result;

use super::{output, sarif};

const MAX_SYMBOLS_SHOWN: usize = 5;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum FindingsFormat {
    #[default]
    Text,
    Json,
    Sarif,
}

/// Returns the exit status that the findings call for.
pub(super) fn print(findings: &[Finding], not_examined: &[String], format: FindingsFormat) -> Result<ExitCode> {
    #[derive(serde::Serialize)]
    struct FindingsReport<'a> {
        findings: &'a [Finding],
        not_examined: &'a [String],
    }
    match format {
        FindingsFormat::Text if findings.is_empty() => {
            let limits = not_examined.iter().map(|what| format!("  not examined: {}", output::one_line(what)));
            output::line(["no problems found".to_owned()].into_iter().chain(limits).collect::<Vec<_>>().join("\n"))
        }
        FindingsFormat::Text => output::line(findings.iter().map(text).collect::<Vec<_>>().join("\n\n")),
        FindingsFormat::Json => output::json(&FindingsReport { findings, not_examined }),
        FindingsFormat::Sarif => output::bare_json(&sarif::log(findings)),
    }?;
    Ok(status(findings))
}

pub(super) fn status(findings: &[Finding]) -> ExitCode {
    ExitCode::from(u8::from(findings.iter().any(|finding| finding.severity == Severity::Error)))
}

/// Shows a finding of a build on stderr, unless its recipe allows it.
pub(super) fn announce(finding: &Finding) {
    if finding.severity != Severity::Note {
        output::stderr_line(&text(finding));
    }
}

pub(super) fn level(finding: &Finding) -> &'static str {
    match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

pub(super) fn text(finding: &Finding) -> String {
    let code = finding.code;
    let mut lines = vec![format!("{}[{code}]: {}", level(finding), finding.message)];
    lines.extend(details(finding));
    lines.push(format!("  help: `abismith explain {code}` says more"));
    lines.iter().map(|line| output::one_line(line)).collect::<Vec<_>>().join("\n")
}

/// The evidence, the notes and the advice, indented.
pub(super) fn details(finding: &Finding) -> Vec<String> {
    // A symbol that many files want is shown once.
    let mut seen = HashSet::new();
    let shown: Vec<_> =
        finding.symbols.iter().filter(|evidence| seen.insert(&evidence.wanted)).take(MAX_SYMBOLS_SHOWN).collect();
    let mut lines: Vec<String> = shown.iter().flat_map(|evidence| both_sides(evidence, finding.code)).collect();
    if let rest @ 1.. = finding.symbols.len() - shown.len() {
        lines.push(format!("  and {rest} more, which --format json lists"));
    }
    lines.extend(finding.notes.iter().map(|note| format!("  note: {note}")));
    lines.extend(finding.help.iter().map(|advice| format!("  help: {advice}")));
    lines
}

fn both_sides(evidence: &Evidence, code: Code) -> Vec<String> {
    let (wants, offers) = match code {
        Code::DuplicateSymbol => ("defines", "defines"),
        Code::SymbolHidden | Code::RttiMismatch => ("wants", "has"),
        _ => ("wants", "offers"),
    };
    let mut sides = vec![(format!("{} {wants}", evidence.wanted_by), &evidence.wanted)];
    if let (Some(offered), Some(by)) = (&evidence.offered, &evidence.offered_by) {
        // If the export itself is the problem, only the offering side is shown.
        sides.retain(|_| code == Code::DuplicateSymbol || (offered, by) != (&evidence.wanted, &evidence.wanted_by));
        sides.push((format!("{by} {offers}"), offered));
    }
    let width = sides.iter().map(|(who, _)| who.chars().count()).max().unwrap_or(0).min(output::MAX_COLUMN_WIDTH);
    let mut lines = vec![format!("  {}", evidence.name)];
    lines.extend(sides.iter().map(|(who, symbol)| format!("    {who:width$}  {symbol}")));
    lines.extend(evidence.difference.iter().map(|difference| format!("    {difference}")));
    lines
}
