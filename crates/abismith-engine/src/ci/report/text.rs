//! Formats untrusted text and numbers for the page.

use std::sync::LazyLock;

use maud::Render;
use regex::Regex;

/// Text that is escaped for HTML. Invisible characters are spelt out, so that they cannot reorder or hide the rest.
pub(super) struct Plain<'a>(pub(super) &'a str);

impl Render for Plain<'_> {
    fn render_to(&self, page: &mut String) {
        let is_invisible = |c: char| {
            (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let mut shown = 0;
        for (at, invisible) in self.0.match_indices(is_invisible) {
            self.0[shown..at].render_to(page);
            page.extend(invisible.escape_default());
            shown = at + invisible.len();
        }
        self.0[shown..].render_to(page);
    }
}

/// A program's output without its colours and links, and with only the last state of a line that it redrew.
pub(super) fn as_on_a_terminal(output: &str) -> String {
    static SEQUENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\(B)").unwrap());
    let text = SEQUENCE.replace_all(output, "");
    let lines = text.lines().map(|line| line.rsplit('\r').find(|state| !state.is_empty()).unwrap_or_default());
    lines.collect::<Vec<_>>().join("\n")
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

pub(super) fn number(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}

pub(super) fn size(bytes: u64) -> String {
    let mut amount = bytes as f64;
    let mut units = ["B", "kB", "MB", "GB", "TB"].as_slice();
    while amount >= 999.5 && units.len() > 1 {
        (amount, units) = (amount / 1000.0, &units[1..]);
    }
    format!("{amount:.*} {}", usize::from(amount < 9.95 && bytes >= 1000), units[0])
}

pub(super) fn duration(seconds: f64) -> String {
    match seconds {
        ..9.95 => format!("{:.1} s", seconds.max(0.0)),
        ..99.5 => format!("{seconds:.0} s"),
        ..5970.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
