//! Takes one plan through its stages: the cache, the preflight, compiling, the audit, the tests and the export.
//!
//! Each stage is a function elsewhere that returns a value. A failure is an [`Outcome`] too, so that other builds go
//! on.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use abismith_abi::diagnose::{Finding, Severity};
use abismith_common::{Error, Result};

use super::audit::{self, Allowances, AuditReport};
use super::cache::{BuildCache, CacheRecord, Reuse};
use super::compile::{BuildFailure, Compiled, compile};
use super::export::OutputFolder;
use super::jobserver::JobShare;
use super::testing::{TestRunner, TestVerdict};
use super::worker::{Built, SharedState, Worker};
use super::{BuildOutcome, BuildStatus, Plan, TestResult, checks, entry_name};
use crate::recipe::DependencyRole;
use crate::util::digest::Sha256;
use crate::util::files::CacheBucket;

pub struct Builder<'a> {
    pub(super) cache: BuildCache<'a>,
    out: OutputFolder<'a>,
    /// The time limit for each build. It overrides the recipe's.
    time_limit: Option<Duration>,
    shared: SharedState,
}

/// The result of looking a build up in the caches.
struct Lookup {
    /// The tarballs of the recipes that it is built against.
    built_against: Vec<Sha256>,
    record: Option<CacheRecord>,
    is_from_shared_cache: bool,
}

/// One plan on its way through the stages.
struct Pipeline<'a> {
    builder: &'a Builder<'a>,
    worker: Worker<'a>,
    plan: &'a Plan,
    log: PathBuf,
    test_log: PathBuf,
}

impl<'a> Builder<'a> {
    pub fn new(cache: BuildCache<'a>, out: &'a Path) -> Self {
        let out = OutputFolder { path: out, progress: &*cache.fetcher.progress };
        Self { cache, out, time_limit: None, shared: SharedState::default() }
    }

    pub fn with_time_limit(self, time_limit: Option<Duration>) -> Self {
        Self { time_limit, ..self }
    }

    /// A worker that may run `jobs` processes at once, and sees the builds that this builder has finished.
    pub fn worker(&self, jobs: usize) -> Worker<'_> {
        Worker::new(&self.cache, &self.shared, JobShare::new(jobs))
    }

    /// The plan's prerequisites must have been run before it.
    pub(super) fn run(&self, plan: &Plan, share: Arc<JobShare>) -> BuildOutcome {
        let started = Instant::now();
        let log =
            |ending: &str| self.cache.fetcher.cache.path(CacheBucket::Logs, &format!("{}.{ending}", entry_name(plan)));
        let worker = Worker::new(&self.cache, &self.shared, share);
        let pipeline = Pipeline { builder: self, worker, plan, log: log("log"), test_log: log("test.log") };
        let mut outcome = pipeline.run().unwrap_or_else(|error| BuildOutcome::failed(plan, error));
        if outcome.status == BuildStatus::Failed {
            let withdrawn = self.out.withdraw(plan, &outcome, self.cache.reuse);
            let kept = withdrawn.err().map(|why| format!("an earlier build's files are out of date: {why}"));
            outcome.problem = outcome.problem.map(|error| error.context(plan.title()).maybe_help(kept));
        }
        let [log, test_log] = [pipeline.log, pipeline.test_log].map(|log| Some(log).filter(|log| log.is_file()));
        BuildOutcome { time: started.elapsed(), log, test_log, ..outcome }
    }
}

/// Fails if `stage` has found an error that the recipe does not allow.
fn require_no_errors(stage: &str, findings: &[Finding]) -> Result<()> {
    match findings.iter().filter(|finding| finding.severity == Severity::Error).count() {
        0 => Ok(()),
        errors => Err(Error::failed(format!("{stage} found {errors} error{}", if errors == 1 { "" } else { "s" }))
            .help("if one does no harm here, add its `code` and `path` to [[audit.allow]], with a `reason`")),
    }
}

impl Pipeline<'_> {
    fn run(&self) -> Result<BuildOutcome> {
        let (plan, fetcher) = (self.plan, self.worker.fetcher);
        plan.prerequisites().try_for_each(|earlier| self.worker.built(earlier).map(drop))?;
        let _lock = fetcher.cache.lock(&entry_name(plan))?;
        fetcher.cache.writable_path(CacheBucket::Logs, "")?;
        self.builder.out.withdraw_outdated_manifest(plan)?;
        for warning in &plan.recipe.warnings {
            fetcher.progress.note(&warning.with_help_lines());
        }
        let artifacts = plan.artifacts(DependencyRole::Build);
        fetcher.confirm_addresses(artifacts.iter().flat_map(|it| &it.pins).chain(plan.downloads()))?;

        let lookup = self.look_up()?;
        let is_from_shared_cache = lookup.is_from_shared_cache;
        Ok(BuildOutcome { is_from_shared_cache, ..self.build(lookup) })
    }

    fn look_up(&self) -> Result<Lookup> {
        let (plan, cache) = (self.plan, &self.builder.cache);
        let providers = [DependencyRole::Build, DependencyRole::Host].map(|role| plan.providers(role)).concat();
        let built_against = self.worker.tarballs_of(&providers)?;
        let local = if cache.reuse == Reuse::Cached { cache.intact_record(plan) } else { None };
        let local = local.filter(|record| record.built_against == built_against);
        let shared = if local.is_none() { cache.fetch_build(plan, &built_against)? } else { None };
        Ok(Lookup { built_against, is_from_shared_cache: shared.is_some(), record: local.or(shared) })
    }

    /// Runs the preflight and every later stage.
    fn build(&self, mut lookup: Lookup) -> BuildOutcome {
        let plan = self.plan;
        let status = if lookup.record.is_some() { BuildStatus::Cached } else { BuildStatus::Built };
        let mut allowances = Allowances::new(&plan.recipe.audit.allow);
        let preflight = match self.preflight(lookup.record.as_mut()) {
            Ok(preflight) => preflight,
            Err(error) => return BuildOutcome::failed(plan, error),
        };
        let mut findings = audit::group_by_dependency(allowances.apply(preflight.clone()));
        if let Err(error) = require_no_errors("the check of its dependencies", &findings) {
            return BuildOutcome::failed(plan, error).with_earlier_findings(findings);
        }

        let tarball = self.builder.cache.record_path(plan).with_extension("tar.zst");
        let compiled = match lookup.record {
            Some(record) => Ok(record.compiled),
            None => self.compile(&tarball, lookup.built_against, preflight),
        };
        let Compiled { packed, parts, repairs, source_facts } = match compiled {
            Ok(compiled) => compiled,
            Err(failure) => {
                return BuildOutcome::failed(plan, failure.error)
                    .with_earlier_findings(failure.findings)
                    .with_earlier_findings(findings);
            }
        };
        self.builder.cache.mark_inputs_used(plan, &source_facts);
        findings.extend(allowances.apply(source_facts.findings));
        if let Err(error) = require_no_errors("the check of its patches", &findings) {
            return BuildOutcome::failed(plan, error).with_earlier_findings(findings);
        }

        let products =
            super::package::locate_packed(&plan.recipe.products, plan.recipe.platform.system(), &packed.files);
        let built = Built { tarball, products, packed, parts, repairs: repairs.clone() };
        let outcome = self.check(built, status, allowances).unwrap_or_else(|error| BuildOutcome::failed(plan, error));
        BuildOutcome { repairs, ..outcome }.with_earlier_findings(findings)
    }

    /// Reuses a cached build's preflight findings, unless the rules have changed since.
    fn preflight(&self, cached: Option<&mut CacheRecord>) -> Result<Vec<Finding>> {
        let Some(record) = cached else { return checks::preflight(&self.worker, self.plan) };
        let key = Some(checks::preflight_key(self.plan));
        if record.preflight_key != key {
            (record.preflight, record.preflight_key) = (checks::preflight(&self.worker, self.plan)?, key);
            // A read-only cache is still usable, so a failure to save is ignored.
            let _ = self.builder.cache.save_record(self.plan, record);
        }
        Ok(record.preflight.clone())
    }

    /// Compiles the plan, and records the result in the cache.
    fn compile(
        &self,
        tarball: &Path,
        built_against: Vec<Sha256>,
        preflight: Vec<Finding>,
    ) -> Result<Compiled, BuildFailure> {
        let compiled =
            compile(&self.worker, self.plan, tarball, &self.log, self.builder.time_limit, self.builder.cache.reuse)?;
        let record =
            CacheRecord { built_against, preflight, preflight_key: Some(checks::preflight_key(self.plan)), compiled };
        self.builder.cache.save_record(self.plan, &record)?;
        Ok(record.compiled)
    }

    /// Runs the audit and every later stage. A receipt in the shared cache replaces the audit and the tests.
    fn check(&self, built: Built, status: BuildStatus, mut allowances: Allowances<'_>) -> Result<BuildOutcome> {
        let (plan, cache) = (self.plan, &self.builder.cache);
        let (report, earlier_verdict) = match cache.receipt(&self.worker, plan, &built) {
            Some(receipt) => (receipt.report, receipt.has_passed.then_some(TestVerdict::Passed)),
            None => (checks::audit(&self.worker, plan, &built, cache.reuse)?, None),
        };
        let mut findings = allowances.apply(report.findings.clone());
        let mut unused_allowances = Vec::from_iter(allowances.unused());
        // One of them may have been meant for the error.
        if require_no_errors("the audit", &findings).is_err() {
            findings.extend(unused_allowances.drain(..).flatten());
        }
        let outcome =
            require_no_errors("the audit", &findings)
                .map_err(|error| error.help(format!("the tarball is kept as {}", built.tarball.display())))
                .and_then(|()| self.test(&built, earlier_verdict))
                .map(|tested| {
                    if tested.tests == TestResult::Failed { tested } else { self.export(built, report, status, tested) }
                })
                .unwrap_or_else(|error| BuildOutcome::failed(plan, error));
        Ok(BuildOutcome { unused_allowances, ..outcome.with_earlier_findings(findings) })
    }

    fn test(&self, built: &Built, earlier_verdict: Option<TestVerdict>) -> Result<BuildOutcome> {
        let (plan, runner) = (self.plan, TestRunner { worker: &self.worker, reuse: self.builder.cache.reuse });
        let verdict = match earlier_verdict {
            Some(verdict) => verdict,
            None if plan.recipe.tests.is_empty() => return Ok(BuildOutcome::unfinished(plan)),
            None => runner.run(plan, built, &self.test_log)?,
        };
        let (tests, problem) = match verdict {
            TestVerdict::Passed => (TestResult::Passed, None),
            TestVerdict::CannotRun(why) => (TestResult::NotRun, Some(why)),
            TestVerdict::Failed(error) => (TestResult::Failed, Some(error)),
        };
        Ok(BuildOutcome { tests, problem, ..BuildOutcome::unfinished(plan) })
    }

    /// Puts the build in the output folder and the shared cache, and hands it to its dependents.
    fn export(&self, built: Built, report: AuditReport, status: BuildStatus, tested: BuildOutcome) -> BuildOutcome {
        let (plan, cache) = (self.plan, &self.builder.cache);
        let exported = match self.builder.out.export(&self.worker, plan, &built, &report.runtimes, tested.tests) {
            Ok(exported) => exported,
            Err(error) => return BuildOutcome { problem: Some(error), ..tested },
        };
        let size = built.shipped().1.size;
        cache.share(&self.worker, plan, &built, report, tested.tests);
        cache.remove_failed_builds(plan);
        self.worker.finish(plan, built);
        BuildOutcome { status, exported: Some(exported), size: Some(size), ..tested }
    }
}
