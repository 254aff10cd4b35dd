//! Turns the findings that a recipe allows into notes.

use std::collections::BTreeSet;

use abismith_abi::diagnose::{Code, Evidence, Finding, Severity};

use super::{held_std_types, std_types};
use crate::recipe::Allowance;
use crate::util::names::Glob;

pub struct Allowances<'a> {
    /// Each allowance, and whether it has matched a finding.
    all: Vec<(&'a Allowance, bool)>,
}

impl<'a> Allowances<'a> {
    pub fn new(allowances: &'a [Allowance]) -> Self {
        Self { all: allowances.iter().map(|allowance| (allowance, false)).collect() }
    }

    pub fn apply(&mut self, findings: Vec<Finding>) -> Vec<Finding> {
        let mut findings: Vec<_> = findings.into_iter().flat_map(|finding| self.split(finding)).flatten().collect();
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    /// The part of a finding that stands, and the part that is allowed.
    fn split(&mut self, finding: Finding) -> [Option<Finding>; 2] {
        let applies = |allowance: &Allowance| allowance.code == finding.code && allowance.path.matches(&finding.file);
        let relevant: Vec<&Allowance> = self.all.iter().map(|(it, _)| *it).filter(|it| applies(it)).collect();
        let is_whole = relevant.iter().any(|allowance| is_unrestricted(allowance));
        let (allowed, standing): (Vec<_>, Vec<_>) =
            finding.symbols.iter().cloned().partition(|evidence| is_whole || is_allowed(evidence, &relevant));

        let mut reasons = Vec::new();
        for (allowance, has_matched) in self.all.iter_mut().filter(|(allowance, _)| applies(allowance)) {
            *has_matched |= is_unrestricted(allowance) || finding.symbols.iter().any(|it| concerns(allowance, it));
            if is_unrestricted(allowance) || allowed.iter().any(|evidence| concerns(allowance, evidence)) {
                reasons.push(format!("allowed by the recipe: {}", allowance.reason));
            }
        }
        if reasons.is_empty() {
            return [Some(finding), None];
        }
        let rest = (!standing.is_empty()).then(|| with_symbols(&finding, standing));
        let mut note = if rest.is_some() { with_symbols(&finding, allowed) } else { finding };
        note.severity = Severity::Note;
        [rest, Some(reasons.into_iter().fold(note, Finding::note))]
    }

    /// For each allowance, a warning if it matched nothing, as a stale one would hide the next problem of its kind.
    pub fn unused(&self) -> impl Iterator<Item = Option<Finding>> {
        self.all.iter().map(|(allowance, has_matched)| {
            let Allowance { code, path, symbol, std_type, .. } = allowance;
            let only = symbol.iter().map(ToString::to_string).chain(std_type.clone());
            let only: String = only.map(|subject| format!("{subject} in ")).collect();
            let message = format!("the recipe allows {code} for {only}{path}, but there is no such finding");
            let finding = Finding::build_error(Code::UnusedAllowance, &path.to_string(), message);
            (!has_matched).then(|| finding.help("correct the allowance, or remove it").warning())
        })
    }
}

fn is_unrestricted(allowance: &Allowance) -> bool {
    allowance.symbol.is_none() && allowance.std_type.is_none()
}

fn matches_symbol(allowance: &Allowance, evidence: &Evidence) -> bool {
    // A demangled name may have brackets in it, which a pattern would not take literally.
    let matches = |pattern: &Glob, name: &str| pattern.matches(name) || pattern.to_string() == name;
    allowance.symbol.as_ref().is_none_or(|it| matches(it, &evidence.wanted) || matches(it, &evidence.name))
}

fn names_type(allowance: &Allowance, name: &str) -> bool {
    let is_named = |given: &String| given.strip_prefix("std::").unwrap_or(given) == name;
    allowance.code == Code::UntestedStdType && allowance.std_type.as_ref().is_some_and(is_named)
}

/// Evidence of a type inside a class offers that type. Otherwise the types are in the symbol's name.
fn untested_types(evidence: &Evidence) -> BTreeSet<String> {
    let held = evidence.offered.as_deref().and_then(held_std_types::unported_in);
    held.map_or_else(|| std_types::untested_in(&evidence.wanted), |name| BTreeSet::from([name]))
}

fn concerns(allowance: &Allowance, evidence: &Evidence) -> bool {
    let has_type = || untested_types(evidence).iter().any(|name| names_type(allowance, name));
    matches_symbol(allowance, evidence) && (allowance.std_type.is_none() || has_type())
}

/// A symbol with several untested types is allowed only if each of them is.
fn is_allowed(evidence: &Evidence, allowances: &[&Allowance]) -> bool {
    let matching = || allowances.iter().filter(|allowance| concerns(allowance, evidence));
    let is_covered = |name: &String| matching().any(|allowance| names_type(allowance, name));
    matching().any(|allowance| allowance.std_type.is_none())
        || matching().next().is_some() && untested_types(evidence).iter().all(is_covered)
}

fn with_symbols(finding: &Finding, symbols: Vec<Evidence>) -> Finding {
    // This one's message lists the types of its symbols.
    if finding.code == Code::UntestedStdType
        && symbols.iter().all(|it| it.offered_by.iter().all(|by| *by == finding.file))
    {
        return std_types::finding(&finding.file, symbols);
    }
    let mut part = finding.clone();
    part.symbols = symbols;
    part
}
