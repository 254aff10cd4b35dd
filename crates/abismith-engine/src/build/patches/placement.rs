//! Reads where GNU patch placed each hunk, and tells from that whether a source has a hunk's change already.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

/// How well a hunk matched. Less is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Fit {
    /// The lines of context that were ignored at each end.
    pub(super) fuzz: u32,
    /// How many lines from where the patch says.
    pub(super) offset: u32,
}

impl Fit {
    pub(super) const EXACT: Self = Self { fuzz: 0, offset: 0 };
}

pub(super) struct Hunk {
    /// Which of the patch's diffs has it. Several may be for one file.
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
    /// It had the starting point at one place and the result at another, farther from the line that the hunk names.
    Farther,
    /// The same, but the result was the nearer of the two. The hunk has probably changed similar code elsewhere.
    Nearer,
    Present,
}

/// From the output of `patch --verbose`, in the C locale.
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

/// The hunks of `forward`, each with what the source says of it. Both runs began with the same source.
///
/// GNU patch's own test looks only at a file's first hunk, and only if that does not match as it is.
pub(super) fn compare(patch: &[u8], mut forward: Vec<Hunk>, reversed: &[Hunk]) -> Vec<Hunk> {
    let lengths = Some(lengths(patch)).filter(|all| all.len() == forward.len());
    let backs: HashMap<_, _> = reversed.iter().map(|it| ((it.diff, it.number), it.fit)).collect();
    let (mut patched_files, mut is_first_for_file) = (HashSet::new(), true);
    for (index, hunk) in forward.iter_mut().enumerate() {
        if hunk.number == 1 {
            is_first_for_file = patched_files.insert(hunk.file.clone());
        }
        let Some(&Some(back)) = backs.get(&(hunk.diff, hunk.number)) else { continue };
        let length = lengths.as_ref().map(|all| all[index]);
        let present_if = |condition| if condition { Presence::Present } else { Presence::Absent };
        hunk.result = match hunk.fit {
            None => present_if(back.fuzz == 0),
            // A removal with no context leaves nothing, which is found anywhere.
            Some(_) if length.is_some_and(|(_, after)| after == 0) => Presence::Absent,
            // A later diff of a series starts from the earlier one's result, which the reversed run did not have.
            Some(fit) if !is_first_for_file || back.fuzz != fit.fuzz => present_if(back.fuzz < fit.fuzz),
            // Added lines may begin like those that follow them. Then both match, and the longer match tells.
            Some(fit) if back == fit => present_if(length.is_some_and(|(before, after)| after > before)),
            Some(Fit { offset: 0, .. }) => Presence::Absent,
            Some(fit) if back.offset < fit.offset => Presence::Nearer,
            Some(_) => Presence::Farther,
        };
    }
    forward
}
