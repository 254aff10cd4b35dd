//! What opens when a cell is chosen: the error, the findings and the logs of one build.

use abismith_abi::diagnose::{Evidence, Severity};
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::logs::ReportLog;
use super::results::{ReportedBuild, ReportedFinding, ReportedStatus, ReportedTests};
use super::text::{self, Plain};

/// Of symbols, of findings and of repairs.
const MOST_IN_A_LIST: usize = 50;
const MOST_SYMBOLS_IN_A_PAGE: usize = 20_000;
const ROOM_FOR_MESSAGES: usize = 8 << 20;
const LEAST_OF_A_MESSAGE: usize = 200;

pub(super) struct BuildDetails<'a> {
    pub(super) build: &'a ReportedBuild,
    pub(super) logs: &'a [Option<ReportLog>; 2],
}

/// What each build can show, so that the page still opens when a broken toolchain has failed them all.
pub(super) struct DetailLimits {
    symbols_of_a_finding: usize,
    bytes_of_a_message: usize,
}

impl DetailLimits {
    pub(super) fn among(entries: &[BuildDetails<'_>]) -> Self {
        let findings = entries.iter().flat_map(|entry| &entry.build.findings);
        let with_symbols = findings.filter(|finding| !finding.symbols.is_empty()).count();
        let messages = entries.iter().flat_map(|entry| &entry.build.message);
        let long = messages.filter(|message| message.len() > LEAST_OF_A_MESSAGE).count();
        Self {
            symbols_of_a_finding: (MOST_SYMBOLS_IN_A_PAGE / with_symbols.max(1)).clamp(1, MOST_IN_A_LIST),
            bytes_of_a_message: (ROOM_FOR_MESSAGES / long.max(1)).max(LEAST_OF_A_MESSAGE),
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
    /// The id of its details, if there is more to say than its cell does. It is the same in the next run's page.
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

    pub(super) fn details(&self, share: &DetailLimits) -> Option<Markup> {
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
                    @let start = &message[..message.floor_char_boundary(share.bytes_of_a_message)];
                    pre { (Plain(&text::as_on_a_terminal(start))) }
                    (the_rest(message.len(), start.len(), "byte"))
                }
                (remarks("help", &build.help))
                @for finding in findings.iter().take(MOST_IN_A_LIST) {
                    (finding_details(finding, share.symbols_of_a_finding))
                }
                (the_rest(findings.len(), MOST_IN_A_LIST, "finding"))
                @if !build.repairs.is_empty() { h3 { "Repairs" } }
                @for repair in build.repairs.iter().take(MOST_IN_A_LIST) {
                    p { code { (Plain(&repair.file)) } ": " (Plain(&repair.change)) }
                }
                (the_rest(build.repairs.len(), MOST_IN_A_LIST, "repair"))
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
            (the_rest(finding.symbols.len(), symbols_each, "symbol"))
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

fn the_rest(all: usize, shown: usize, noun: &str) -> Markup {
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
