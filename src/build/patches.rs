//! Applies patches with GNU patch, in a sandbox where the source's folder is all that can be written.

use std::path::Path;

use super::plan::Plan;
use crate::artifact;
use crate::error::{Error, Result};
use crate::fetch::Fetcher;
use crate::files::FIXED_TIME;
use crate::recipe::Patch;
use crate::sandbox::{Job, Log};
use crate::toolchain;

const MOST_LINES_SHOWN: usize = 60;

pub(super) fn apply(fetcher: &Fetcher, plan: &Plan, patches: &[Patch], folder: &Path) -> Result<()> {
    if patches.is_empty() {
        return Ok(());
    }
    artifact::install(fetcher, &plan.toolchain.packages.iter().collect::<Vec<_>>(), &[])?;
    let (sandbox, scratch) = (toolchain::start_sandbox(fetcher)?, tempfile::tempdir()?);
    let mut view = plan.toolchain.shell_view(fetcher)?;
    view.mount_writable(&scratch.path().join("tmp"), "/tmp")?;
    view.mount_writable(folder, "/workspace")?;
    view.mount(&scratch.path().join("patch"), "/opt/patch");
    // Patched files get the time of all the others, so that no rule of a Makefile takes them for newer.
    let script = format!(
        "patch --strip=1 --force --binary --no-backup-if-mismatch --reject-file=/tmp/rejected --input=/opt/patch \
           || {{ [[ ! -f /tmp/rejected ]] || cat /tmp/rejected; exit 1; }}
         find . -newermt @{FIXED_TIME} -exec touch --no-dereference --date=@{FIXED_TIME} {{}} +"
    );
    for patch in patches {
        fs_err::write(scratch.path().join("patch"), &patch.content)?;
        let mut log = Log::create(&scratch.path().join("log"), fetcher.reporter.clone())?;
        if sandbox.run("patch", &Job::shell(&view, "/workspace", &script), &mut log).is_err() {
            let error = failure(patch, &String::from_utf8_lossy(&fs_err::read(log.path())?));
            return Err(plan.recipe.document.error_at(patch.span.clone(), error));
        }
    }
    Ok(())
}

fn failure(patch: &Patch, output: &str) -> Error {
    let lines: Vec<&str> = output.lines().map(|line| line.split(" -- saving rejects").next().unwrap_or(line)).collect();
    // A long patch may have gone well for many files first.
    let is_progress = |line: &&str| line.starts_with("patching ") || line.contains(" succeeded at ");
    let start = lines.iter().position(|line| !is_progress(line)).unwrap_or(0).saturating_sub(1);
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
