//! A build's signatures by one key, as an artifact of its own. A build's artifact never changes, and keys come later.

use std::path::Path;

use abismith_common::Result;
use oci_client::manifest::OCI_IMAGE_MEDIA_TYPE;
use serde_json::json;

use super::{OciLayer, Registry, TITLE};
use crate::distribute::Package;
use crate::distribute::package::{MANIFEST, read_record};
use crate::fetch::remote::Download;
use crate::util::digest::Sha256;
use crate::util::signing::{KeyId, SIGNATURE_ENDING};

const ARTIFACT_TYPE: &str = "application/vnd.abismith.signatures.v1";

/// The tags are named for the manifest's bytes, so publishers who race never write one tag with different meanings.
fn tag_start(package: &Package) -> String {
    format!("sig-{}-", Sha256::of_bytes(&package.text))
}

impl Registry {
    /// The signature of the build's manifest that is filed under a key.
    pub(in crate::distribute) fn signature(
        &self,
        package: &Package,
        id: &KeyId,
        scratch: &Path,
    ) -> Result<Option<Vec<u8>>> {
        let (name, title) = (&package.identity.name, package.identity.file(MANIFEST) + SIGNATURE_ENDING);
        let layers = self.document(name, &format!("{}{id}", tag_start(package)))?.map(|(it, _)| it.layers);
        let layer = layers.into_iter().flatten().find(|layer| layer.annotations.get(TITLE) == Some(&title));
        let sha256 = layer.and_then(|layer| layer.rest["digest"].as_str()?.strip_prefix("sha256:")?.parse().ok());
        let path = scratch.join("signature");
        match sha256 {
            Some(sha256) if self.download(name, sha256, &path)? != Download::Missing => read_record(&path).map(Some),
            _ => Ok(None),
        }
    }

    /// The ids of the keys under which the build has signatures.
    pub(in crate::distribute) fn signers(&self, package: &Package) -> Result<Vec<String>> {
        let (tags, start) = (self.tags(&package.identity.name)?, tag_start(package));
        Ok(tags.iter().filter_map(|tag| tag.strip_prefix(&start)).map(str::to_owned).collect())
    }

    /// `signatures` has the name of each signed file, and its signature.
    pub(in crate::distribute) fn put_signatures(
        &self,
        package: &Package,
        id: &KeyId,
        signatures: &[(&str, Vec<u8>)],
        scratch: &Path,
    ) -> Result<()> {
        let mut files = Vec::new();
        for (number, (file, signature)) in signatures.iter().enumerate() {
            let path = scratch.join(format!("signature-{number}"));
            fs_err::write(&path, signature)?;
            files.push((format!("{file}{SIGNATURE_ENDING}"), path));
        }
        let layers: Vec<_> =
            files.iter().map(|(name, path)| OciLayer { name, media_type: "text/plain", path }).collect();
        let name = &package.identity.name;
        let annotations = json!({ "org.opencontainers.image.description": package.identity.to_string() });
        let artifact = self.upload(name, ARTIFACT_TYPE, &layers, annotations, scratch)?;
        self.put_manifest(name, &format!("{}{id}", tag_start(package)), &artifact, OCI_IMAGE_MEDIA_TYPE)
    }
}
