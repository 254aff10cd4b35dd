//! The result of one build.

use std::path::PathBuf;
use std::time::Duration;

use abismith_abi::diagnose::Finding;
use abismith_common::Error;
use abismith_platform::Platform;
use serde::Serialize;

use super::Plan;
use super::export::Exported;
use super::package::manifest::{Repair, TestResult};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BuildStatus {
    Built,
    Cached,
    Failed,
}

pub struct BuildOutcome {
    pub status: BuildStatus,
    pub is_from_shared_cache: bool,
    pub tests: TestResult,
    pub exported: Option<Exported>,
    /// The size of the exported tarball.
    pub size: Option<u64>,
    pub time: Duration,
    pub findings: Vec<Finding>,
    /// For each allowance, the warning to give if no other build uses it. It is empty unless the audit passed.
    pub(super) unused_allowances: Vec<Option<Finding>>,
    pub repairs: Vec<Repair>,
    pub log: Option<PathBuf>,
    pub test_log: Option<PathBuf>,
    /// Why the build failed, or why its tests could not run.
    pub problem: Option<Error>,
}

impl BuildOutcome {
    /// A build that stopped before its tests.
    pub(super) fn failed(plan: &Plan, error: Error) -> Self {
        Self { problem: Some(error), ..Self::unfinished(plan) }
    }

    pub(super) fn unfinished(plan: &Plan) -> Self {
        Self {
            status: BuildStatus::Failed,
            is_from_shared_cache: false,
            tests: if plan.recipe.tests.is_empty() { TestResult::None } else { TestResult::NotRun },
            exported: None,
            size: None,
            time: Duration::ZERO,
            findings: Vec::new(),
            unused_allowances: Vec::new(),
            repairs: Vec::new(),
            log: None,
            test_log: None,
            problem: None,
        }
    }

    /// Puts the findings of an earlier stage in front of this outcome's.
    pub(super) fn with_earlier_findings(self, findings: Vec<Finding>) -> Self {
        Self { findings: [findings, self.findings].concat(), ..self }
    }

    /// Warns of the allowances that no build uses, if this is the last of the builds that have them to end.
    pub(super) fn with_unused_allowances<'a>(
        mut self,
        plan: &Plan,
        ended: impl Iterator<Item = (&'a Plan, &'a Self)> + Clone,
    ) -> Self {
        let of_platform = |platform: &Platform| {
            let is_wanted = |other: &Plan| other.location == plan.location && other.recipe.platform == *platform;
            let other = ended.clone().find(|(other, _)| is_wanted(other)).map(|(_, outcome)| outcome);
            other.or(is_wanted(plan).then_some(&self))
        };
        let Some(all) = plan.shares_allowances_with.iter().map(of_platform).collect::<Option<Vec<_>>>() else {
            return self;
        };
        let is_unused =
            |place: usize| all.iter().all(|it| it.unused_allowances.get(place).is_some_and(Option::is_some));
        let unused = self.unused_allowances.iter().enumerate().filter(|(place, _)| is_unused(*place));
        let unused: Vec<Finding> = unused.filter_map(|(_, finding)| finding.clone()).collect();
        self.findings.extend(unused);
        self
    }

    /// Labels for the result of the build and the result of its tests.
    pub fn labels(&self) -> (&'static str, &'static str) {
        let status = match self.status {
            BuildStatus::Built => "built",
            BuildStatus::Cached => "cached",
            BuildStatus::Failed => "failed",
        };
        let tests = match self.tests {
            TestResult::Passed => "tests passed",
            TestResult::Failed => "tests failed",
            TestResult::NotRun => "tests not run",
            TestResult::None => "no tests",
        };
        (status, tests)
    }
}
