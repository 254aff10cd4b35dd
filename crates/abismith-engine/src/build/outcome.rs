//! The result of one build.

use std::path::PathBuf;
use std::time::Duration;

use abismith_abi::diagnose::Finding;
use abismith_common::Error;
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
