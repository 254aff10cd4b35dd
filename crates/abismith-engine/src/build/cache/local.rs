//! A finished build's entry in the cache.

use std::path::{Path, PathBuf};

use abismith_abi::diagnose::Finding;
use abismith_common::Result;
use serde::{Deserialize, Serialize};

use super::BuildCache;
use crate::build::compile::Compiled;
use crate::build::package::PackedFile;
use crate::build::{Plan, entry_name};
use crate::util::digest::Sha256;
use crate::util::files::{self, Cache, CacheBucket};

/// What the cache keeps beside a tarball.
#[derive(Serialize, Deserialize)]
pub(in crate::build) struct CacheRecord {
    /// The tarballs of the recipes that it was built against. A rebuilt one may differ under the same key.
    pub(in crate::build) built_against: Vec<Sha256>,
    /// The findings before allowances are applied, as allowances are not part of the build's key.
    #[serde(default)]
    pub(in crate::build) preflight: Vec<Finding>,
    /// A hash of the rules that the preflight used, which are not part of the build's key either.
    #[serde(default)]
    pub(in crate::build) preflight_key: Option<Sha256>,
    #[serde(flatten)]
    pub(in crate::build) compiled: Compiled,
}

impl CacheRecord {
    pub(in crate::build) fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(path).ok()?).ok()
    }

    /// Each tarball of the record at `path`, with the hash that it should have.
    pub(in crate::build) fn tarballs(&self, path: &Path) -> Vec<(PathBuf, Sha256)> {
        let whole = path.with_extension("tar.zst");
        let parts = self.compiled.parts.iter().map(|part| (part.cached_path(&whole), part.packed.sha256));
        parts.chain([(whole.clone(), self.compiled.packed.sha256)]).collect()
    }
}

fn is_intact((tarball, sha256): &(PathBuf, Sha256)) -> bool {
    Sha256::of_file(tarball).is_ok_and(|found| found == *sha256)
}

impl BuildCache<'_> {
    pub(in crate::build) fn record_path(&self, plan: &Plan) -> PathBuf {
        self.fetcher.cache.path(CacheBucket::Builds, &format!("{}.json", entry_name(plan)))
    }

    /// The inputs of the last build of this recipe and platform, whatever its key.
    pub(in crate::build) fn last_inputs_path(&self, plan: &Plan) -> PathBuf {
        let name = format!("{}.{}.inputs", plan.recipe.package.name, plan.recipe.platform);
        self.fetcher.cache.path(CacheBucket::Builds, &name)
    }

    /// A corrupt entry counts as a cache miss.
    pub(in crate::build) fn intact_record(&self, plan: &Plan) -> Option<CacheRecord> {
        let path = self.record_path(plan);
        let record = CacheRecord::read(&path)?;
        let tarballs = record.tarballs(&path);
        tarballs.iter().all(is_intact).then_some(())?;
        let files = tarballs.into_iter().map(|(tarball, _)| tarball).chain([path, self.last_inputs_path(plan)]);
        files.for_each(|file| Cache::mark_used(&file));
        Some(record)
    }

    /// The files of the plan's cached build, whether or not it passed its audit.
    pub fn cached_files(&self, plan: &Plan) -> Option<Vec<PackedFile>> {
        Some(self.intact_record(plan)?.compiled.packed.files)
    }

    pub(in crate::build) fn save_record(&self, plan: &Plan, record: &CacheRecord) -> Result<()> {
        files::write_atomically(&self.last_inputs_path(plan), |file| {
            file.write_all(&serde_json::to_vec(&plan.named_inputs())?)
        })?;
        files::write_atomically(&self.record_path(plan), |file| file.write_all(&serde_json::to_vec(record)?))
    }
}

/// The cached files that do not match their records, and how many builds were checked.
pub fn corrupt_builds(cache: &Cache) -> (Vec<PathBuf>, usize) {
    let mut records = cache.entries(CacheBucket::Builds);
    records.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    let damaged = records.iter().flat_map(|path| {
        let tarballs = CacheRecord::read(path).map(|record| record.tarballs(path));
        let corrupt: Vec<_> =
            tarballs.iter().flatten().filter(|it| !is_intact(it)).map(|(file, _)| file.clone()).collect();
        // Without its tarball, a record is of no use either.
        let is_useless = tarballs.is_none() || !corrupt.is_empty();
        corrupt.into_iter().chain(is_useless.then(|| path.clone()))
    });
    (damaged.collect(), records.len())
}
