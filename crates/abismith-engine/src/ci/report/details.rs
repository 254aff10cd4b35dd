//! The panel that opens when a cell is clicked: the error, the findings and the logs of one build.

use abismith_abi::diagnose::{Evidence, Severity};
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::logs::ReportLog;
use super::results::{ReportedBuild, ReportedFinding, ReportedStatus, ReportedTests};
use super::text::{self, Plain};

/// The limit for each list of symbols, findings or repairs.
const MAX_LIST_ITEMS: usize = 50;
const MAX_SYMBOLS_PER_PAGE: usize = 20_000;
const MESSAGE_BUDGET: usize = 8 << 20;
const MIN_MESSAGE_BYTES: usize = 200;

pub(super) struct BuildDetails<'a> {
    pub(super) build: &'a ReportedBuild,
    pub(super) logs: &'a [Option<ReportLog>; 2],
}

/// Limits what each build shows, so that the page still opens when a broken toolchain has failed every build.
pub(super) struct DetailLimits {
    symbols_per_finding: usize,
    bytes_per_message: usize,
}

impl DetailLimits {
    pub(super) fn for_builds(entries: &[BuildDetails<'_>]) -> Self {
        let findings = entries.iter().flat_map(|entry| &entry.build.findings);
        let with_symbols = findings.filter(|finding| !finding.symbols.is_empty()).count();
        let messages = entries.iter().flat_map(|entry| &entry.build.message);
        let long = messages.filter(|message| message.len() > MIN_MESSAGE_BYTES).count();
        Self {
            symbols_per_finding: (MAX_SYMBOLS_PER_PAGE / with_symbols.max(1)).clamp(1, MAX_LIST_ITEMS),
            bytes_per_message: (MESSAGE_BUDGET / long.max(1)).max(MIN_MESSAGE_BYTES),
        }
    }
}

impl ReportedStatus {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Built => "built",
            Self::Cached => "cached",
            Self::Failed => "failed",
        }
    }
}

impl ReportedTests {
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Passed => "tests passed",
            Self::Failed => "tests failed",
            Self::NotRun => "tests not run",
            Self::None => "no tests",
        }
    }
}

impl BuildDetails<'_> {
    /// The id of the details panel, or `None` if the cell shows everything. The id is stable from run to run.
    pub(super) fn anchor(&self) -> Option<String> {
        const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'+');
        let build = self.build;
        let has_lists = !(build.findings.is_empty() && build.repairs.is_empty());
        (has_lists || build.message.is_some() || self.logs.iter().any(Option::is_some)).then(|| {
            let parts = [&build.recipe, &build.version, &build.platform];
            parts.map(|part| utf8_percent_encode(part, ENCODED).to_string()).join("/")
        })
    }

    pub(super) fn figures(&self) -> Vec<String> {
        [self.build.seconds.map(text::duration), self.build.size.map(text::size)].into_iter().flatten().collect()
    }

    pub(super) fn details(&self, limits: &DetailLimits) -> Option<Markup> {
        let (anchor, build) = (self.anchor()?, self.build);
        let mut findings: Vec<&ReportedFinding> = build.findings.iter().collect();
        findings.sort_by_key(|finding| finding.severity);
        Some(html! {
            section id=(anchor) {
                // No element has this id, so the page stays where it is.
                a.close href="#-" { "Close" }
                h2 { (Plain(&build.recipe)) " " (Plain(&build.version)) " for " (Plain(&build.platform)) }
                p {
                    b class=(build.status.word()) { (build.status.word()) } ", " (build.tests.words())
                    @for figure in self.figures() { ", " (figure) }
                }
                @if let Some(tarball) = &build.tarball {
                    p.file { (Plain(tarball)) @if let Some(hash) = &build.sha256 { br; "SHA-256 " (Plain(hash)) } }
                }
                @if let Some(message) = &build.message {
                    @let start = &message[..message.floor_char_boundary(limits.bytes_per_message)];
                    pre { (Plain(&text::as_on_a_terminal(start))) }
                    (omitted_note(message.len(), start.len(), "byte"))
                }
                (remarks("help", &build.help))
                @for finding in findings.iter().take(MAX_LIST_ITEMS) {
                    (finding_details(finding, limits.symbols_per_finding))
                }
                (omitted_note(findings.len(), MAX_LIST_ITEMS, "finding"))
                @if !build.repairs.is_empty() { h3 { "Repairs" } }
                @for repair in build.repairs.iter().take(MAX_LIST_ITEMS) {
                    p { code { (Plain(&repair.file)) } ": " (Plain(&repair.change)) }
                }
                (omitted_note(build.repairs.len(), MAX_LIST_ITEMS, "repair"))
                @for (title, log) in ["Build log", "Test log"].into_iter().zip(self.logs) {
                    @if let Some(log) = log { h3 { (title) } (log_details(log)) }
                }
            }
        })
    }
}

fn finding_details(finding: &ReportedFinding, symbols_each: usize) -> Markup {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let symbols: Vec<String> = finding.symbols.iter().take(symbols_each).map(symbol_lines).collect();
    html! {
        article class=(level) {
            p { b { (level) "[" (Plain(&finding.code)) "]" } ": " (Plain(&finding.message)) }
            @if !symbols.is_empty() { pre { (Plain(&symbols.join("\n"))) } }
            (omitted_note(finding.symbols.len(), symbols_each, "symbol"))
            (remarks("note", &finding.notes))
            (remarks("help", &finding.help))
        }
    }
}

fn symbol_lines(evidence: &Evidence) -> String {
    let wanted = (&evidence.wanted_by, &evidence.wanted);
    let offered = evidence.offered_by.as_ref().zip(evidence.offered.as_ref()).filter(|offered| *offered != wanted);
    let sides = [wanted].into_iter().chain(offered).map(|(file, symbol)| format!("{file}: {symbol}"));
    sides.chain(evidence.difference.clone()).fold(evidence.name.clone(), |text, line| format!("{text}\n  {line}"))
}

fn remarks(label: &str, remarks: &[String]) -> Markup {
    html! { @for remark in remarks { p { (label) ": " (Plain(remark)) } } }
}

fn omitted_note(all: usize, shown: usize, noun: &str) -> Markup {
    html! { @if all > shown { p.aside { "The JSON has " (text::counted(all - shown, &format!("more {noun}"))) "." } } }
}

fn log_details(log: &ReportLog) -> Markup {
    match log {
        ReportLog::Unreadable(reason) => html! { p.aside { "It could not be read: " (Plain(reason)) } },
        ReportLog::Shown { end, bytes_left_out } => html! {
            @if *bytes_left_out > 0 { p.aside { "Its first " (text::size(*bytes_left_out)) " are left out." } }
            div.log { pre { (Plain(&text::as_on_a_terminal(end))) } }
        },
    }
}
