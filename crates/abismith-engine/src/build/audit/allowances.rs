//! Turns the findings that a recipe allows into notes.

use abismith_abi::diagnose::{Code, Finding, Severity};

use crate::recipe::Allowance;

pub struct Allowances<'a> {
    /// Each allowance, and whether it has matched a finding.
    all: Vec<(&'a Allowance, bool)>,
}

impl<'a> Allowances<'a> {
    pub fn new(allowances: &'a [Allowance]) -> Self {
        Self { all: allowances.iter().map(|allowance| (allowance, false)).collect() }
    }

    pub fn apply(&mut self, mut findings: Vec<Finding>) -> Vec<Finding> {
        for finding in &mut findings {
            for (allowance, has_matched) in &mut self.all {
                if allowance.code == finding.code && allowance.path.matches(&finding.file) {
                    *has_matched = true;
                    finding.severity = Severity::Note;
                    finding.notes.push(format!("allowed by the recipe: {}", allowance.reason).into());
                }
            }
        }
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    /// Warns of allowances that matched nothing, as a stale one would hide the next problem of its kind.
    pub fn unused(&self) -> impl Iterator<Item = Finding> {
        self.all.iter().filter(|(_, has_matched)| !has_matched).map(|(Allowance { code, path, .. }, _)| {
            let message = format!("the recipe allows {code} for {path}, but there is no such finding");
            Finding::build_error(Code::UnusedAllowance, &path.to_string(), message)
                .help("remove the allowance, or move it under the [target] that needs it")
                .warning()
        })
    }
}
