//! A Git checkout's files as they were at a commit, in a temporary folder.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use abismith_common::{Error, Result};

pub(super) struct Revision {
    pub(super) top: PathBuf,
    pub(super) has_links: bool,
    commit: String,
    copy: PathBuf,
    _scratch: tempfile::TempDir,
}

fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    // Otherwise Git LFS would download files.
    command.current_dir(folder).env("GIT_LFS_SKIP_SMUDGE", "1").env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null());
    // These would write into the repository, or leave files out of the copy.
    for setting in ["core.splitIndex", "core.sparseCheckout", "core.fsmonitor", "submodule.recurse"] {
        command.args(["-c", &format!("{setting}=false")]);
    }
    command.args(arguments);
    command
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| Error::from(error).context("cannot run git"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end_matches('\n').to_owned();
    if output.status.success() {
        return Ok(text(&output.stdout));
    }
    Err(Error::input(format!("git says: {}", text(&output.stderr))))
}

/// Returns whether the commit has a symlink. It uses a separate Git index, so the user's is left alone.
fn copy_out(top: &Path, commit: &str, index: &Path, to: &Path) -> Result<bool> {
    let run = |arguments: &[&str]| output(git(top, arguments).env("GIT_INDEX_FILE", index));
    run(&["read-tree", commit])?;
    fs_err::create_dir_all(to)?;
    // With `--prefix` in place of `--work-tree`, the checkout's current .gitattributes would apply.
    run(&[&format!("--work-tree={}", to.display()), "checkout-index", "--all"])?;
    let entries = run(&["ls-files", "--stage", "-z"])?;
    for entry in entries.split('\0').filter_map(|entry| entry.strip_prefix("160000 ")) {
        let Some((commit, path)) = entry.split_once(" 0\t") else { continue };
        // A submodule that lacks the commit stays empty, and so counts as changed.
        if top.join(path).join(".git").exists() {
            let _ = copy_out(&top.join(path), commit, index, &to.join(path));
        }
    }
    Ok(entries.split('\0').any(|entry| entry.starts_with("120000 ")))
}

impl Revision {
    pub(super) fn check_out(here: &Path, revision: &str) -> Result<Self> {
        let top = output(&mut git(here, &["rev-parse", "--show-toplevel"]))
            .map_err(|error| error.context("--changed-since needs a Git checkout"))?;
        let find = |name: &str| output(&mut git(here, &["rev-parse", "--verify", "--end-of-options", name]));
        let commit = find(revision).and_then(|hash| find(&format!("{hash}^{{commit}}"))).map_err(|_| {
            Error::input(format!("`{revision}` is not a commit of this checkout"))
                .help("a CI system clones little history: fetch that commit first, or clone deeper")
        })?;
        let scratch = tempfile::Builder::new().prefix("abismith-").tempdir()?;
        let (top, copy) = (fs_err::canonicalize(top)?, fs_err::canonicalize(scratch.path())?.join("files"));
        // The search for a repository of recipes stops here, as it does in the checkout.
        fs_err::create_dir_all(copy.join(".git"))?;
        let has_links = copy_out(&top, &commit, &scratch.path().join("index"), &copy)?;
        Ok(Self { top, has_links, commit, copy, _scratch: scratch })
    }

    /// The changed and untracked files, including ignored ones, which a build reads too. A new folder is listed in
    /// place of its files.
    pub(super) fn changed_paths(&self) -> Result<Vec<PathBuf>> {
        let differing = ["diff-index", "--name-only", "--ignore-submodules=none", "-z", &self.commit, "--"];
        let lists = [&differing[..], &["ls-files", "--others", "--directory", "-z"]];
        let lists = lists.map(|arguments| output(&mut git(&self.top, arguments)));
        let paths = lists.into_iter().collect::<Result<String>>()?;
        Ok(paths.split_terminator('\0').map(|path| self.top.join(path)).collect())
    }

    /// Maps a path in the checkout to its copy. A path outside the checkout has no history, and is returned unchanged.
    pub(super) fn path_in_copy(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.top).map_or_else(|_| path.to_owned(), |inner| self.copy.join(inner))
    }
}
