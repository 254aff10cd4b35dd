//! Removes an earlier build's files from the output folder, so that they cannot be published as this build's.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use abismith_abi::diagnose::Severity;
use abismith_common::Result;

use super::{OutputFolder, tarball_name};
use crate::build::Reuse;
use crate::build::package::recorded::RecordedManifest;
use crate::build::{BuildOutcome, Plan, TestResult};

impl OutputFolder<'_> {
    fn earlier_manifest(&self, plan: &Plan) -> Option<RecordedManifest> {
        RecordedManifest::read_for_tarball(&self.path.join(tarball_name(plan, None))).ok()?
    }

    /// The tarballs that the outputs of this recipe, or of the earlier build, would have.
    pub(super) fn output_paths(&self, plan: &Plan) -> Vec<PathBuf> {
        let earlier = self.earlier_manifest(plan).into_iter().flat_map(|manifest| manifest.outputs).map(|it| it.name);
        let names = earlier.chain(plan.recipe.outputs.keys().cloned());
        names.map(|name| self.path.join(tarball_name(plan, Some(&name)))).collect()
    }

    /// Runs after a failed build. The manifest is removed first, as it is what makes the tarballs a package.
    pub(in crate::build) fn withdraw(&self, plan: &Plan, outcome: &BuildOutcome, reuse: Reuse) -> Result<()> {
        // A failure such as a failed download does not invalidate an earlier package that has the same inputs.
        let is_same = |earlier: RecordedManifest| {
            earlier.inputs.key == plan.key && earlier.license == plan.recipe.package.license
        };
        let is_known_bad =
            outcome.tests == TestResult::Failed || outcome.findings.iter().any(|it| it.severity == Severity::Error);
        if !is_known_bad && reuse == Reuse::Cached && self.earlier_manifest(plan).is_some_and(is_same) {
            return Ok(());
        }
        let (tarball, outputs) = (self.path.join(tarball_name(plan, None)), self.output_paths(plan));
        remove(&self.manifest_path(plan))?;
        outputs.iter().try_for_each(|output| remove(output).map(drop))?;
        if remove(&tarball)? {
            self.progress.note(&format!("removed {}, which an earlier build left", tarball.display()));
        }
        Ok(())
    }

    /// Runs before a build, in case the build is killed. Tarballs that may come out the same stay, to keep their
    /// modification times.
    pub(in crate::build) fn withdraw_outdated_manifest(&self, plan: &Plan) -> Result<()> {
        let Some(earlier) = self.earlier_manifest(plan).filter(|it| it.inputs.key != plan.key) else { return Ok(()) };
        remove(&self.manifest_path(plan))?;
        let mut dropped = earlier.outputs.iter().filter(|output| !plan.recipe.outputs.contains_key(&output.name));
        dropped.try_for_each(|output| remove(&self.path.join(tarball_name(plan, Some(&output.name)))).map(drop))
    }
}

/// Returns whether the file existed.
pub(super) fn remove(file: &Path) -> Result<bool> {
    match fs_err::remove_file(file) {
        Ok(()) => Ok(true),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(false),
        Err(error) => Err(error.into()),
    }
}
