//! Builds a plan once more, apart from every cache, to compare it with a manifest.

use std::path::{Path, PathBuf};

use abismith_abi::diagnose::Finding;
use abismith_common::Result;

use super::tarball_name;
use crate::build::package::Packed;
use crate::build::package::manifest::Tools;
use crate::build::{Builder, Plan, entry_name};
use crate::recipe::Role;
use crate::util::files::Bucket;

impl Builder<'_> {
    /// The keys of the plan's manifest that say what goes into it. Its prerequisites must have been run.
    pub fn inputs_as_recorded(&self, plan: &Plan) -> Result<serde_json::Value> {
        Ok(serde_json::json!({
            "version": plan.recipe.package.version,
            "revision": plan.recipe.package.revision,
            "runtime_dependencies": self.listed(plan, Role::Runtime)?,
            "inputs": self.recorded_inputs(plan)?,
            "toolchain": Tools::from(&*plan.toolchain),
        }))
    }

    /// Leaves the tarballs in `folder`, and gives each with its output's name. Nothing is audited or tested.
    pub fn build_apart(
        &self,
        plan: &Plan,
        folder: &Path,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<(Option<String>, PathBuf, Packed)>> {
        let (cache, name) = (&self.fetcher.cache, entry_name(plan));
        let _lock = cache.lock(&name)?;
        let log = cache.writable_path(Bucket::Logs, &format!("{name}.verify.log"))?;
        fs_err::create_dir_all(folder)?;
        let scratch = tempfile::Builder::new().prefix(".abismith-").tempdir_in(folder)?;
        let whole = scratch.path().join("whole.tar.zst");
        let compiled = self.compile(plan, &whole, &log, findings)?;
        let mut parts: Vec<_> =
            compiled.parts.into_iter().map(|it| (it.beside(&whole), it.output, it.packed)).collect();
        if parts.is_empty() {
            parts.push((whole, None, compiled.packed));
        }
        let keep = |(tarball, output, packed): (_, Option<String>, _)| {
            let kept = folder.join(tarball_name(plan, output.as_deref()));
            fs_err::rename(tarball, &kept)?;
            Ok((output, kept, packed))
        };
        parts.into_iter().map(keep).collect()
    }
}
