//! A run as Markdown, failures first.

use abismith_abi::diagnose::Severity;

use crate::build::{BuildOutcome, BuildStatus, Plan};

/// These limits keep a summary well within the 1 MiB that GitHub shows.
const MAX_ROWS: usize = 500;
const MAX_FAILURES_SHOWN: usize = 20;
const MAX_CHARACTERS_SHOWN: usize = 4000;

/// Why a build failed or its tests did not run, then its findings.
pub(super) fn describe_problems(outcome: &BuildOutcome) -> String {
    let findings = outcome.findings.iter().filter(|finding| finding.severity != Severity::Note);
    let findings = findings.map(|finding| format!("{}: {}", finding.code, finding.message));
    outcome.problem.iter().map(|problem| problem.with_help_lines()).chain(findings).collect::<Vec<_>>().join("\n")
}

/// Names and triples have no backtick or bar, so they are safe as code in a table.
fn row((plan, outcome): &(&Plan, &BuildOutcome)) -> String {
    let (package, platform, (status, tests)) = (&plan.recipe.package, &plan.recipe.platform, outcome.labels());
    let size = outcome.size.map(|bytes| indicatif::HumanBytes(bytes).to_string()).unwrap_or_default();
    let findings = outcome.findings.iter().filter(|finding| finding.severity != Severity::Note).count();
    let (name, version, seconds) = (&package.name, &package.version, outcome.time.as_secs_f64());
    format!("| `{name} {version}` | `{platform}` | {status} | {tests} | {findings} | {seconds:.1} s | {size} |\n")
}

/// Markdown shows indented text verbatim, whatever it contains.
fn failure((plan, outcome): &(&Plan, &BuildOutcome)) -> String {
    let text: String = describe_problems(outcome).chars().take(MAX_CHARACTERS_SHOWN).collect();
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
    text.extend(results.iter().take(MAX_ROWS).map(row));
    if results.len() > MAX_ROWS {
        text += &format!("\nThe log has the other {}.\n", results.len() - MAX_ROWS);
    }
    text.extend(results.iter().take(failed.min(MAX_FAILURES_SHOWN)).map(failure));
    text + "\n"
}
