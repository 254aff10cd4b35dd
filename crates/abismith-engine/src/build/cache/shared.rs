//! Builds in the shared cache. Tarballs are uploaded first, then their record, then a receipt for the whole job.

use abismith_common::Result;
use serde::{Deserialize, Serialize};

use super::BuildCache;
use crate::build::Reuse;
use crate::build::audit::AuditReport;
use crate::build::cache::local::CacheRecord;
use crate::build::worker::{Built, Worker};
use crate::build::{Plan, TestResult, entry_name, testing};
use crate::fetch::remote::SharedCache;
use crate::recipe::DependencyRole;
use crate::util::digest::Sha256;

/// The audit and test results of a job that succeeded, so that no other machine repeats them.
#[derive(Serialize, Deserialize)]
pub(in crate::build) struct BuildReceipt {
    /// The hashes of the build's tarball and then its dependencies'. If a build is not reproducible, they can vary
    /// under one key.
    tarballs: Vec<Sha256>,
    pub(in crate::build) report: AuditReport,
    pub(in crate::build) has_passed: bool,
    /// False if another machine may run the tests that this one could not.
    is_final: bool,
    /// The keys of the build's record and tarballs, which may expire before the receipt does.
    entries: Vec<String>,
}

/// Whether a job with this [`Plan::job_key`] has nothing left to do.
pub fn is_done(cache: &SharedCache, job_key: Sha256) -> bool {
    let receipt = cache.read::<BuildReceipt>(&receipt_key(job_key));
    receipt.is_some_and(|receipt| receipt.is_final && receipt.entries.iter().all(|key| cache.has(key)))
}

fn receipt_key(job_key: Sha256) -> String {
    format!("jobs/{job_key}")
}

/// Machines whose dependencies came out differently must not keep replacing each other's record.
fn record_key(plan: &Plan, built_against: &[Sha256]) -> String {
    format!("builds/{}.{}", entry_name(plan), Sha256::of_inputs(&built_against).short())
}

fn tarballs_in_use(worker: &Worker<'_>, plan: &Plan, built: &Built) -> Option<Vec<Sha256>> {
    let providers =
        [DependencyRole::Build, DependencyRole::Test, DependencyRole::Host].map(|it| plan.providers(it)).concat();
    Some([vec![built.packed.sha256], worker.tarballs_of(&providers).ok()?].concat())
}

impl BuildCache<'_> {
    pub(in crate::build) fn cache_to_read(&self) -> Option<&SharedCache> {
        self.shared.filter(|_| self.reuse == Reuse::Cached)
    }

    /// Copies a build into the local cache.
    pub(in crate::build) fn fetch_build(&self, plan: &Plan, built_against: &[Sha256]) -> Result<Option<CacheRecord>> {
        let fetch = || {
            let cache = self.cache_to_read()?;
            let record: CacheRecord = cache.read(&record_key(plan, built_against))?;
            // An output's name becomes part of a path.
            let mut outputs = record.compiled.parts.iter().filter_map(|part| part.output.as_deref());
            outputs.all(|output| plan.recipe.outputs.keys().any(|name| **name == *output)).then_some(())?;
            self.fetcher.progress.step("Fetching", &format!("{} from the shared cache", plan.title()));
            let tarballs = record.tarballs(&self.record_path(plan));
            tarballs.iter().try_for_each(|(file, sha256)| cache.download(*sha256, file))?;
            Some(record)
        };
        fetch().map(|record| self.save_record(plan, &record).map(|()| record)).transpose()
    }

    pub(in crate::build) fn receipt(&self, worker: &Worker<'_>, plan: &Plan, built: &Built) -> Option<BuildReceipt> {
        let receipt: BuildReceipt = self.cache_to_read()?.read(&receipt_key(plan.job_key().ok()?))?;
        (receipt.tarballs == tarballs_in_use(worker, plan, built)?).then_some(receipt)
    }

    /// Uploads the parts of a successful job that the shared cache lacks. It stops at the first failure.
    pub(in crate::build) fn share(
        &self,
        worker: &Worker<'_>,
        plan: &Plan,
        built: &Built,
        report: AuditReport,
        tests: TestResult,
    ) -> Option<()> {
        let (cache, path) = (self.shared.filter(|cache| cache.is_writable())?, self.record_path(plan));
        let ours = CacheRecord::read(&path)?;
        let key = record_key(plan, &ours.built_against);
        let tarball_keys = |record: &CacheRecord| -> Vec<String> {
            record.tarballs(&path).into_iter().map(|(_, sha256)| SharedCache::tarball_key(sha256)).collect()
        };
        // A complete earlier upload is left in place, as others may have built against it.
        let earlier = self.cache_to_read().and_then(|cache| cache.read::<CacheRecord>(&key));
        let uploaded = match earlier.filter(|record| tarball_keys(record).iter().all(|key| cache.has(key))) {
            Some(earlier) => earlier,
            None => {
                self.fetcher.progress.step("Sharing", &plan.title());
                ours.tarballs(&path).iter().try_for_each(|(file, sha256)| cache.upload(*sha256, file))?;
                cache.write(&key, &ours)?;
                ours
            }
        };
        let receipt = BuildReceipt {
            tarballs: tarballs_in_use(worker, plan, built)?,
            report,
            has_passed: tests == TestResult::Passed,
            is_final: tests != TestResult::NotRun || !testing::can_run_somewhere(&plan.recipe.platform),
            entries: tarball_keys(&uploaded).into_iter().chain([key]).collect(),
        };
        let key = receipt_key(plan.job_key().ok()?);
        let is_redundant = self.cache_to_read().and_then(|cache| cache.read(&key)).is_some_and(|old: BuildReceipt| {
            let has_different_tarball = uploaded.compiled.packed.sha256 != built.packed.sha256;
            old.entries == receipt.entries
                && (old.is_final || !receipt.is_final)
                && (old.tarballs == receipt.tarballs || has_different_tarball)
        });
        if is_redundant { Some(()) } else { cache.write(&key, &receipt) }
    }
}
