//! `abismith build`

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use abismith_abi::diagnose::Finding;
use abismith_common::{Error, Result};
use abismith_engine::build::package::manifest::Repair;
use abismith_engine::build::{
    Budget, BuildCache, BuildOutcome, BuildStatus, Builder, Concurrency, Plan, Reuse, TestResult,
};
use abismith_engine::ci::junit;
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::fetch::remote::SharedCache;
use abismith_engine::util::digest::Sha256;
use abismith_engine::util::files;
use abismith_engine::util::names::{Name, Version};
use abismith_platform::Platform;
use serde::Serialize;

use super::ci::{SharedCacheArguments, github};
use super::findings;
use super::output::{self, OutputFormat};
use super::progress::BuildOutput;
use super::selection::Selection;
use super::settings;

/// Build, audit, test and pack recipes, with the recipes that they depend on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith build oneapi-support -p x86_64-pc-windows-msvc")]
pub(super) struct BuildArguments {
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

    /// Stop each build after this long [default: its recipe's `timeout`, or no limit]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<NonZeroU32>,

    /// Show the output of builds and tests as they run, one build at a time
    #[arg(short, long)]
    verbose: bool,

    /// Add this run's JSON and logs to a folder, for `abismith report`
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,

    /// Write the builds and their tests as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    #[command(flatten)]
    cache_arguments: SharedCacheArguments,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct BuildReport<'a> {
    builds: Vec<BuildRow<'a>>,
}

#[derive(Serialize)]
struct BuildRow<'a> {
    recipe: &'a Name,
    version: &'a Version,
    platform: &'a Platform,
    status: BuildStatus,
    from_shared_cache: bool,
    tarball: Option<String>,
    manifest: Option<String>,
    sha256: Option<Sha256>,
    size: Option<u64>,
    seconds: f64,
    outputs: Vec<String>,
    tests: TestResult,
    findings: &'a [Finding],
    repairs: &'a [Repair],
    log: Option<String>,
    test_log: Option<String>,
    message: Option<&'a str>,
    help: &'a [String],
}

pub(super) fn run(arguments: &BuildArguments) -> Result<ExitCode> {
    let build_output = if arguments.verbose { BuildOutput::Shown } else { BuildOutput::LogOnly };
    let network = NetworkAccess::from_offline_flag(arguments.offline);
    let fetcher = settings::fetcher_with(arguments.selection.fetch_options(network), build_output)?;
    let shared = arguments.cache_arguments.open(&fetcher, network)?;
    let signing_key = arguments.cache_arguments.signing_key_path();
    let excluded_from_sources = [
        signing_key.as_deref(),
        Some(&*arguments.out),
        Some(fetcher.cache.root()),
        arguments.results.as_deref(),
        arguments.junit.as_deref(),
        shared.as_ref().and_then(SharedCache::folder),
    ];
    let plans = arguments.selection.plans(&Vec::from_iter(excluded_from_sources.into_iter().flatten()))?;
    if let Some(folder) = &arguments.results {
        fs_err::create_dir_all(folder).map_err(|error| Error::input(Error::from(error)).context("--results"))?;
    }
    let _in_use = fetcher.cache.lock_against_pruning();
    abismith_engine::util::files::remove_abandoned(&arguments.out);
    // The output of parallel builds would be interleaved.
    let concurrency = if arguments.verbose { Concurrency::OneAtATime } else { Concurrency::Parallel };
    let budget = Budget { jobs: arguments.jobs.map_or_else(settings::cores, usize::from), concurrency };
    let reuse = if arguments.rebuild { Reuse::Nothing } else { Reuse::Cached };
    let builder = Builder::new(BuildCache::new(&fetcher, shared.as_ref(), reuse), &arguments.out)
        .with_time_limit(arguments.timeout.map(|seconds| Duration::from_secs(seconds.get().into())));
    let outcomes = builder.run_all(&plans, budget, announce);

    let results: Vec<(&Plan, &BuildOutcome)> = plans.iter().map(|plan| &**plan).zip(&outcomes).collect();
    let report = BuildReport { builds: results.iter().map(|(plan, outcome)| row(plan, outcome)).collect() };
    match arguments.format {
        OutputFormat::Json => output::json(&report)?,
        OutputFormat::Text => results.iter().try_for_each(|(plan, outcome)| output::line(summary(plan, outcome)))?,
    }
    if let Some(folder) = &arguments.results {
        save(folder, &report, &outcomes)?;
    }
    if let Some(file) = &arguments.junit {
        files::write_atomically(&std::path::absolute(file)?, |to| junit::write(to, &results))?;
    }
    github::summarise(&results);
    let failed = outcomes.iter().any(|outcome| outcome.status == BuildStatus::Failed);
    Ok(if failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Saves the report and the logs. File names sort by time, and do not clash when several workers' folders are merged.
fn save(folder: &Path, report: &BuildReport<'_>, outcomes: &[BuildOutcome]) -> Result<()> {
    for log in outcomes.iter().flat_map(|outcome| [&outcome.log, &outcome.test_log]).flatten() {
        let copy = folder.join("logs").join(log.file_name().unwrap_or_default());
        files::write_atomically(&copy, |to| std::io::copy(&mut fs_err::File::open(log)?, to).map(drop))?;
    }
    let text = serde_json::to_string_pretty(&output::versioned(report)).map_err(Error::failed)? + "\n";
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let name = format!("{now}-{}.json", Sha256::of_bytes(text.as_bytes()).short());
    files::write_atomically(&folder.join(name), |to| to.write_all(text.as_bytes()))
}

pub(super) fn announce(plan: &Plan, outcome: &BuildOutcome) {
    for finding in &outcome.findings {
        findings::announce(finding);
        github::annotate_finding(plan, finding);
    }
    match &outcome.problem {
        Some(error) if outcome.status == BuildStatus::Failed => output::error(error),
        Some(why) => output::warning(&why.clone().context(format!("the tests of {} were not run", plan.title()))),
        None => {}
    }
}

fn row<'a>(plan: &'a Plan, outcome: &'a BuildOutcome) -> BuildRow<'a> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let exported = outcome.exported.as_ref();
    BuildRow {
        recipe: &plan.recipe.package.name,
        version: &plan.recipe.package.version,
        platform: &plan.recipe.platform,
        status: outcome.status,
        from_shared_cache: outcome.is_from_shared_cache,
        tarball: exported.map(|exported| text(&exported.tarball)),
        manifest: exported.map(|exported| text(&exported.manifest)),
        sha256: exported.map(|exported| exported.sha256),
        size: outcome.size,
        seconds: outcome.time.as_millis() as f64 / 1000.0,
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

fn summary(plan: &Plan, outcome: &BuildOutcome) -> String {
    let (status, tests) = outcome.labels();
    let subject =
        outcome.exported.as_ref().map_or_else(|| plan.title(), |exported| exported.tarball.display().to_string());
    let outputs = outcome.exported.iter().flat_map(|exported| &exported.outputs);
    outputs.fold(format!("{status:6} {subject} ({tests})"), |text, path| format!("{text}\n{:6} {}", "", path.display()))
}
