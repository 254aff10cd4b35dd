//! A run as JUnit XML: a case for each build, and one for its tests.

use std::io::{self, Write};

use abismith_common::string_enum;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::summary::describe_problems;
use crate::build::{BuildOutcome, BuildStatus, Plan, TestResult};

string_enum! {
    enum Step {
        Build = "build",
        Test = "test",
    }
}

string_enum! {
    enum CaseProblem {
        Failure = "failure",
        Skipped = "skipped",
    }
}

struct Case<'a> {
    step: Step,
    plan: &'a Plan,
    outcome: &'a BuildOutcome,
    /// The XML element that says why the case did not pass.
    verdict: Option<CaseProblem>,
}

fn cases<'a>(&(plan, outcome): &(&'a Plan, &'a BuildOutcome)) -> Vec<Case<'a>> {
    let case = |step, verdict| Case { step, plan, outcome, verdict };
    let has_failed = outcome.status == BuildStatus::Failed && outcome.tests != TestResult::Failed;
    let tests = match outcome.tests {
        TestResult::Passed => Some(case(Step::Test, None)),
        TestResult::Failed => Some(case(Step::Test, Some(CaseProblem::Failure))),
        TestResult::NotRun => Some(case(Step::Test, Some(CaseProblem::Skipped))),
        TestResult::None => None,
    };
    [case(Step::Build, has_failed.then_some(CaseProblem::Failure))].into_iter().chain(tests).collect()
}

/// XML cannot hold these characters, even as references.
fn replace_illegal_characters(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t' || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

fn write_case(xml: &mut Writer<&mut dyn Write>, Case { step, plan, outcome, verdict }: &Case<'_>) -> io::Result<()> {
    let name = format!("{step} for {}", plan.recipe.platform);
    let mut element =
        xml.create_element("testcase").with_attributes([("classname", &*plan.recipe.package.name), ("name", &name)]);
    if *step == Step::Build {
        element = element.with_attribute(("time", &*format!("{:.3}", outcome.time.as_secs_f64())));
    }
    let Some(verdict) = *verdict else { return element.write_empty().map(drop) };
    let text = replace_illegal_characters(&describe_problems(outcome));
    let message = ("message", text.lines().next().unwrap_or_default());
    let why = |xml: &mut Writer<_>| {
        xml.create_element(verdict.word()).with_attribute(message).write_text_content(BytesText::new(&text)).map(drop)
    };
    element.write_inner_content(why).map(drop)
}

pub fn write(to: &mut dyn Write, results: &[(&Plan, &BuildOutcome)]) -> io::Result<()> {
    let cases: Vec<_> = results.iter().flat_map(cases).collect();
    let count = |verdict| cases.iter().filter(|case| case.verdict == Some(verdict)).count().to_string();
    let counts = [
        ("tests", &*cases.len().to_string()),
        ("failures", &count(CaseProblem::Failure)),
        ("skipped", &count(CaseProblem::Skipped)),
    ];
    let mut xml = Writer::new_with_indent(to, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attribute(("name", "abismith")).with_attributes(counts);
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(xml, case))).map(drop)
    })?;
    xml.get_mut().write_all(b"\n")
}
