//! Packages in an OCI registry: a repository for each name, an artifact for each build, and an image index of those.

mod client;
mod login;
mod signatures;
mod tags;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use abismith_common::{Error, Result};
use abismith_platform::Platform;
use oci_client::manifest::{OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::index::PublishedBuild;
use super::{Identity, Package, to_json};
use crate::util::digest::Sha256;
use crate::util::names::Name;

pub(super) use client::Registry;

const ARTIFACT_TYPE: &str = "application/vnd.abismith.package.v1";
/// The annotation that holds a [`PublishedBuild`], as JSON.
const BUILD_ANNOTATION: &str = "abismith.offer.v1";
const TITLE: &str = "org.opencontainers.image.title";
const INDEX: &str = "index";
const LONGEST_TAG: usize = 128;
const ROUNDS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(250);

/// One of a build's files.
pub(super) struct OciLayer<'a> {
    pub(super) name: &'a str,
    pub(super) media_type: &'a str,
    pub(super) path: &'a Path,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OciDocument {
    manifests: Vec<Descriptor>,
    layers: Vec<Descriptor>,
    annotations: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Descriptor {
    #[serde(default)]
    annotations: BTreeMap<String, String>,
    #[serde(flatten)]
    rest: Value,
}

impl Descriptor {
    fn build(&self) -> Option<PublishedBuild> {
        serde_json::from_str(self.annotations.get(BUILD_ANNOTATION)?).ok()
    }
}

/// A tag cannot contain `+`.
fn tag_of(identity: &Identity) -> String {
    let tag = format!("v{}.{}", identity.release(), identity.platform).replace('+', "__");
    let hash = Sha256::of_bytes(tag.as_bytes()).short();
    if tag.len() > LONGEST_TAG { format!("{}-{hash}", &tag[..LONGEST_TAG - hash.len() - 1]) } else { tag }
}

/// OCI uses Go's names.
fn platform_of(platform: &Platform) -> Value {
    let (names, os) = (platform.arch().names(), platform.system().family().kernel_name().to_lowercase());
    let mut described = json!({ "architecture": names.go, "os": os });
    if let Some(variant) = names.oci_variant {
        described["variant"] = variant.into();
    }
    described
}

impl Registry {
    fn document(&self, name: &Name, tag: &str) -> Result<Option<(OciDocument, Vec<u8>)>> {
        let Some(bytes) = self.manifest(name, tag)? else { return Ok(None) };
        let unreadable = |error| Error::input(format!("cannot read the tag `{tag}` of {name} in {self}: {error}"));
        Ok(Some((serde_json::from_slice(&bytes).map_err(unreadable)?, bytes)))
    }

    /// The entries that the index should have according to the builds' tags, and whether the stored index differs.
    fn index_entries(&self, name: &Name) -> Result<(Vec<Descriptor>, bool)> {
        let mut entries = self.document(name, INDEX)?.map(|(index, _)| index.manifests).unwrap_or_default();
        let (tags, indexed) = (self.tags(name)?, entries.len());
        // A registry refuses an index that names an artifact which someone has deleted.
        entries.retain(|entry| entry.build().is_none_or(|build| tags.contains(&tag_of(&build.identity))));
        let known: BTreeSet<_> = entries.iter().filter_map(|entry| Some(tag_of(&entry.build()?.identity))).collect();
        let listed = entries.len();
        for tag in tags.difference(&known).filter(|tag| tag.starts_with('v')) {
            let Some((OciDocument { annotations, .. }, bytes)) = self.document(name, tag)? else { continue };
            let rest = json!({
                "mediaType": OCI_IMAGE_MEDIA_TYPE,
                "artifactType": ARTIFACT_TYPE,
                "digest": format!("sha256:{}", Sha256::of_bytes(&bytes)),
                "size": bytes.len(),
            });
            let mut entry = Descriptor { annotations, rest };
            if let Some(build) = entry.build().filter(|build| tag_of(&build.identity) == *tag) {
                entry.rest["platform"] = platform_of(&build.identity.platform);
                entries.push(entry);
            }
        }
        entries.sort_by_cached_key(|entry| {
            entry.build().map(|it| (Reverse(it.identity.release_order()), it.identity.platform))
        });
        let is_stale = listed < indexed || entries.len() > listed;
        Ok((entries, is_stale))
    }

    pub(super) fn builds(&self, name: &Name) -> Result<Vec<PublishedBuild>> {
        Ok(self
            .index_entries(name)?
            .0
            .iter()
            .filter_map(Descriptor::build)
            .filter(|it| it.identity.name == *name)
            .collect())
    }

    /// A registry has no conditional write for tags. Instead, each writer checks again after writing, so the last one
    /// leaves an index with every build.
    pub(super) fn complete_index(&self, name: &Name) -> Result<()> {
        for _ in 0..ROUNDS {
            let (manifests, true) = self.index_entries(name)? else { return Ok(()) };
            let index = json!({ "schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE, "manifests": manifests });
            self.put_manifest(name, INDEX, &to_json(&index)?, OCI_IMAGE_INDEX_MEDIA_TYPE)?;
        }
        Err(Error::failed(format!("the index of {name} in {self} keeps changing")).help("publish again"))
    }

    /// Tags the build and returns true, unless a different publisher tags it first.
    ///
    /// Each publisher first writes a claim, which is a tag that names its bytes. It continues only if it then sees no
    /// claim for different bytes. If two publishers race, at least one sees the other's claim.
    pub(super) fn add(&self, package: &Package, layers: &[OciLayer<'_>], scratch: &Path) -> Result<bool> {
        let (name, tag) = (&package.identity.name, tag_of(&package.identity));
        let annotations = json!({
            "org.opencontainers.image.version": package.identity.release(),
            "org.opencontainers.image.licenses": package.manifest.license,
            BUILD_ANNOTATION: serde_json::to_string(&PublishedBuild::of(package)).map_err(Error::failed)?,
        });
        let artifact = self.upload(name, ARTIFACT_TYPE, layers, annotations, scratch)?;
        let start = format!("claim-{}-", Sha256::of_bytes(tag.as_bytes()).short());
        let claim = format!("{start}{}", package.bytes_key().short());
        self.put_manifest(name, &claim, &artifact, OCI_IMAGE_MEDIA_TYPE)?;
        for _ in 0..ROUNDS {
            let tags = self.tags(name)?;
            if tags.contains(&tag) {
                // A tag may be listed a moment before it can be read.
                if self.manifest(name, &tag)?.is_some() {
                    return Ok(false);
                }
            } else if tags.iter().filter(|other| other.starts_with(&start)).eq([&claim]) {
                return self.put_manifest(name, &tag, &artifact, OCI_IMAGE_MEDIA_TYPE).map(|()| true);
            }
            std::thread::sleep(PAUSE);
        }
        Err(Error::failed(format!("another publisher has claimed it in {self} for other bytes"))
            .help(format!("raise `revision` in its recipe, or remove the tags that start with {start}")))
    }

    /// Uploads the layers, and returns the manifest of their artifact.
    fn upload(
        &self,
        name: &Name,
        kind: &str,
        layers: &[OciLayer<'_>],
        annotations: Value,
        scratch: &Path,
    ) -> Result<Vec<u8>> {
        let blob = |media_type: &str, path: &Path| -> Result<Value> {
            let (digest, size) = self.put_blob(name, path)?;
            Ok(json!({ "mediaType": media_type, "digest": digest, "size": size }))
        };
        let mut described = Vec::new();
        for layer in layers {
            let mut descriptor = blob(layer.media_type, layer.path)?;
            descriptor["annotations"] = json!({ TITLE: layer.name });
            described.push(descriptor);
        }
        fs_err::write(scratch.join("config"), "{}")?;
        to_json(&json!({
            "schemaVersion": 2,
            "mediaType": OCI_IMAGE_MEDIA_TYPE,
            "artifactType": kind,
            "config": blob("application/vnd.oci.empty.v1+json", &scratch.join("config"))?,
            "layers": described,
            "annotations": annotations,
        }))
    }
}
