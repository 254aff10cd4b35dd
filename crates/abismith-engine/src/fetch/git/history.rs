//! The past of a checkout on this machine.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use abismith_common::Result;

use super::Commit;
use super::repository::{GitRepository, OTHER_REPOSITORY, output};

pub struct GitHistory {
    checkout: PathBuf,
    objects: PathBuf,
}

fn git(checkout: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("git");
    for name in OTHER_REPOSITORY.into_iter().chain(["GIT_DIR"]) {
        command.env_remove(name);
    }
    // A partial clone would otherwise download what it lacks.
    command.current_dir(checkout).env("GIT_NO_LAZY_FETCH", "1").args(arguments).stdin(Stdio::null());
    Ok(String::from_utf8_lossy(&output(&mut command)?).into_owned())
}

impl GitHistory {
    /// `None` unless `checkout` is the top of a checkout that Git can read.
    pub fn of(checkout: &Path) -> Option<Self> {
        let objects = git(checkout, &["--git-dir=.git", "rev-parse", "--git-path", "objects"]).ok()?;
        Some(Self { checkout: checkout.to_owned(), objects: checkout.join(objects.trim_end()) })
    }

    /// Each commit that added or changed a file in `folder`, with that file's path. The newest come first.
    pub fn changes(&self, folder: &str) -> Result<Vec<(Commit, String)>> {
        let options = "--literal-pathspecs log -z --format=%x01%H --name-only --no-renames --no-show-signature --diff-filter=AM --";
        let log = git(&self.checkout, &Vec::from_iter(options.split(' ').chain([folder])))?;
        let mut changes = Vec::new();
        for (commit, paths) in log.split('\u{1}').filter_map(|entry| entry.split_once('\0')) {
            let commit: Commit = commit.parse()?;
            changes.extend(
                paths.trim_start_matches('\n').split_terminator('\0').map(|it| (commit.clone(), it.to_owned())),
            );
        }
        Ok(changes)
    }

    /// Writes the files of a commit that are `wanted` into the folder `root`, whose parent must exist.
    pub fn write(&self, commit: &Commit, wanted: impl Fn(&str) -> bool, root: &Path) -> Result<()> {
        let repository = GitRepository::new(root.parent().unwrap_or(root), commit)?;
        repository.borrow_objects(&self.objects)?;
        let mut entries = repository.entries()?;
        entries.retain(|entry| wanted(&entry.path));
        fs_err::create_dir_all(root)?;
        super::write(&repository, &entries, root, "")
    }
}
