//! What a run adds on GitHub Actions: annotations and a summary.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::Path;

use abismith_abi::diagnose::{Finding, Severity};
use abismith_common::Error;
use abismith_engine::build::{BuildOutcome, Plan};
use abismith_engine::ci::summary;
use abismith_engine::util::catalog::Location;
use abismith_engine::util::environment;

use crate::cli::{findings, output};

pub(in crate::cli) fn is_running() -> bool {
    environment::variable("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The runner executes workflow commands in a step's output, so they are turned off around lines that contain one.
pub(in crate::cli) fn fenced(lines: &str) -> Cow<'_, str> {
    if !is_running() || !(lines.contains("##[") || lines.lines().any(|line| line.trim_start().starts_with("::"))) {
        return lines.into();
    }
    let token = RandomState::new().hash_one(lines);
    format!("::stop-commands::{token:016x}\n{lines}\n::{token:016x}::").into()
}

fn annotate(level: &str, properties: &[(&str, String)], message: &str) {
    let escaped = |text: &str| output::printable(text).replace('%', "%25").replace('\n', "%0A");
    let property =
        |(key, value): &(_, String)| format!("{key}={}", escaped(value).replace(':', "%3A").replace(',', "%2C"));
    let properties: Vec<_> = properties.iter().map(property).collect();
    let command = format!("{level} {}", properties.join(","));
    let _ = std::io::stderr().write_all(format!("::{}::{}\n", command.trim_end(), escaped(message)).as_bytes());
}

/// GitHub expects a path that is relative to the root of the checkout.
fn in_checkout(path: &Path) -> Option<(&'static str, String)> {
    let top = fs_err::canonicalize(environment::variable("GITHUB_WORKSPACE").unwrap_or(".".into())).ok()?;
    Some(("file", fs_err::canonicalize(path).ok()?.strip_prefix(top).ok()?.display().to_string()))
}

pub(in crate::cli) fn annotate_error(level: &str, error: &Error) {
    if is_running() {
        let place = error.excerpt.as_ref().and_then(|excerpt| {
            let line = excerpt.text.get(..excerpt.span.start)?.matches('\n').count() + 1;
            Some(vec![in_checkout(Path::new(&excerpt.path))?, ("line", line.to_string())])
        });
        annotate(level, &place.unwrap_or_default(), &error.with_help_lines());
    }
}

pub(in crate::cli) fn annotate_finding(plan: &Plan, finding: &Finding) {
    if is_running() && finding.severity != Severity::Note {
        let file = if let Location::Disk(path) = &plan.location { in_checkout(path) } else { None };
        let properties: Vec<_> = file.into_iter().chain([("title", plan.title())]).collect();
        annotate(findings::level(finding), &properties, &findings::text(finding));
    }
}

pub(in crate::cli) fn summarise(results: &[(&Plan, &BuildOutcome)]) {
    let Some(path) = environment::variable("GITHUB_STEP_SUMMARY").filter(|_| is_running()) else { return };
    let file = fs_err::OpenOptions::new().create(true).append(true).open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all(summary::markdown(results).as_bytes())) {
        output::warning(&Error::from(error).context("cannot write the summary"));
    }
}
