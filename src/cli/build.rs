//! `abismith build`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;

use super::output::{self, Format};
use super::selection::Selection;
use super::{findings, settings};
use crate::build::{Budget, Builder, Outcome, Plan, Status, TestResult};
use crate::diagnose::Finding;
use crate::digest::Sha256;
use crate::error::Result;
use crate::names::{Name, Version};
use crate::package::manifest::Repair;
use crate::platform::Platform;

/// Build, audit, test and pack recipes, with the recipes that they depend on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith build oneapi-support -p x86_64-pc-windows-msvc")]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,

    /// Where the tarballs and manifests go
    #[arg(long, value_name = "DIR", default_value = settings::DEFAULT_OUT)]
    out: PathBuf,

    /// Ignore cached builds and test results, but not downloads
    #[arg(long)]
    rebuild: bool,

    /// Download nothing
    #[arg(long)]
    offline: bool,

    /// How many processes all builds together may run [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Show the output of builds and tests as they run, one build at a time
    #[arg(short, long)]
    verbose: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Report<'a> {
    builds: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    recipe: &'a Name,
    version: &'a Version,
    platform: &'a Platform,
    status: Status,
    tarball: Option<String>,
    manifest: Option<String>,
    sha256: Option<Sha256>,
    outputs: Vec<String>,
    tests: TestResult,
    findings: &'a [Finding],
    repairs: &'a [Repair],
    log: Option<String>,
    test_log: Option<String>,
    message: Option<&'a str>,
    help: &'a [String],
}

pub(super) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let fetcher = settings::fetcher(arguments.selection.fetch_options(arguments.offline), arguments.verbose)?;
    let plans = arguments.selection.plans(&[&arguments.out, fetcher.cache.root()])?;
    let _in_use = fetcher.cache.hold();
    // The output of builds side by side could not be told apart.
    let budget =
        Budget { jobs: arguments.jobs.map_or_else(settings::cores, usize::from), is_one_at_a_time: arguments.verbose };
    let outcomes = Builder::new(&fetcher, &arguments.out, arguments.rebuild).run_all(&plans, budget, announce);

    let results = plans.iter().zip(&outcomes);
    match arguments.format {
        Format::Json => output::json(&Report { builds: results.map(|(plan, outcome)| row(plan, outcome)).collect() })?,
        Format::Text => results.into_iter().try_for_each(|(plan, outcome)| output::line(summary(plan, outcome)))?,
    }
    let failed = outcomes.iter().any(|outcome| outcome.status == Status::Failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

pub(super) fn announce(plan: &Plan, outcome: &Outcome) {
    outcome.findings.iter().for_each(findings::announce);
    match &outcome.problem {
        Some(error) if outcome.status == Status::Failed => output::error(error),
        Some(why) => output::warning(&why.clone().context(format!("the tests of {} were not run", plan.title()))),
        None => {}
    }
}

fn row<'a>(plan: &'a Plan, outcome: &'a Outcome) -> Row<'a> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let exported = outcome.exported.as_ref();
    Row {
        recipe: &plan.recipe.package.name,
        version: &plan.recipe.package.version,
        platform: &plan.recipe.platform,
        status: outcome.status,
        tarball: exported.map(|exported| text(&exported.tarball)),
        manifest: exported.map(|exported| text(&exported.manifest)),
        sha256: exported.map(|exported| exported.sha256),
        outputs: exported.iter().flat_map(|exported| &exported.outputs).map(|path| text(path)).collect(),
        tests: outcome.tests,
        findings: &outcome.findings,
        repairs: &outcome.repairs,
        log: outcome.log.as_deref().map(text),
        test_log: outcome.test_log.as_deref().map(text),
        message: outcome.problem.as_ref().map(|problem| problem.message.as_str()),
        help: outcome.problem.as_ref().map_or(&[], |problem| &problem.help),
    }
}

fn summary(plan: &Plan, outcome: &Outcome) -> String {
    let status = match outcome.status {
        Status::Built => "built",
        Status::Cached => "cached",
        Status::Failed => "failed",
    };
    let subject =
        outcome.exported.as_ref().map_or_else(|| plan.title(), |exported| exported.tarball.display().to_string());
    let tests = match outcome.tests {
        TestResult::Passed => "tests passed",
        TestResult::Failed => "tests failed",
        TestResult::NotRun => "tests not run",
        TestResult::None => "no tests",
    };
    let outputs = outcome.exported.iter().flat_map(|exported| &exported.outputs);
    outputs.fold(format!("{status:6} {subject} ({tests})"), |text, path| format!("{text}\n{:6} {}", "", path.display()))
}
