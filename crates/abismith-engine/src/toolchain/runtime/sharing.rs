//! Runtimes in the shared cache, so that one machine of a CI matrix makes each. Any failure is only a cache miss.

use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::fetch::remote::SharedCache;
use crate::fetch::{Fetcher, unpack};
use crate::util::digest::Sha256;
use crate::util::files::{self, CacheBucket};

#[derive(Serialize, Deserialize)]
struct SharedRuntime {
    sha256: Sha256,
}

fn record_key(name: &str) -> String {
    format!("runtimes/{name}")
}

fn scratch(fetcher: &Fetcher) -> Option<tempfile::TempDir> {
    tempfile::tempdir_in(fetcher.cache.writable_path(CacheBucket::Work, "").ok()?).ok()
}

/// Returns whether `root` now holds the whole runtime.
pub(super) fn fetch(shared: &SharedCache, fetcher: &Fetcher, name: &str, subject: &str, root: &Path) -> bool {
    let attempt = || {
        let SharedRuntime { sha256 } = shared.read(&record_key(name))?;
        fetcher.progress.step("Fetching", &format!("{subject} from the shared cache"));
        let scratch = scratch(fetcher)?;
        let tarball = scratch.path().join("runtime.tar.zst");
        shared.download(sha256, &tarball)?;
        unpack::unpack(&tarball, root, |path| Some(path.to_owned())).ok()
    };
    attempt().is_some()
}

/// Uploads the runtime unless the shared cache has it. A command asks about each runtime once.
pub(super) fn share(shared: &SharedCache, fetcher: &Fetcher, name: &str, subject: &str, folder: &Path) -> Option<()> {
    let key = record_key(name);
    (shared.is_writable() && fetcher.is_first_mention(key.clone())).then_some(())?;
    if shared.read(&key).is_some_and(|SharedRuntime { sha256 }| shared.has(&SharedCache::tarball_key(sha256))) {
        return Some(());
    }
    fetcher.progress.step("Sharing", subject);
    let scratch = scratch(fetcher)?;
    let tarball = scratch.path().join("runtime.tar.zst");
    files::write_atomically(&tarball, |file| pack(folder, file)).ok()?;
    let sha256 = Sha256::of_file(&tarball).ok()?;
    shared.upload(sha256, &tarball)?;
    shared.write(&key, &SharedRuntime { sha256 })
}

fn pack(folder: &Path, file: &mut dyn Write) -> io::Result<()> {
    let mut archive = tar::Builder::new(zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?);
    archive.follow_symlinks(false);
    archive.mode(tar::HeaderMode::Deterministic);
    archive.append_dir_all(".", folder)?;
    archive.into_inner()?.finish().map(drop)
}
