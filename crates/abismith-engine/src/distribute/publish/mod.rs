//! Publishes builds, each after those that it needs. What is published never changes.

mod abi;
mod materials;
mod provenance;
mod restore;
mod sbom;
mod sign;

use std::collections::{BTreeSet, HashMap, HashSet};

use abismith_common::{Error, Result};
use abismith_platform::Selector;
use serde::Serialize;
use url::Url;

use super::index::{self, PublishedBuild};
use super::oci::{OciLayer, Registry};
use super::package::{MANIFEST, PROVENANCE, SBOM};
use super::repository::{RepositoryBackend, VerifiedFile};
use super::{Identity, Package, PackageRequest, Repository, to_json};
use crate::build::package::AcceptedChanges;
use crate::fetch::remote::{RemoteStore, StoreAddress};
use crate::util::digest::Sha256;
use crate::util::names::Name;
use crate::util::progress::Progress;
use crate::util::signing::SigningKey;

pub struct Publisher<'a> {
    pub from: &'a Repository,
    pub to: &'a Repository,
    /// Who made the builds, for their provenance.
    pub builder: &'a Url,
    pub is_dry_run: bool,
    /// If given, a break of the ABI is refused unless it is one of these.
    pub accepted_breaks: Option<&'a AcceptedChanges>,
    pub signing_key: Option<&'a SigningKey>,
    /// Whether to sign a build from a place that others may write to, though no key vouches for it.
    pub signs_unchecked: bool,
    pub progress: &'a dyn Progress,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PublishStatus {
    Published,
    Unchanged,
    /// A dry run would have published it.
    New,
    Failed,
}

pub struct PublishOutcome {
    pub identity: Identity,
    pub sha256: Sha256,
    pub result: Result<PublishStatus>,
}

/// The builds visited so far, each with whether it is now published.
type Seen = HashMap<Identity, bool>;

impl Publisher<'_> {
    /// With no request, it publishes every build. A failure stops only the builds that depend on the failed one.
    pub fn run(&self, requests: &[PackageRequest], platforms: Option<&Selector>) -> Result<Vec<PublishOutcome>> {
        if let RepositoryBackend::Store(RemoteStore { address: StoreAddress::Web(_), .. }) = self.to.place {
            return Err(Error::input(format!("{} can only be read", self.to))
                .help("publish to the folder or the bucket that it serves"));
        }
        if !self.builder.username().is_empty() || self.builder.password().is_some() {
            return Err(Error::input("--builder-id has credentials, which would be published"));
        }
        let is_published = |request: &PackageRequest| self.to.published(&request.name).is_ok_and(|it| !it.is_empty());
        let signs_in_place = || self.signing_key.is_some() && !requests.is_empty() && requests.iter().all(is_published);
        if self.to.folder().is_some_and(|folder| self.from.is_in(folder)) && !signs_in_place() {
            return Err(Error::input(format!("{} is the folder that the builds are in", self.to))
                .help("publish to a different folder, as an index there would hide later builds"));
        }
        let mut builds = Vec::new();
        for request in requests {
            builds.extend(request.builds(self.from, platforms)?);
        }
        if requests.is_empty() {
            builds = self.from.unindexed_builds("")?;
            builds.retain(|build| platforms.is_none_or(|selector| selector.asks_for(&build.identity.platform)));
        }
        if builds.is_empty() {
            return Err(Error::input(format!("{} has no build to publish", self.from))
                .help("run `abismith build` first, or name its output folder with --from"));
        }
        let is_unchecked = self.signing_key.is_some() && self.from.trusted.is_empty() && !self.signs_unchecked;
        if is_unchecked && builds.iter().any(|build| self.from.output_folder(&build.identity.name).is_none()) {
            return Err(Error::input(format!("whoever can write to {} would choose what is signed", self.from))
                .help("name the key that signed its builds with --trusted-key, or pass --ignore-signatures"));
        }
        let (mut seen, mut reached, mut outcomes) = (Seen::new(), HashSet::new(), Vec::new());
        for build in &builds {
            // Fail early: an unreachable repository would otherwise fail each build in turn, and slowly.
            if reached.insert(&build.identity.name) {
                self.published(&build.identity.name)?;
            }
            self.visit(build, &mut seen, &mut outcomes);
        }
        Ok(outcomes)
    }

    fn visit(&self, build: &PublishedBuild, seen: &mut Seen, outcomes: &mut Vec<PublishOutcome>) -> bool {
        if let Some(is_published) = seen.get(&build.identity) {
            return *is_published;
        }
        seen.insert(build.identity.clone(), false);
        let result = self.from.package(build).and_then(|package| {
            for dependency in package.recipe_dependencies() {
                let is_there = match self.from.dependency(&package, dependency) {
                    Ok(needed) => self.visit(&needed, seen, outcomes),
                    Err(_) if self.to.published(&dependency.name)?.iter().any(|other| other.is_exactly(dependency)) => {
                        true
                    }
                    Err(error) => return Err(error),
                };
                if !is_there {
                    return Err(Error::failed(format!("it needs {}, which was not published", dependency.name)));
                }
            }
            self.publish(&package)
        });
        let (identity, is_published) = (build.identity.clone(), result.is_ok());
        seen.insert(identity.clone(), is_published);
        let result = result.map_err(|error| error.context(format!("cannot publish {identity}")));
        outcomes.push(PublishOutcome { identity, sha256: build.sha256, result });
        is_published
    }

    /// The builds that the place has of a package that is about to be published.
    fn published(&self, name: &Name) -> Result<Vec<PublishedBuild>> {
        if let (RepositoryBackend::Registry(registry), false) = (&self.to.place, self.is_dry_run) {
            registry.ask_to_push(name);
        }
        self.to.published(name)
    }

    /// The index's entry for the build.
    fn listed(&self, package: &Package) -> Result<Option<PublishedBuild>> {
        Ok(self.published(&package.identity.name)?.into_iter().find(|build| build.identity == package.identity))
    }

    /// Users choose and install packages by these fields, so like the bytes they cannot change after publishing.
    fn require_same(&self, ours: &Package, theirs: &Package) -> Result<()> {
        let needs = |package: &Package| -> BTreeSet<_> {
            let all = package.manifest.runtime_dependencies.iter();
            all.map(|it| (it.name.clone(), it.constraint.as_ref().map(ToString::to_string))).collect()
        };
        let differing = if ours.identity != theirs.identity || ours.bytes_key() != theirs.bytes_key() {
            "other bytes".to_owned()
        } else if needs(ours) != needs(theirs) {
            "other dependencies".to_owned()
        } else if ours.manifest.license != theirs.manifest.license {
            format!("the licence {}", theirs.manifest.license)
        } else if ours.manifest.products != theirs.manifest.products {
            "other products".to_owned()
        } else {
            return Ok(());
        };
        Err(needs_revision(ours, format!("{} has {differing} under that version and revision", self.to)))
    }

    /// These differences do not affect users, but whoever made the change must be told that it is not published.
    fn note_lesser_differences(&self, ours: &Package, theirs: &Package) {
        let drivers = |package: &Package| Vec::from_iter(package.manifest.drivers.iter().map(|it| it.name.clone()));
        let differences = [
            ("description", ours.manifest.description != theirs.manifest.description),
            ("drivers", drivers(ours) != drivers(theirs)),
        ];
        for (key, _) in differences.into_iter().filter(|(_, differs)| *differs) {
            let (to, identity) = (self.to, &ours.identity);
            self.progress.note(&format!("{to} keeps its first {key} for {identity}: raise `revision` to change that"));
        }
    }

    fn publish(&self, package: &Package) -> Result<PublishStatus> {
        let listed = self.listed(package)?;
        if let Some(accepted) = self.accepted_breaks.filter(|_| listed.is_none()) {
            self.check_abi(package, accepted)?;
        }
        let mut tarballs = Vec::new();
        for tarball in package.tarballs() {
            tarballs.push((self.from.file(&package.identity.name, &tarball.file, tarball.sha256)?, tarball.file));
        }
        let is_restored = match &listed {
            Some(build) => self.restore(package, build, &tarballs)?,
            None => false,
        };
        if self.is_dry_run {
            return Ok(if listed.is_some() && !is_restored { PublishStatus::Unchanged } else { PublishStatus::New });
        }
        if listed.is_none() {
            self.progress.step("Publishing", &package.identity.to_string());
        }
        let is_new = match &self.to.place {
            RepositoryBackend::Store(_) if listed.is_some() => false,
            RepositoryBackend::Store(store) => self.to_store(store, package, &tarballs)?,
            RepositoryBackend::Registry(registry) => {
                let is_new = listed.is_none() && self.to_registry(registry, package, &tarballs)?;
                registry.complete_index(&package.identity.name).map(|()| is_new)?
            }
        };
        Ok(if is_new || is_restored { PublishStatus::Published } else { PublishStatus::Unchanged })
    }

    /// The file name, media type and text of the SBOM and of the provenance.
    fn attachments(&self, package: &Package) -> Result<[(String, &'static str, Vec<u8>); 2]> {
        let statement = provenance::statement(package, self.builder);
        Ok([
            (package.identity.file(SBOM), "application/vnd.cyclonedx+json", to_json(&sbom::generate(package))?),
            (package.identity.file(PROVENANCE), "application/vnd.in-toto+json", to_json(&statement)?),
        ])
    }

    /// The manifest is written first and claims the name, so all publishers that continue have the same tarballs. The
    /// index is written last, so no reader sees half a build. Each step is idempotent, so a second run can finish an
    /// interrupted one.
    fn to_store(&self, store: &RemoteStore, package: &Package, tarballs: &[(VerifiedFile, String)]) -> Result<bool> {
        let (name, manifest) = (&package.identity.name, package.identity.file(MANIFEST));
        let key = |file: &str| format!("{name}/{file}");
        let mut first = package.text.clone();
        let is_first = store.update(&key(&manifest), |old| {
            first = old.unwrap_or(&package.text).to_vec();
            Ok(old.is_none().then(|| first.clone()))
        })?;
        let first = Package::parse(first, &format!("{manifest} of {}", self.to))?;
        self.require_same(package, &first)?;
        // Always upload, because an existing tarball may be left over from a withdrawn build.
        tarballs.iter().try_for_each(|(tarball, file)| store.upload(&key(file), tarball.path()))?;
        for (file, _, text) in self.attachments(&first)? {
            store.update(&key(&file), |old| Ok((is_first || old.is_none()).then(|| text.clone())))?;
        }
        self.sign(package, &first, tarballs)?;
        store.update(&index::key(name), |old| {
            let mut index = self.to.index(name, old)?;
            index.add(PublishedBuild::of(&first)).then(|| to_json(&index)).transpose()
        })
    }

    fn to_registry(&self, registry: &Registry, package: &Package, tarballs: &[(VerifiedFile, String)]) -> Result<bool> {
        let scratch = self.to.scratch()?;
        let manifest = (package.identity.file(MANIFEST), "application/json", package.text.clone());
        let mut texts = Vec::new();
        for (number, (name, media_type, text)) in [manifest].into_iter().chain(self.attachments(package)?).enumerate() {
            let path = scratch.path().join(number.to_string());
            fs_err::write(&path, text)?;
            texts.push((name, media_type, path));
        }
        let media_type = "application/vnd.oci.image.layer.v1.tar+zstd";
        let layers = tarballs.iter().map(|(tarball, name)| OciLayer { name, media_type, path: tarball.path() });
        let texts = texts.iter().map(|(name, media_type, path)| OciLayer { name, media_type, path });
        // The signatures go first, so that no reader sees the build without them.
        self.sign(package, package, tarballs)?;
        if registry.add(package, &layers.chain(texts).collect::<Vec<_>>(), scratch.path())? {
            return Ok(true);
        }
        match self.listed(package)? {
            Some(build) => {
                let first = self.to.package(&build)?;
                self.require_same(package, &first)?;
                self.sign(package, &first, tarballs)
            }
            None => Err(Error::failed(format!("its tag in {} holds something else", self.to))),
        }
    }
}

fn needs_revision(package: &Package, message: String) -> Error {
    let revision = package.identity.revision.saturating_add(1);
    Error::failed(message).help(format!("set `revision = {revision}` in its recipe, and build it again"))
}
