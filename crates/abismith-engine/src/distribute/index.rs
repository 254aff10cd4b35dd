//! The index of one name: its builds by platform, the newest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use abismith_platform::Platform;
use serde::{Deserialize, Serialize};

use super::package::{Identity, MANIFEST, PROVENANCE, Package, SBOM, TARBALL, release_order};
use crate::build::package::manifest::SCHEMA;
use crate::build::package::recorded::RecordedDependency;
use crate::util::digest::Sha256;
use crate::util::names::{Name, Version};

/// A build that a repository has.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PublishedBuild {
    #[serde(flatten)]
    pub(super) identity: Identity,
    /// The hash of the main tarball.
    pub(super) sha256: Sha256,
    pub(super) manifest_sha256: Sha256,
}

impl PublishedBuild {
    pub(super) fn of(package: &Package) -> Self {
        let manifest_sha256 = Sha256::of_bytes(&package.text);
        Self { identity: package.identity.clone(), sha256: package.manifest.sha256, manifest_sha256 }
    }

    pub(super) fn is_named_by(&self, dependency: &RecordedDependency) -> bool {
        Identity::of(dependency).as_ref() == Some(&self.identity)
    }

    /// Whether this is exactly the build that the dependency names, including its hash.
    pub(super) fn is_exactly(&self, dependency: &RecordedDependency) -> bool {
        self.is_named_by(dependency) && Some(self.sha256) == dependency.sha256
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    schema: u32,
    name: Name,
    /// Keyed by the triple's text, because a later abismith may know more platforms.
    platforms: BTreeMap<String, Vec<IndexEntry>>,
}

#[derive(Serialize, Deserialize)]
struct IndexEntry {
    version: Version,
    revision: u32,
    sha256: Sha256,
    manifest_sha256: Sha256,
    /// The names of its files, for other programs, and whatever a later abismith adds.
    #[serde(flatten)]
    rest: BTreeMap<String, serde_json::Value>,
}

pub(super) fn key(name: &Name) -> String {
    format!("{name}/index.json")
}

impl Index {
    pub(super) fn new(name: &Name) -> Self {
        Self { schema: SCHEMA, name: name.clone(), platforms: BTreeMap::new() }
    }

    pub(super) fn builds(&self, name: &Name) -> Vec<PublishedBuild> {
        let build = |platform: &Platform, entry: &IndexEntry| {
            let (version, revision) = (entry.version.clone(), entry.revision);
            let identity = Identity { name: name.clone(), version, revision, platform: platform.clone() };
            PublishedBuild { identity, sha256: entry.sha256, manifest_sha256: entry.manifest_sha256 }
        };
        let known = self.platforms.iter().filter_map(|(triple, all)| Some((triple.parse().ok()?, all)));
        known.flat_map(|(platform, all)| all.iter().map(move |entry| build(&platform, entry))).collect()
    }

    /// Returns whether the build was missing from the index.
    pub(super) fn add(&mut self, PublishedBuild { identity, sha256, manifest_sha256 }: PublishedBuild) -> bool {
        let entries = self.platforms.entry(identity.platform.to_string()).or_default();
        if entries.iter().any(|entry| (&entry.version, entry.revision) == (&identity.version, identity.revision)) {
            return false;
        }
        let files = [("tarball", TARBALL), ("manifest", MANIFEST), ("sbom", SBOM), ("provenance", PROVENANCE)];
        let rest = files.map(|(key, ending)| (key.to_owned(), identity.file(ending).into())).into();
        entries.push(IndexEntry {
            version: identity.version,
            revision: identity.revision,
            sha256,
            manifest_sha256,
            rest,
        });
        entries.sort_by_cached_key(|entry| Reverse(release_order(&entry.version, entry.revision)));
        true
    }
}
