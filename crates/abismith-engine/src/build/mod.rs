//! Builds: plan, compile or take from the cache, audit, test, and put the results in the output folder.

pub mod audit;
mod cached;
mod checks;
mod compile;
mod crates;
mod export;
mod failed_links;
mod inputs;
mod local_source;
mod outputs;
pub mod package;
mod patches;
mod plan;
mod plan_cache;
mod planner;
mod prefix;
mod preview;
mod repair;
mod schedule;
mod script;
mod sharing;
mod shell;
mod sources;
mod systems;
mod testing;
mod upkeep;
mod wine;
mod workspace;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use abismith_abi::diagnose::{Finding, Severity};
use abismith_common::{Error, Result};
use serde::Serialize;

use crate::fetch::remote::SharedCache;
use crate::fetch::{Fetcher, artifact};
use crate::recipe::Role;
use crate::toolchain;
use crate::toolchain::sandbox::Sandbox;
use crate::util::digest::Sha256;
use crate::util::files::Bucket;
use audit::Allowances;
use cached::Record;
use compile::Compiled;
use package::manifest::Repair;
use package::{Located, Packed};

pub use cached::damaged_builds;
pub use package::manifest::TestResult;
pub use plan::Plan;
pub use planner::{Found, PlanOptions, Planner, Planners, find};
pub use preview::Preview;
pub use schedule::Budget;
pub use sharing::is_done;
pub use shell::Visit;
pub use testing::host_programs;

struct Built {
    tarball: PathBuf,
    products: Located,
    packed: Packed,
    parts: Vec<outputs::Part>,
    repairs: Vec<Repair>,
}

impl Built {
    fn unpack(&self, root: &Path) -> Result<()> {
        package::unpack(&self.tarball, &self.packed.files, root)
    }

    /// The main tarball that users get, and where the cache has it. Dependents, the audit and tests get the whole build.
    fn shipped(&self) -> (PathBuf, &Packed) {
        self.parts
            .first()
            .map_or((self.tarball.clone(), &self.packed), |main| (main.beside(&self.tarball), &main.packed))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Built,
    Cached,
    Failed,
}

pub struct Outcome {
    pub status: Status,
    pub is_from_shared_cache: bool,
    pub tests: TestResult,
    pub exported: Option<export::Exported>,
    /// Of the exported tarball.
    pub size: Option<u64>,
    pub time: Duration,
    pub findings: Vec<Finding>,
    pub repairs: Vec<Repair>,
    pub log: Option<PathBuf>,
    pub test_log: Option<PathBuf>,
    /// Why the build failed, or why its tests could not run.
    pub problem: Option<Error>,
}

impl Outcome {
    /// What became of the build, and of its tests.
    pub fn words(&self) -> (&'static str, &'static str) {
        let status = match self.status {
            Status::Built => "built",
            Status::Cached => "cached",
            Status::Failed => "failed",
        };
        let tests = match self.tests {
            TestResult::Passed => "tests passed",
            TestResult::Failed => "tests failed",
            TestResult::NotRun => "tests not run",
            TestResult::None => "no tests",
        };
        (status, tests)
    }

    /// Fails if `stage` has found an error that the recipe does not allow.
    fn heed(&mut self, stage: &str, findings: Vec<Finding>) -> Result<()> {
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
        self.findings.extend(findings);
        match errors {
            0 => Ok(()),
            _ => Err(Error::failed(format!("{stage} found {errors} error{}", if errors == 1 { "" } else { "s" }))
                .help("if one does no harm here, add its `code` and `path` to [[audit.allow]], with a `reason`")),
        }
    }
}

pub struct Builder<'a> {
    fetcher: &'a Fetcher,
    out: &'a Path,
    shared_cache: Option<&'a SharedCache>,
    rebuild: bool,
    /// For each build, in place of its recipe's.
    time_limit: Option<Duration>,
    jobs: usize,
    sandbox: OnceLock<Sandbox>,
    shared: Arc<Shared>,
}

/// What the builds of one command have in common.
#[derive(Default)]
struct Shared {
    sandbox: OnceLock<Result<Sandbox>>,
    /// The builds that have succeeded, by key.
    finished: Mutex<HashMap<Sha256, Arc<Built>>>,
    /// The artifacts that have been marked as used, by key.
    marked: Mutex<HashSet<Sha256>>,
}

/// The plans and all the recipes that they need, each once and after its own.
pub fn in_order(plans: &[Arc<Plan>]) -> Vec<Arc<Plan>> {
    fn visit(plan: &Arc<Plan>, seen: &mut HashSet<Sha256>, ordered: &mut Vec<Arc<Plan>>) {
        if seen.insert(plan.key) {
            plan.prerequisites().for_each(|earlier| visit(earlier, seen, ordered));
            ordered.push(plan.clone());
        }
    }
    let (mut seen, mut ordered) = Default::default();
    plans.iter().for_each(|plan| visit(plan, &mut seen, &mut ordered));
    ordered
}

/// Fills the store with all that building and testing the plans needs, and gives the number of files.
pub fn fetch(fetcher: &Fetcher, plans: &[Arc<Plan>]) -> Result<usize> {
    let bubblewrap = toolchain::bubblewrap()?;
    let editors = plans.iter().map(|plan| repair::tools(&plan.recipe.platform)).collect::<Result<Vec<_>>>()?.concat();
    let needed = plans.iter().flat_map(|plan| [Role::Build, Role::Test].map(|role| plan.artifacts(role))).flatten();
    let artifacts: Vec<_> = needed.chain([&bubblewrap]).chain(&editors).collect();
    let downloads: Vec<_> = plans.iter().flat_map(|plan| plan.downloads()).collect();
    artifact::fetch(fetcher, &artifacts, &downloads)?;
    let pins = artifacts.iter().flat_map(|artifact| &artifact.pins).chain(downloads);
    Ok(pins.map(|pin| pin.sha256).collect::<HashSet<_>>().len() + sources::fetch_what_they_name(fetcher, plans)?)
}

/// A build's name in each bucket of the cache.
fn entry_name(plan: &Plan) -> String {
    format!("{}.{}.{}", plan.recipe.package.name, plan.recipe.platform, plan.key.short())
}

impl<'a> Builder<'a> {
    pub fn new(fetcher: &'a Fetcher, out: &'a Path, rebuild: bool) -> Self {
        Self {
            fetcher,
            out,
            shared_cache: None,
            rebuild,
            time_limit: None,
            jobs: 1,
            sandbox: OnceLock::new(),
            shared: Arc::default(),
        }
    }

    pub fn sharing(self, shared_cache: Option<&'a SharedCache>) -> Self {
        Self { shared_cache, ..self }
    }

    pub fn with_time_limit(self, time_limit: Option<Duration>) -> Self {
        Self { time_limit, ..self }
    }

    /// The same builder, for a build that may run this many processes at once.
    pub fn with_jobs(&self, jobs: usize) -> Self {
        Self { jobs, sandbox: OnceLock::new(), shared: self.shared.clone(), ..*self }
    }

    fn sandbox(&self) -> Result<&Sandbox> {
        let mut sandbox = self.shared.sandbox.get_or_init(|| toolchain::start_sandbox(self.fetcher)).clone()?;
        sandbox.jobs = self.jobs;
        Ok(self.sandbox.get_or_init(|| sandbox))
    }

    fn finished(&self) -> MutexGuard<'_, HashMap<Sha256, Arc<Built>>> {
        self.shared.finished.lock().expect("no holder of this lock panics")
    }

    fn built(&self, plan: &Plan) -> Result<Arc<Built>> {
        let finished = self.finished().get(&plan.key).cloned();
        finished.ok_or_else(|| Error::failed(format!("it needs {}, which failed", plan.recipe.package.name)))
    }

    fn tarballs_of(&self, providers: &[&plan::Provider]) -> Result<Vec<Sha256>> {
        providers
            .iter()
            .filter_map(|provider| provider.recipe())
            .map(|plan| Ok(self.built(plan)?.packed.sha256))
            .collect()
    }

    /// A plan's prerequisites must have been run before it. A failure is an outcome, so that other builds go on.
    fn run(&self, plan: &Plan) -> Outcome {
        let started = Instant::now();
        let tests = if plan.recipe.tests.is_empty() { TestResult::None } else { TestResult::NotRun };
        let mut outcome = Outcome {
            status: Status::Failed,
            is_from_shared_cache: false,
            tests,
            exported: None,
            size: None,
            time: Duration::ZERO,
            findings: Vec::new(),
            repairs: Vec::new(),
            log: None,
            test_log: None,
            problem: None,
        };
        let log = |ending: &str| self.fetcher.cache.path(Bucket::Logs, &format!("{}.{ending}", entry_name(plan)));
        let (log, test_log) = (log("log"), log("test.log"));
        match self.attempt(plan, &log, &test_log, &mut outcome) {
            Ok(status) => outcome.status = status,
            Err(error) => {
                let kept = self
                    .withdraw(plan, &outcome)
                    .err()
                    .map(|why| format!("an earlier build's files are out of date: {why}"));
                outcome.problem = Some(error.context(plan.title()).maybe_help(kept));
            }
        }
        outcome.time = started.elapsed();
        outcome.log = Some(log).filter(|log| log.is_file());
        outcome.test_log = Some(test_log).filter(|log| log.is_file());
        outcome
    }

    fn attempt(&self, plan: &Plan, log: &Path, test_log: &Path, outcome: &mut Outcome) -> Result<Status> {
        plan.prerequisites().try_for_each(|earlier| self.built(earlier).map(drop))?;
        let (cache, name) = (&self.fetcher.cache, entry_name(plan));
        let _lock = cache.lock(&name)?;
        cache.writable_path(Bucket::Logs, "")?;
        let tarball = self.record_path(plan).with_extension("tar.zst");
        self.withdraw_outdated_manifest(plan)?;
        for warning in &plan.recipe.warnings {
            self.fetcher.progress.note(&warning.with_help_lines());
        }
        let artifacts = plan.artifacts(Role::Build);
        self.fetcher.confirm_addresses(artifacts.iter().flat_map(|it| &it.pins).chain(plan.downloads()))?;

        let built_against = self.tarballs_of(&plan.providers(Role::Build))?;
        let cached = if self.rebuild { None } else { self.intact_record(plan) };
        let mut cached = cached.filter(|record| record.built_against == built_against);
        if cached.is_none() {
            cached = self.fetch_build(plan, &built_against)?;
            outcome.is_from_shared_cache = cached.is_some();
        }
        let status = if cached.is_some() { Status::Cached } else { Status::Built };
        let mut allowances = Allowances::new(&plan.recipe.audit.allow);
        let preflight_key = Some(checks::preflight_key(plan));
        let preflight = match &mut cached {
            Some(record) if record.preflight_key == preflight_key => record.preflight.clone(),
            Some(record) => {
                (record.preflight, record.preflight_key) = (self.preflight(plan)?, preflight_key);
                // A cache that cannot be written still gives its builds.
                let _ = self.save_record(plan, record);
                record.preflight.clone()
            }
            None => self.preflight(plan)?,
        };
        outcome.heed("the check of its dependencies", audit::by_dependency(allowances.apply(preflight.clone())))?;
        let Compiled { products, packed, parts, repairs, source_facts } = match cached {
            Some(record) => record.compiled,
            None => {
                let compiled = self.compile(plan, &tarball, log, &mut outcome.findings)?;
                let record = Record { built_against, preflight, preflight_key, compiled };
                self.save_record(plan, &record)?;
                record.compiled
            }
        };
        self.mark_inputs_used(plan, &source_facts);
        outcome.heed("the check of its patches", allowances.apply(source_facts.findings))?;
        outcome.repairs.clone_from(&repairs);
        let built = Built { tarball, products, packed, parts, repairs };

        let (report, has_passed) = match self.receipt(plan, &built) {
            Some(receipt) => (receipt.report, receipt.has_passed),
            None => (self.audit(plan, &built)?, false),
        };
        let audited = outcome.heed("the audit", allowances.apply(report.findings.clone()));
        outcome.findings.extend(allowances.unused());
        audited.map_err(|error| error.help(format!("the tarball is kept as {}", built.tarball.display())))?;

        if has_passed {
            outcome.tests = TestResult::Passed;
        } else if !plan.recipe.tests.is_empty() {
            match self.test(plan, &built, test_log)? {
                testing::Verdict::Passed => outcome.tests = TestResult::Passed,
                testing::Verdict::CannotRun(why) => outcome.problem = Some(why),
                testing::Verdict::Failed(error) => {
                    outcome.tests = TestResult::Failed;
                    return Err(error);
                }
            }
        }
        outcome.exported = Some(self.export(plan, &built, &report.runtimes, outcome.tests)?);
        outcome.size = Some(built.shipped().1.size);
        self.share(plan, &built, report, outcome.tests);
        self.remove_failed_builds(plan);
        self.finished().insert(plan.key, Arc::new(built));
        Ok(status)
    }
}
