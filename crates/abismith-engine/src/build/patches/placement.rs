//! Reads where GNU patch placed each hunk, and tells from that whether a source has a hunk's change already.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

/// How well a hunk matched. Less is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    /// The lines of context that were ignored at each end.
    pub(super) fuzz: u32,
    /// How many lines the match is from where the patch says that it should be.
    pub(super) offset: u32,
}

impl Fit {
    pub(super) const EXACT: Self = Self { fuzz: 0, offset: 0 };
}

pub(super) struct Hunk {
    /// Which of the patch's diffs has this hunk. Several diffs may be for one file.
    diff: usize,
    pub(super) file: String,
    pub(super) number: u32,
    /// `None` if it matched nowhere.
    pub(super) fit: Option<Fit>,
    pub(super) result: Presence,
}

/// Whether the source had a hunk's result before the hunk was applied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    Absent,
    /// The source had both the hunk's old text and its new text, and the new text was farther from the line that the
    /// hunk names.
    Farther,
    /// The source had both, and the new text was nearer. The hunk has probably changed similar code elsewhere.
    Nearer,
    Present,
}

/// Parses the output of `patch --verbose`, in the C locale.
pub(super) fn hunks(output: &str) -> Vec<Hunk> {
    static HUNK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"^Hunk #(\d+) (?:(succeeded) at \d+(?: with fuzz (\d+))?(?: \(offset -?(\d+) lines?\))?|FAILED|ignored)";
        Regex::new(pattern).expect("it is well formed")
    });
    let (mut hunks, mut diff, mut file) = (Vec::new(), 0, "");
    for line in output.lines() {
        if line.starts_with("Hmm...") {
            diff += 1;
        } else if let Some(name) = line.strip_prefix("patching file ").or(line.strip_prefix("checking file ")) {
            file = name;
        } else if let Some(found) = HUNK.captures(line) {
            let number = |group| found.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0);
            let fit = found.get(2).map(|_| Fit { fuzz: number(3), offset: number(4) });
            hunks.push(Hunk { diff, file: file.to_owned(), number: number(1), fit, result: Presence::Absent });
        }
    }
    hunks
}

/// For each hunk of a unified diff, how many lines it has before and after.
fn lengths(patch: &[u8]) -> Vec<(u32, u32)> {
    static HEADER: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r"(?m-u)^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@").expect("it is well formed")
    });
    let lengths = |header: regex::bytes::Captures<'_>| {
        let length = |group| str::from_utf8(header.get(group)?.as_bytes()).ok()?.parse().ok();
        (length(1).unwrap_or(1), length(2).unwrap_or(1))
    };
    HEADER.captures_iter(patch).map(lengths).collect()
}

/// Returns the hunks of `forward`, each marked with whether the source already had its result. The forward and reversed
/// runs began with the same source.
///
/// GNU patch's own test looks only at a file's first hunk, and only if that does not match as it is.
pub(super) fn compare(patch: &[u8], mut forward: Vec<Hunk>, reversed: &[Hunk]) -> Vec<Hunk> {
    let lengths = Some(lengths(patch)).filter(|all| all.len() == forward.len());
    let reversed_fits: HashMap<_, _> = reversed.iter().map(|it| ((it.diff, it.number), it.fit)).collect();
    let (mut patched_files, mut is_first_for_file) = (HashSet::new(), true);
    for (index, hunk) in forward.iter_mut().enumerate() {
        if hunk.number == 1 {
            is_first_for_file = patched_files.insert(hunk.file.clone());
        }
        let Some(&Some(reversed_fit)) = reversed_fits.get(&(hunk.diff, hunk.number)) else { continue };
        let length = lengths.as_ref().map(|all| all[index]);
        let present_if = |condition| if condition { Presence::Present } else { Presence::Absent };
        hunk.result = match hunk.fit {
            None => present_if(reversed_fit.fuzz == 0),
            // A removal with no context leaves nothing, which is found anywhere.
            Some(_) if length.is_some_and(|(_, after)| after == 0) => Presence::Absent,
            // A later diff of a series starts from the earlier one's result, which the reversed run did not have.
            Some(fit) if !is_first_for_file || reversed_fit.fuzz != fit.fuzz => {
                present_if(reversed_fit.fuzz < fit.fuzz)
            }
            // Added lines may begin like those that follow them. Then both directions match, and the longer match
            // decides.
            Some(fit) if reversed_fit == fit => present_if(length.is_some_and(|(before, after)| after > before)),
            Some(Fit { offset: 0, .. }) => Presence::Absent,
            Some(fit) if reversed_fit.offset < fit.offset => Presence::Nearer,
            Some(_) => Presence::Farther,
        };
    }
    forward
}
