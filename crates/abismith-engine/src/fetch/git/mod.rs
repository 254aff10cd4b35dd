//! Git sources. The store keeps a pack of each commit's objects, and Git checks it against the commit on every use.

mod history;
mod repository;

use std::collections::BTreeMap;
use std::path::Path;

use abismith_common::{Error, Result};
use serde::Serialize;

use super::{Address, Addresses, Fetcher, first_success};
use crate::util::files::{self, Cache, CacheBucket, FileMode};
use crate::util::string_types::checked_string;
pub use history::GitHistory;
use repository::{GitEntry, GitEntryKind, GitRepository};

const DEEPEST_SUBMODULE: usize = 16;

checked_string!(
    /// A commit's full SHA-1 or SHA-256.
    Commit,
    |text: &str| match text.trim() {
        hash if matches!(hash.len(), 40 | 64) && hash.chars().all(|c| c.is_ascii_hexdigit()) => Ok(hash.to_lowercase()),
        _ => Err(Error::input(format!("`{text}` is not the whole hash of a commit"))
            .help("a tag or a branch can move: write the 40 digits that `git rev-parse 'TAG^{commit}'` prints")),
    }
);

#[derive(Clone, Serialize)]
pub struct Checkout {
    pub url: Addresses,
    pub commit: Commit,
    pub submodules: bool,
}

/// Stores the commit and its submodules' commits, and returns them. With a `folder`, writes their files there too.
pub fn check_out(fetcher: &Fetcher, checkout: &Checkout, folder: Option<&Path>) -> Result<Vec<Commit>> {
    let mut done = Vec::new();
    // A submodule's address matters only if its commit has to be downloaded.
    let mut pending = vec![(Ok(checkout.url.0.clone()), checkout.commit.clone(), String::new(), 0)];
    while let Some((addresses, commit, prefix, depth)) = pending.pop() {
        let what = match prefix.strip_suffix('/') {
            Some(path) => format!("the submodule {path} at {commit}"),
            None => format!("the commit {commit}"),
        };
        if depth > DEEPEST_SUBMODULE {
            return Err(Error::input(format!("{what} is nested more than {DEEPEST_SUBMODULE} deep")));
        }
        let repository =
            open(fetcher, &addresses, &commit).map_err(|error| error.context(format!("cannot fetch {what}")))?;
        let entries = repository.entries()?;
        if let Some(root) = folder {
            write(&repository, &entries, root, &prefix)
                .map_err(|error| error.context(format!("cannot write {what}")))?;
        }
        for entry in entries.iter().filter(|entry| checkout.submodules && entry.kind == GitEntryKind::Submodule) {
            // As in Git, a commit that .gitmodules does not list stays an empty folder.
            if let Some(url) = repository.submodule_url(&entry.path)? {
                let addresses = submodule_addresses(&url, &addresses);
                pending.push((addresses, entry.object.parse()?, format!("{prefix}{}/", entry.path), depth + 1));
            }
        }
        done.push(commit);
    }
    Ok(done)
}

/// The commit of each tag in the checkout's repository.
pub fn tags(fetcher: &Fetcher, checkout: &Checkout) -> Result<BTreeMap<String, Commit>> {
    let repository = GitRepository::new(&fetcher.cache.writable_path(CacheBucket::Work, "")?, &checkout.commit)?;
    first_success(&mirrored(fetcher, &checkout.url.0), |address| {
        repository.remote_tags(address).map_err(|error| error.context(format!("cannot list the tags of {address}")))
    })
}

/// The checkout of a commit, a branch, a tag or `HEAD`.
pub fn resolve(fetcher: &Fetcher, address: Address, revision: &str) -> Result<Checkout> {
    let url = Addresses(vec![address]);
    let commit = revision.parse().or_else(|_: Error| {
        let repository =
            GitRepository::new(&fetcher.cache.writable_path(CacheBucket::Work, "")?, &"0".repeat(40).parse()?)?;
        first_success(&mirrored(fetcher, &url.0), |address| {
            repository.remote_commit(address, revision).map_err(|error| error.context(format!("cannot read {address}")))
        })
    })?;
    Ok(Checkout { url, commit, submodules: false })
}

fn pack_name(commit: &Commit) -> String {
    format!("git-{commit}.pack")
}

/// Protects a stored commit from pruning.
pub fn mark_used(fetcher: &Fetcher, commit: &Commit) {
    Cache::mark_used(&fetcher.cache.path(CacheBucket::Store, &pack_name(commit)));
}

fn mirrored(fetcher: &Fetcher, addresses: &[Address]) -> Vec<Address> {
    addresses.iter().flat_map(|address| fetcher.mirrors.with_replacements(address)).collect()
}

fn submodule_addresses(url: &str, parents: &Result<Vec<Address>>) -> Result<Vec<Address>> {
    if url.starts_with("./") || url.starts_with("../") {
        return parents.clone()?.iter().map(|parent| parent.join("")?.follow(url)).collect();
    }
    url.parse().map(|address| vec![address]).map_err(|_: Error| {
        Error::input("its address in .gitmodules is not HTTP or HTTPS")
            .help("set `submodules = false`, and add those that the build needs as sources with `into`")
    })
}

fn open(fetcher: &Fetcher, addresses: &Result<Vec<Address>>, commit: &Commit) -> Result<GitRepository> {
    let name = pack_name(commit);
    let (_lock, stored) = (fetcher.cache.lock(&name)?, fetcher.cache.path(CacheBucket::Store, &name));
    let scratch = fetcher.cache.writable_path(CacheBucket::Work, "")?;
    let supplied = fetcher.sources()?.values().filter(|file| file.ends_with(&name));
    for pack in [&stored].into_iter().chain(supplied).filter(|pack| pack.is_file()) {
        let repository = GitRepository::new(&scratch, commit)?;
        if repository.read_pack(pack).is_ok() {
            if *pack != stored {
                repository.write_pack(&stored)?;
            }
            Cache::mark_used(&stored);
            return Ok(repository);
        }
        fetcher.progress.note(&format!("{} is damaged, so it is not used", pack.display()));
    }
    fetcher.require_online()?;
    let repository = first_success(&mirrored(fetcher, &addresses.clone()?), |address| {
        fetcher.progress.step("Fetching", &format!("{address} at {commit}"));
        let repository = GitRepository::new(&scratch, commit)?;
        repository.download(address).map(|()| repository).map_err(|error| error.context(address))
    })?;
    repository.write_pack(&stored)?;
    Ok(repository)
}

/// Files are written as they were committed, so no attribute, filter or setting of the user's can change them.
fn write(repository: &GitRepository, entries: &[GitEntry], root: &Path, prefix: &str) -> Result<()> {
    const LONGEST_LINK: u64 = 4096;
    for entry in entries.iter().filter(|entry| entry.kind == GitEntryKind::Submodule) {
        files::make_folder(root, &format!("{prefix}{}", entry.path))?;
    }
    let blobs: Vec<&GitEntry> = entries.iter().filter(|entry| entry.kind != GitEntryKind::Submodule).collect();
    repository.read_blobs(&blobs, |entry, mut content| {
        let place = files::prepare_path(root, &format!("{prefix}{}", entry.path))?;
        Ok(match entry.kind {
            GitEntryKind::Link => {
                files::symlink(&std::io::read_to_string(std::io::Read::take(content, LONGEST_LINK))?, &place)
            }
            kind => files::create_file(&place, FileMode::from_execute_bit(kind == GitEntryKind::Executable), |to| {
                std::io::copy(&mut content, to)
            })
            .map(drop),
        }?)
    })
}
