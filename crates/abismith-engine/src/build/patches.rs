//! Applies patches with GNU patch, in a sandbox where the source's folder is all that can be written.

mod placement;

use std::path::Path;

use abismith_abi::diagnose::{Code, Finding, Severity};
use abismith_common::{Error, Result};

use super::plan::Plan;
use crate::fetch::{Fetcher, artifact};
use crate::recipe::Patch;
use crate::toolchain;
use crate::toolchain::sandbox::layout::{PATCH_FILE, WORKSPACE};
use crate::toolchain::sandbox::{Exit, SandboxJob};
use crate::util::files::FIXED_TIME;
use placement::{Fit, Hunk, Presence};

const MOST_LINES_SHOWN: usize = 60;
const MOST_HUNKS_SHOWN: usize = 10;
const PATCH: &str = "patch --strip=1 --force --binary --verbose --no-backup-if-mismatch";

/// Returns a finding for each patch that did not match exactly.
pub(super) fn apply(fetcher: &Fetcher, plan: &Plan, patches: &[Patch], folder: &Path) -> Result<Vec<Finding>> {
    if patches.is_empty() {
        return Ok(Vec::new());
    }
    artifact::install(fetcher, &plan.toolchain.packages.iter().collect::<Vec<_>>(), &[])?;
    let (sandbox, scratch) = (toolchain::start_sandbox(fetcher)?, tempfile::tempdir()?);
    let mut view = plan.toolchain.shell_view(fetcher)?;
    view.mount_writable(&scratch.path().join("tmp"), "/tmp")?;
    view.mount_writable(folder, WORKSPACE)?;
    view.mount(&scratch.path().join("patch"), PATCH_FILE);
    let run = |script: &str| -> Result<(Exit, String)> {
        let mut output = Vec::new();
        let exit = sandbox.run_into(&SandboxJob::shell(&view, WORKSPACE, script), &mut output)?;
        Ok((exit, String::from_utf8_lossy(&output).into_owned()))
    };
    // Patched files get the same modification time as all the others, so that `make` does not see them as newer.
    let script = format!(
        "{PATCH} --input={PATCH_FILE} --reject-file=/tmp/rejected || {{ [[ ! -f /tmp/rejected ]] || cat /tmp/rejected; exit 1; }}
         find . -newermt @{FIXED_TIME} -exec touch --no-dereference --date=@{FIXED_TIME} {{}} +"
    );
    let mut findings = Vec::new();
    for patch in patches {
        fs_err::write(scratch.path().join("patch"), &patch.content)?;
        let (_, reversed) = run(&format!("{PATCH} --input={PATCH_FILE} --reverse --dry-run"))?;
        let (exit, output) = run(&script)?;
        fetcher.progress.build_output(output.as_bytes());
        let hunks = placement::compare(&patch.content, placement::hunks(&output), &placement::hunks(&reversed));
        let applied: Vec<&Hunk> = hunks.iter().filter(|hunk| hunk.result == Presence::Present).collect();
        let refuse = |error| Err(plan.recipe.document.error_at(patch.span.clone(), error));
        if !applied.is_empty() {
            return refuse(already_applied_error(patch, &applied, hunks.len()));
        }
        if exit != Exit::SUCCESS {
            return refuse(failure(patch, &output));
        }
        if let Some(finding) = inexact(patch, &hunks) {
            // A build prints only its errors and warnings.
            if finding.severity == Severity::Note {
                let notes: String = finding.notes.iter().map(|note| format!("\n  {note}")).collect();
                fetcher.progress.note(&format!("{}:{notes}", finding.message));
            }
            findings.push(finding);
        }
    }
    Ok(findings)
}

/// One line for each of the first few hunks, then a count of the rest.
fn listed<'a>(hunks: &[&'a Hunk], detail: impl Fn(&'a Hunk) -> String) -> Vec<String> {
    let shown =
        hunks.iter().take(MOST_HUNKS_SHOWN).map(|it| format!("hunk {} of {}{}", it.number, it.file, detail(it)));
    let more = hunks.len().saturating_sub(MOST_HUNKS_SHOWN);
    shown.chain((more > 0).then(|| format!("and {more} more"))).collect()
}

fn already_applied_error(patch: &Patch, applied: &[&Hunk], hunk_count: usize) -> Error {
    if applied.len() == hunk_count {
        return Error::failed(format!("the patch {} is already applied, or is reversed", patch.path))
            .help("if this version of the source has the change, remove the patch")
            .help("if its two sides are swapped, make it again with the old file first");
    }
    let lines = listed(applied, |_| String::new()).join("\n  ");
    Error::failed(format!("part of the patch {} is already applied:\n  {lines}", patch.path))
        .help("remove those hunks, or make the patch again from this version of the source")
}

/// An offset alone is usual, as any earlier edit of the file causes one. With fuzz, a hunk may be in the wrong place.
fn inexact(patch: &Patch, hunks: &[Hunk]) -> Option<Finding> {
    let fit = |hunk: &Hunk| hunk.fit.unwrap_or(Fit::EXACT);
    let mut moved: Vec<&Hunk> = hunks.iter().filter(|hunk| fit(hunk) != Fit::EXACT).collect();
    let concern = |hunk: &Hunk| match (hunk.result, fit(hunk).fuzz) {
        (Presence::Nearer | Presence::Present, _) => {
            (Severity::Error, "to other lines than those that already have its change")
        }
        (Presence::Farther, _) => {
            (Severity::Warning, "at other lines than it names, and the file has its change elsewhere")
        }
        (Presence::Absent, 1..) => (Severity::Warning, "with fuzz: some of its context did not match"),
        (Presence::Absent, 0) => (Severity::Note, "at other lines than it names"),
    };
    moved.sort_by_key(|hunk| concern(hunk).0);
    let (severity, how) = concern(moved.first()?);
    let mut finding =
        Finding::build_error(Code::InexactPatch, &patch.path, format!("the patch {} applied {how}", patch.path))
            .help("check the result in `abismith shell`, and make the patch again from this version of the source");
    finding.severity = severity;
    let notes = listed(&moved, |hunk| match fit(hunk) {
        Fit { fuzz: 0, offset } => format!(": offset {offset}"),
        Fit { fuzz, offset: 0 } => format!(": fuzz {fuzz}"),
        Fit { fuzz, offset } => format!(": fuzz {fuzz}, offset {offset}"),
    });
    Some(notes.into_iter().fold(finding, Finding::note))
}

fn failure(patch: &Patch, output: &str) -> Error {
    // `--verbose` quotes the text before each diff, between lines of dashes.
    let is_chatter = |line: &&str| {
        let starts = ["Hmm...", "The text leading up to", "Using Plan"];
        // The quoted names are the only sign of which file is missing.
        let is_quoted = line.starts_with('|') && !(line.starts_with("|+++") && output.contains("can't find file"));
        is_quoted || starts.iter().any(|start| line.starts_with(start)) || *line == "done" || *line == "-".repeat(26)
    };
    let lines = output.lines().filter(|line| !is_chatter(line));
    let lines: Vec<&str> = lines.map(|line| line.split(" -- saving rejects").next().unwrap_or(line)).collect();
    // A long patch may have gone well for many files first.
    let is_progress = |line: &&str| line.starts_with("patching ") || line.contains(" succeeded at ");
    let first_problem = lines.iter().position(|line| !is_progress(line)).unwrap_or(0);
    let start = lines[..first_problem].iter().rposition(|line| line.starts_with("patching ")).unwrap_or(0);
    let mut message = format!("the patch {} does not apply", patch.path);
    lines[start..].iter().take(MOST_LINES_SHOWN).for_each(|line| message += &format!("\n  | {line}"));
    if let Some(more) = (lines.len() - start).checked_sub(MOST_LINES_SHOWN).filter(|more| *more > 0) {
        message += &format!("\n  and {more} more lines");
    }
    Error::failed(message).help(if output.contains("different line endings") {
        "the file and the patch differ in line ends (CRLF or LF): make the patch again with `git diff`, and do not convert it"
    } else if output.contains("can't find file") {
        "paths in a patch start with one extra folder, as `git diff` writes them, and stay inside the source"
    } else {
        "make the patch again from this version of the source"
    })
}
