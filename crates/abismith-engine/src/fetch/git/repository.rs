//! A temporary bare repository that holds one commit.
//!
//! The machine's own `git` works on it, so that the user's credentials, proxies and `insteadOf` rules apply.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use abismith_common::{Error, Result};

use super::Commit;
use crate::fetch::Address;
use crate::util::files;

/// Git sets these variables for a hook, and they would point our commands at the hook's repository.
pub(super) const OTHER_REPOSITORY: [&str; 8] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_QUARANTINE_PATH",
];

pub(super) struct GitRepository {
    folder: tempfile::TempDir,
    commit: Commit,
}

pub(super) struct GitEntry {
    pub(super) path: String,
    pub(super) kind: GitEntryKind,
    pub(super) object: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GitEntryKind {
    File,
    Executable,
    Link,
    Submodule,
}

impl GitRepository {
    pub(super) fn new(parent: &Path, commit: &Commit) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("git-").tempdir_in(parent)?;
        let repository = Self { folder, commit: commit.clone() };
        let format = if commit.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
        output(&mut repository.git(&["init", "--quiet", "--bare", "--template=", format]))?;
        Ok(repository)
    }

    /// Lets it read the objects of another repository where they are.
    pub(super) fn borrow_objects(&self, objects: &Path) -> Result<()> {
        Ok(fs_err::write(self.folder.path().join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())?)
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        for name in OTHER_REPOSITORY {
            command.env_remove(name);
        }
        command.env("GIT_DIR", self.folder.path()).env("GIT_TERMINAL_PROMPT", "0").env("GIT_NO_REPLACE_OBJECTS", "1");
        // Give up on a server that sends nothing for a minute, as for any download.
        for setting in ["gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=60"] {
            command.args(["-c", setting]);
        }
        command.args(arguments).stdin(Stdio::null());
        command
    }

    /// A command's input, from a file so that neither side can block the other.
    fn input(&self, bytes: &[u8]) -> Result<Stdio> {
        let path = self.folder.path().join("input");
        fs_err::write(&path, bytes)?;
        Ok(fs_err::File::open(path)?.into_parts().0.into())
    }

    /// A command whose `origin` remote is `address`.
    fn with_remote(&self, address: &Address, arguments: &[&str]) -> Command {
        // Other users can read a command line, and the address may hold a password.
        let mut command = self.git(&["--config-env=remote.origin.url=ABISMITH_GIT_URL"]);
        command.args(arguments).env("ABISMITH_GIT_URL", address.with_password());
        command
    }

    pub(super) fn download(&self, address: &Address) -> Result<()> {
        let fetch =
            |what: &[&str]| output(self.with_remote(address, &["fetch", "--quiet", "--no-tags", "origin"]).args(what));
        // Some servers do not support shallow fetches, or serve only the commits that a ref points at.
        if fetch(&["--depth=1", &self.commit]).is_err() {
            fetch(&["+refs/*:refs/fetched/*"])?;
        }
        self.objects().map(drop)
    }

    /// The commit that a branch, a tag or `HEAD` is at.
    pub(super) fn remote_commit(&self, address: &Address, name: &str) -> Result<Commit> {
        let names = [name, &format!("{name}^{{}}")];
        let listing = output(self.with_remote(address, &["ls-remote", "--", "origin"]).args(names))?;
        // An annotated tag is listed twice, and the second line has its commit.
        let listing = String::from_utf8_lossy(&listing);
        let hash = listing.lines().last().and_then(|line| line.split('\t').next());
        hash.ok_or_else(|| Error::input(format!("it has no branch or tag `{name}`")))?.parse()
    }

    /// The commit of each tag that the server has.
    pub(super) fn remote_tags(&self, address: &Address) -> Result<BTreeMap<String, Commit>> {
        let listing = output(&mut self.with_remote(address, &["ls-remote", "--tags", "origin"]))?;
        let listing = String::from_utf8_lossy(&listing);
        // An annotated tag is listed twice, and the second line has its commit.
        let tags = listing.lines().filter_map(|line| line.split_once("\trefs/tags/"));
        tags.map(|(hash, tag)| Ok((tag.trim_end_matches("^{}").to_owned(), hash.parse()?))).collect()
    }

    /// The commit, its trees and its files. This fails if one is missing.
    fn objects(&self) -> Result<Vec<u8>> {
        match output(&mut self.git(&["cat-file", "-t", &self.commit])).as_deref() {
            Ok(b"commit\n") => {}
            // An annotated tag's own hash pins its commit just as well, and BinaryBuilder takes one.
            Ok(b"tag\n") => {
                return output(&mut self.git(&[
                    "rev-list",
                    "--objects",
                    "--no-object-names",
                    "--no-walk",
                    &self.commit,
                ]));
            }
            Ok(_) => {
                return Err(Error::failed("this is the hash of a tree or a file, not of a commit")
                    .help("`git rev-parse 'TAG^{commit}'` prints the hash of a tag's commit"));
            }
            Err(_) => return Err(Error::failed("the repository has no such commit")),
        }
        let tree = format!("{}^{{tree}}", self.commit);
        let below = output(&mut self.git(&["rev-list", "--objects", "--no-object-names", &tree]))?;
        Ok([format!("{}\n", self.commit).into_bytes(), below].concat())
    }

    pub(super) fn read_pack(&self, pack: &Path) -> Result<()> {
        output(self.git(&["index-pack", "--stdin"]).stdin(fs_err::File::open(pack)?.into_parts().0))?;
        self.objects().map(drop)
    }

    pub(super) fn write_pack(&self, to: &Path) -> Result<()> {
        let (pack, objects) = (self.folder.path().join("commit.pack"), self.input(&self.objects()?)?);
        let file = fs_err::File::create(&pack)?.into_parts().0;
        output(self.git(&["pack-objects", "--quiet", "--stdout"]).stdin(objects).stdout(file))?;
        files::write_atomically(to, |to| io::copy(&mut fs_err::File::open(&pack)?, to).map(drop))
    }

    pub(super) fn entries(&self) -> Result<Vec<GitEntry>> {
        let listing = output(&mut self.git(&["ls-tree", "-r", "-z", "--full-tree", &self.commit]))?;
        let entry = |line: &[u8]| {
            let text = String::from_utf8_lossy(line);
            let (about, path) = text.split_once('\t').unwrap_or_default();
            let refuse =
                |why: &str| Err(Error::input(format!("the path `{path}` of the commit {} {why}", self.commit)));
            if std::str::from_utf8(line).is_err() {
                return refuse("is not UTF-8");
            }
            if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
                return refuse("leads outside the folder");
            }
            let kind = match about.split(' ').next() {
                Some("100755") => GitEntryKind::Executable,
                Some("120000") => GitEntryKind::Link,
                Some("160000") => GitEntryKind::Submodule,
                _ => GitEntryKind::File,
            };
            Ok(GitEntry {
                path: path.to_owned(),
                kind,
                object: about.rsplit(' ').next().unwrap_or_default().to_owned(),
            })
        };
        listing.split(|byte| *byte == 0).filter(|line| !line.is_empty()).map(entry).collect()
    }

    pub(super) fn submodule_url(&self, path: &str) -> Result<Option<String>> {
        let file = format!("{}:.gitmodules", self.commit);
        if output(&mut self.git(&["cat-file", "-e", &file])).is_err() {
            return Ok(None);
        }
        let listing = output(&mut self.git(&["config", "--no-includes", "--blob", &file, "--null", "--list"]))?;
        let listing = String::from_utf8_lossy(&listing);
        let settings = || listing.split('\0').filter_map(|setting| setting.split_once('\n'));
        let mut at_path = settings().filter(|(_, value)| value.trim_end_matches('/') == path);
        let module = at_path.find_map(|(key, _)| key.strip_suffix(".path"));
        let url = module.and_then(|module| settings().find(|(key, _)| key.strip_suffix(".url") == Some(module)));
        Ok(url.map(|(_, url)| url.to_owned()))
    }

    pub(super) fn read_blobs(
        &self,
        entries: &[&GitEntry],
        mut visit: impl FnMut(&GitEntry, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let wanted: String = entries.iter().map(|entry| format!("{}\n", entry.object)).collect();
        let (reader, writer) = io::pipe()?;
        let mut child = self
            .git(&["cat-file", "--batch=%(objectsize)"])
            .stdin(self.input(wanted.as_bytes())?)
            .stdout(writer)
            .spawn()?;
        let mut reader = BufReader::new(reader);
        let outcome = entries.iter().try_for_each(|entry| {
            let unreadable = || Error::failed(format!("git cannot read {}", entry.path));
            let mut header = String::new();
            reader.read_line(&mut header)?;
            let mut content = reader.by_ref().take(header.trim().parse().map_err(|_| unreadable())?);
            visit(entry, &mut content)?;
            io::copy(&mut content, &mut io::sink())?;
            // A line end follows each whole object.
            reader.read_exact(&mut [0]).map_err(|_| unreadable())
        });
        drop(reader);
        child.wait()?;
        outcome
    }
}

pub(super) fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(|error| {
        Error::from(error).context("cannot run git").help("a git source needs Git 2.31 or newer on this machine")
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Error::failed(format!("git says: {}", complaint.trim().replace('\n', "\n    "))))
}
