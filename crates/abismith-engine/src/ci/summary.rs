//! A run as Markdown, failures first.

use abismith_abi::diagnose::Severity;

use crate::build::{BuildOutcome, BuildStatus, Plan};

/// With these, a summary stays well within the 1 MiB that GitHub shows.
const MOST_ROWS: usize = 500;
const MOST_FAILURES_TOLD: usize = 20;
const MOST_CHARACTERS_TOLD: usize = 4000;

/// Why a build failed or its tests did not run, then its findings.
pub(super) fn trouble(outcome: &BuildOutcome) -> String {
    let findings = outcome.findings.iter().filter(|finding| finding.severity != Severity::Note);
    let findings = findings.map(|finding| format!("{}: {}", finding.code, finding.message));
    outcome.problem.iter().map(|problem| problem.with_help_lines()).chain(findings).collect::<Vec<_>>().join("\n")
}

/// Names and triples have no backtick or bar, so they are safe as code in a table.
fn row((plan, outcome): &(&Plan, &BuildOutcome)) -> String {
    let (package, platform, (status, tests)) = (&plan.recipe.package, &plan.recipe.platform, outcome.words());
    let size = outcome.size.map(|bytes| indicatif::HumanBytes(bytes).to_string()).unwrap_or_default();
    let findings = outcome.findings.iter().filter(|finding| finding.severity != Severity::Note).count();
    let (name, version, seconds) = (&package.name, &package.version, outcome.time.as_secs_f64());
    format!("| `{name} {version}` | `{platform}` | {status} | {tests} | {findings} | {seconds:.1} s | {size} |\n")
}

/// Indented text is shown as it is, whatever it holds.
fn failure((plan, outcome): &(&Plan, &BuildOutcome)) -> String {
    let text: String = trouble(outcome).chars().take(MOST_CHARACTERS_TOLD).collect();
    let lines = text.split(['\n', '\r']).map(|line| format!("    {}\n", line.replace(char::is_control, " ")));
    format!("\n#### `{}`\n\n{}", plan.title(), lines.collect::<String>())
}

pub fn markdown(results: &[(&Plan, &BuildOutcome)]) -> String {
    let mut results = results.to_vec();
    results.sort_by_key(|(_, outcome)| outcome.status != BuildStatus::Failed);
    let count = |status| results.iter().filter(|(_, outcome)| outcome.status == status).count();
    let [built, cached, failed] = [BuildStatus::Built, BuildStatus::Cached, BuildStatus::Failed].map(count);
    let mut text = format!(
        "### abismith: {built} built, {cached} cached, {failed} failed\n\n\
         | Recipe | Platform | Build | Tests | Findings | Time | Size |\n| --- | --- | --- | --- | --: | --: | --: |\n"
    );
    text.extend(results.iter().take(MOST_ROWS).map(row));
    if results.len() > MOST_ROWS {
        text += &format!("\nThe log has the other {}.\n", results.len() - MOST_ROWS);
    }
    text.extend(results.iter().take(failed.min(MOST_FAILURES_TOLD)).map(failure));
    text + "\n"
}
