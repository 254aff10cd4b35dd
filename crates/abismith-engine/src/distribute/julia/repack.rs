//! Repacks the artifacts that a build needs at run time, such as Intel's runtime, as artifacts of its JLL.

use std::collections::BTreeMap;
use std::path::PathBuf;

use abismith_common::{Error, Result};
use serde::Serialize;

use super::{Exporter, Package, portable_tree};
use crate::build::package::recorded::RecordedDependency;
use crate::fetch::artifact;
use crate::toolchain::sandbox::layout;
use crate::util::digest::Sha256;
use crate::util::names::{Name, Version};

/// A gzip tarball as Julia's `Artifacts.toml` describes it.
#[derive(Clone, Serialize)]
pub struct ArtifactDownload {
    pub tarball: PathBuf,
    pub sha256: Sha256,
    pub git_tree_sha1: String,
    pub url: String,
}

#[derive(Clone, Serialize)]
pub struct RepackedArtifact {
    pub name: Name,
    pub version: Version,
    pub license: String,
    #[serde(flatten)]
    pub download: ArtifactDownload,
    /// The variables through which it is found, if it is a driver. They name the sandbox's prefix.
    #[serde(skip)]
    pub(super) env: BTreeMap<String, String>,
}

impl Exporter<'_> {
    pub(super) fn repack(&self, package: &Package, dependency: &RecordedDependency) -> Result<RepackedArtifact> {
        let artifact = package.artifact(dependency, self.catalog, &layout::dependency(&dependency.name))?;
        let (name, version, platform) = (&artifact.name, &artifact.version, package.identity.platform.untagged());
        // Two repositories may lay out one version differently, so the key is part of the name.
        let file = format!("{name}.v{version}.{platform}.{}.tar.gz", &artifact.key().short()[..8]);
        let download = self.repacked.get_or(&file, || {
            artifact::install(self.fetcher, &[&artifact], &[])?;
            let mut tree = portable_tree(&artifact.unpacked(self.fetcher)?, &platform)?;
            tree.0.retain(|path, _| !path.starts_with("include/"));
            if !tree.0.keys().any(|path| path.starts_with("share/licenses/")) {
                return Err(Error::failed(format!(
                    "{name} has no licence file in share/licenses, so it is not repacked"
                ))
                .help(format!("add its licence to its files, or name a JLL that has it with `--jll {name}=NAME`")));
            }
            if let Some(reason) = super::tree_hash::unusable_reason(&tree) {
                return Err(Error::failed(format!("{name} cannot be repacked: {reason}")));
            }
            let subject = format!("{name} {version} for {platform}, licence: {}", artifact.license);
            self.fetcher.progress.step("Repacking", &subject);
            self.pack(&tree, &file)
        })?;
        let env = artifact.test_setup.env.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
        Ok(RepackedArtifact {
            name: name.clone(),
            version: version.clone(),
            license: artifact.license.clone(),
            download,
            env,
        })
    }
}
