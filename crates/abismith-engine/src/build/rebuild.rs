//! Builds a plan again, bypassing the caches, so that the result can be compared with a manifest.

use std::path::{Path, PathBuf};

use abismith_common::Result;

use super::compile::{BuildFailure, Compiled, compile};
use super::export::tarball_name;
use super::package::Packed;
use super::worker::Worker;
use super::{Plan, Reuse, entry_name};
use crate::util::files::CacheBucket;

pub(crate) struct RebuiltTarball {
    /// `None` for the main one.
    pub(crate) output: Option<String>,
    pub(crate) path: PathBuf,
    pub(crate) packed: Packed,
}

/// Leaves the tarballs in `folder`. Nothing is audited or tested.
pub(crate) fn rebuild(worker: &Worker<'_>, plan: &Plan, folder: &Path) -> Result<Vec<RebuiltTarball>, BuildFailure> {
    let (cache, name) = (&worker.fetcher.cache, entry_name(plan));
    let prepare = || -> Result<_> {
        let lock = cache.lock(&name)?;
        let log = cache.writable_path(CacheBucket::Logs, &format!("{name}.verify.log"))?;
        fs_err::create_dir_all(folder)?;
        Ok((lock, log, tempfile::Builder::new().prefix(".abismith-").tempdir_in(folder)?))
    };
    let (_lock, log, scratch) = prepare()?;
    let whole = scratch.path().join("whole.tar.zst");
    let compiled = compile(worker, plan, &whole, &log, None, Reuse::Nothing)?;
    Ok(move_into(folder, plan, compiled, whole)?)
}

fn move_into(folder: &Path, plan: &Plan, compiled: Compiled, whole: PathBuf) -> Result<Vec<RebuiltTarball>> {
    let mut parts: Vec<_> =
        compiled.parts.into_iter().map(|it| (it.cached_path(&whole), it.output, it.packed)).collect();
    if parts.is_empty() {
        parts.push((whole, None, compiled.packed));
    }
    let keep = |(tarball, output, packed): (_, Option<String>, _)| {
        let path = folder.join(tarball_name(plan, output.as_deref()));
        fs_err::rename(tarball, &path)?;
        Ok(RebuiltTarball { output, path, packed })
    };
    parts.into_iter().map(keep).collect()
}
