//! Puts a finished build's tarball and manifest in the output folder.

mod describe;
mod withdraw;

use std::io;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::plan::Plan;
use super::worker::{Built, Worker};
use crate::build::package::manifest::{ManifestRuntime, TestResult};
use crate::util::digest::Sha256;
use crate::util::files;
use crate::util::progress::Progress;

pub(crate) use describe::inputs_as_recorded;

pub struct Exported {
    pub tarball: PathBuf,
    pub manifest: PathBuf,
    pub sha256: Sha256,
    /// The other tarballs of a build that is split.
    pub outputs: Vec<PathBuf>,
}

/// The output's name goes last, where it cannot be mistaken for part of a different package's name.
pub(super) fn tarball_name(plan: &Plan, output: Option<&str>) -> String {
    format!("{}{}.tar.zst", plan.recipe.file_stem(), output.map(|name| format!(".{name}")).unwrap_or_default())
}

/// The folder that finished builds go to, such as `dist`.
pub(super) struct OutputFolder<'a> {
    pub(super) path: &'a Path,
    pub(super) progress: &'a dyn Progress,
}

impl OutputFolder<'_> {
    pub(super) fn export(
        &self,
        worker: &Worker<'_>,
        plan: &Plan,
        built: &Built,
        runtimes: &[ManifestRuntime],
        tests: TestResult,
    ) -> Result<Exported> {
        let (cached, packed) = built.shipped();
        let (tarball, sha256) = (self.copy_out(&cached, &tarball_name(plan, None), packed.sha256)?, packed.sha256);
        let outputs = built.parts.iter().skip(1).map(|part| {
            let name = tarball_name(plan, part.output.as_deref());
            self.copy_out(&part.cached_path(&built.tarball), &name, part.packed.sha256)
        });
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let manifest = self.manifest_path(plan);
        let text = serde_json::to_string_pretty(&describe::manifest(worker, plan, built, runtimes, tests)?)
            .map_err(Error::failed)?
            + "\n";
        if !has_hash(&manifest, Sha256::of_bytes(text.as_bytes())) {
            for stale in self.output_paths(plan).iter().filter(|path| !outputs.contains(path)) {
                withdraw::remove(stale)?;
            }
            files::write_atomically(&manifest, |to| to.write_all(text.as_bytes()))?;
        }
        Ok(Exported { tarball, manifest, sha256, outputs })
    }

    fn manifest_path(&self, plan: &Plan) -> PathBuf {
        self.path.join(format!("{}.json", plan.recipe.file_stem()))
    }

    fn copy_out(&self, cached: &Path, name: &str, sha256: Sha256) -> Result<PathBuf> {
        let tarball = self.path.join(name);
        if !has_hash(&tarball, sha256) {
            files::write_atomically(&tarball, |to| io::copy(&mut fs_err::File::open(cached)?, to).map(drop))?;
        }
        Ok(tarball)
    }
}

/// An unchanged file is not rewritten, so that `make` can trust its modification time.
fn has_hash(file: &Path, sha256: Sha256) -> bool {
    Sha256::of_file(file).is_ok_and(|found| found == sha256)
}
