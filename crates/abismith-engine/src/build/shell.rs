//! A shell in a build's sandbox, and the edits made there as a patch.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::plan::Plan;
use super::workspace::{self, WorkspaceState};
use crate::build::Worker;
use crate::toolchain::sandbox::layout::{BUILD_SCRIPT, PRISTINE_SOURCES, SOURCE_TREE};
use crate::toolchain::sandbox::{BuildLog, SandboxJob};
use crate::toolchain::{mount_scratch, quoted};
use crate::util::files::{self, CacheBucket, Node, Tree};
use crate::util::names::InnerPath;

pub struct ShellOptions<'a> {
    /// A command to run instead of an interactive prompt.
    pub command: Option<&'a str>,
    /// Whether to drop what a failed build or an earlier shell left.
    pub is_fresh: bool,
    pub patch: Option<&'a Path>,
    /// New files in the source tree to put in the patch. They must be named, as most new files are build products.
    pub added: &'a [InnerPath],
}

/// The plan's prerequisites must have been run. Returns the shell's exit status.
pub fn shell(worker: &Worker<'_>, plan: &Plan, options: &ShellOptions<'_>) -> Result<u8> {
    let (cache, progress, name) = (&worker.fetcher.cache, &worker.fetcher.progress, super::entry_name(plan));
    let _lock = cache.lock(&name)?;
    let is_kept = !options.is_fresh && cache.path(CacheBucket::Work, &name).join("build.sh").is_file();
    let mut workspace =
        workspace::prepare(worker, plan, if is_kept { WorkspaceState::Kept } else { WorkspaceState::Fresh })?;
    let state = if is_kept { "as it was left" } else { "with fresh sources" };
    progress.step("Entering", &format!("{}, {state}; `bash -e {BUILD_SCRIPT}` runs the build", plan.title()));

    workspace.view.set("PS1", format!("({}) \\w\\$ ", plan.recipe.package.name));
    workspace.view.set("TERM", std::env::var("TERM").unwrap_or_else(|_| "dumb".to_owned()));
    let run = options.command.map_or_else(String::new, |command| format!("-c {}", quoted([command])));
    let script = format!("export nproc=${{nproc:-$JOBS}}; exec bash --norc {run}");
    let parts = workspace.serve_parts(worker, plan)?;
    let job = SandboxJob::shell(&workspace.view, &workspace.start, &script);
    let status = parts.during(|| worker.sandbox()?.enter(&job))?;

    if let Some(path) = options.patch {
        let (patch, source) = edits(worker, plan, &workspace.folder, options.added)?;
        files::write_atomically(path, |file| file.write_all(&patch))?;
        progress.note(&format!("wrote {}: list it in `patches` of source {source}", path.display()));
    }
    Ok(status)
}

/// The differences from the sources as the recipe makes them, and the number of the source that they are for.
fn edits(worker: &Worker<'_>, plan: &Plan, work: &Path, added: &[InnerPath]) -> Result<(Vec<u8>, usize)> {
    let scratch = work.join("patch");
    files::recreate_folder(&scratch)?;
    let (pristine, edited) = (scratch.join("a"), work.join("srcdir"));
    super::sources::lay_out(worker.fetcher, plan, &pristine)?;
    let paths = changed_files(&pristine, &edited, added)?;

    let holds_all = |into: &InnerPath| **into == *"." || paths.iter().all(|path| path.starts_with(&format!("{into}/")));
    let fitting = plan.sources.iter().enumerate().filter(|(_, (_, into))| holds_all(into));
    let (index, (_, into)) =
        fitting.max_by_key(|(_, (_, into))| into.trim_start_matches('.').len()).ok_or_else(|| {
            Error::failed("the edits are in more than one source, and a patch is for one")
                .help("make them one source at a time")
        })?;

    let mut script = String::new();
    for path in &paths {
        let inner = path.strip_prefix(&format!("{into}/")).unwrap_or(path);
        // patch reads a name up to a tab, so the tab lets the name contain spaces.
        let side = |letter: &str, root: &Path, mounted: &str| match root.join(path).is_file() {
            true => (format!("--label={letter}/{inner}\t"), format!("{mounted}/{path}")),
            false => ("--label=/dev/null".to_owned(), "/dev/null".to_owned()),
        };
        let ((old_label, old), (new_label, new)) =
            (side("a", &pristine, PRISTINE_SOURCES), side("b", &edited, SOURCE_TREE));
        script += &format!("diff --text -u {} >>/tmp/patch || (($? == 1))\n", quoted([old_label, new_label, old, new]));
    }
    let mut view = plan.toolchain.shell_view(worker.fetcher)?;
    mount_scratch(&mut view, &scratch)?;
    view.mount(&pristine, PRISTINE_SOURCES);
    view.mount(&edited, SOURCE_TREE);
    fs_err::write(scratch.join("tmp/diff.sh"), script)?;
    let mut log = BuildLog::create(&scratch.join("log"), worker.fetcher.progress.clone())?;
    worker.sandbox()?.run("diff", &SandboxJob::shell(&view, "/tmp", "source diff.sh"), &mut log)?;
    let patch = fs_err::read(scratch.join("tmp/patch"))?;
    files::remove_folder(&scratch)?;
    Ok((patch, index + 1))
}

/// The text files that were edited or removed, and the `added` ones.
fn changed_files(pristine: &Path, edited: &Path, added: &[InnerPath]) -> Result<Vec<String>> {
    let inside = |path: &str| -> Option<PathBuf> {
        files::resolve_inside(edited, &edited.join(path)).ok().filter(|file| file.is_file())
    };
    let mut paths = Vec::new();
    for (path, _) in Tree::scan_all(pristine)?.0.iter().filter(|(_, node)| matches!(node, Node::File { .. })) {
        let (old, new) = (fs_err::read(pristine.join(path))?, inside(path).map(fs_err::read).transpose()?);
        if new.as_ref() != Some(&old) && !old.contains(&0) {
            paths.push(path.clone());
        }
    }
    for path in added {
        inside(path).ok_or_else(|| Error::input(format!("the source tree has no file {path} to add")))?;
        paths.push(path.to_string());
    }
    paths.sort();
    paths.dedup();
    if paths.is_empty() {
        return Err(
            Error::failed("no source file was changed, so there is no patch").help("name a new file with --add")
        );
    }
    Ok(paths)
}
