//! One build as users get it: its manifest, and the names of its files.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use abismith_abi::file_names::is_debug_file;
use abismith_common::{Error, Result};
use abismith_platform::Platform;
use serde::{Deserialize, Serialize};

use crate::build::package::PackedFile;
use crate::build::package::recorded::{RecordedDependency, RecordedManifest, from_json};
use crate::fetch::artifact::Artifact;
use crate::fetch::artifact::versions::Versions;
use crate::util::catalog::Catalog;
use crate::util::catalog::Location;
use crate::util::digest::Sha256;
use crate::util::names::{Name, Version};

pub(super) const LARGEST_RECORD: u64 = 64 << 20;
pub(super) const MANIFEST: &str = ".json";
pub(super) const TARBALL: &str = ".tar.zst";
pub(super) const SBOM: &str = ".cdx.json";
pub(super) const PROVENANCE: &str = ".intoto.json";

/// Identifies a build. Once it is published, an identity always refers to the same bytes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub name: Name,
    pub version: Version,
    pub revision: u32,
    pub platform: Platform,
}

impl Identity {
    /// The build that a package was built against, parsed from its tarball's name. Returns `None` for an artifact.
    pub(super) fn of(dependency: &RecordedDependency) -> Option<Self> {
        let RecordedDependency { name, version, tarball, .. } = dependency;
        let rest = tarball.as_ref()?.strip_prefix(&format!("{name}.v{version}"))?.strip_suffix(TARBALL)?;
        let (revision, platform) = rest.split_once('.')?;
        let revision = if revision.is_empty() { 0 } else { revision.strip_prefix('+')?.parse().ok()? };
        Some(Self { name: name.clone(), version: version.clone(), revision, platform: platform.parse().ok()? })
    }

    pub fn release(&self) -> String {
        release(&self.version, self.revision)
    }

    pub fn file(&self, ending: &str) -> String {
        format!("{}.v{}.{}{ending}", self.name, self.release(), self.platform)
    }

    pub(super) fn release_order(&self) -> impl Ord + use<> {
        release_order(&self.version, self.revision)
    }
}

/// Such as `1.2` or `1.2+1`.
pub(super) fn release(version: &Version, revision: u32) -> String {
    if revision == 0 { version.to_string() } else { format!("{version}+{revision}") }
}

pub(super) fn release_order(version: &Version, revision: u32) -> impl Ord + use<> {
    (version.order(), revision, version.clone())
}

impl fmt::Display for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} for {}", self.name, self.release(), self.platform)
    }
}

pub struct Package {
    pub identity: Identity,
    pub(super) manifest: RecordedManifest,
    /// The manifest as it is stored.
    pub(super) text: Vec<u8>,
}

/// The file name is derived from the package's identity, and never taken from a manifest or an index.
pub(super) struct Tarball<'a> {
    pub(super) output: Option<&'a Name>,
    pub(super) file: String,
    pub(super) sha256: Sha256,
    pub(super) size: u64,
    pub(super) files: &'a [PackedFile],
}

impl Package {
    pub(super) fn parse(text: Vec<u8>, label: &dyn fmt::Display) -> Result<Self> {
        let manifest: RecordedManifest = from_json(&text, label)?;
        let RecordedManifest { name, version, revision, platform, .. } = &manifest;
        let identity =
            Identity { name: name.clone(), version: version.clone(), revision: *revision, platform: platform.clone() };
        Ok(Self { identity, manifest, text })
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(read_record(path)?, &path.display())
    }

    /// The main tarball comes first.
    pub(super) fn tarballs(&self) -> Vec<Tarball<'_>> {
        let RecordedManifest { sha256, size, files, outputs, .. } = &self.manifest;
        let main = Tarball { output: None, file: self.identity.file(TARBALL), sha256: *sha256, size: *size, files };
        let others = outputs.iter().map(|output| Tarball {
            output: Some(&output.name),
            file: self.identity.file(&format!(".{}{TARBALL}", output.name)),
            sha256: output.packed.sha256,
            size: output.packed.size,
            files: &output.packed.files,
        });
        [main].into_iter().chain(others).collect()
    }

    /// A hash of the tarballs only. The manifest is left out because it also records, say, whether the tests could run.
    pub(super) fn bytes_key(&self) -> Sha256 {
        Outputs::All.key(self)
    }

    /// The run-time dependencies that were built from recipes.
    pub(super) fn recipe_dependencies(&self) -> impl Iterator<Item = &RecordedDependency> {
        self.manifest.runtime_dependencies.iter().filter(|dependency| dependency.tarball.is_some())
    }
}

pub(super) fn read_record(path: &Path) -> Result<Vec<u8>> {
    let bytes = Location::Disk(path.to_owned()).read(LARGEST_RECORD)?;
    if bytes.len() as u64 > LARGEST_RECORD {
        return Err(Error::input(format!("{} is larger than the limit of 64 MiB", path.display())));
    }
    Ok(bytes)
}

/// Which of a split build's other tarballs go with the main one.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outputs {
    #[default]
    AllButDebug,
    All,
    Named(Vec<Name>),
}

impl FromStr for Outputs {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text {
            "all" => Self::All,
            "none" => Self::Named(Vec::new()),
            _ => Self::Named(text.split(',').map(str::parse).collect::<Result<_>>()?),
        })
    }
}

impl Outputs {
    pub(super) fn select<'a>(&self, package: &'a Package) -> Vec<Tarball<'a>> {
        let belongs_to_debug_output =
            |path: &str| is_debug_file(path) || path.ends_with(".pdb") || path.starts_with("share/licenses/");
        let mut tarballs = package.tarballs();
        tarballs.retain(|tarball| match (self, tarball.output) {
            (_, None) | (Self::All, _) => true,
            (Self::Named(names), Some(name)) => names.contains(name),
            (Self::AllButDebug, _) => !tarball.files.iter().all(|file| belongs_to_debug_output(file.path())),
        });
        tarballs
    }

    pub(super) fn key(&self, package: &Package) -> Sha256 {
        Sha256::of_inputs(&self.select(package).iter().map(|it| (it.output, it.sha256)).collect::<Vec<_>>())
    }
}

impl Package {
    /// The artifact that `dependency` records, to be unpacked for use at `mount_point`.
    pub(super) fn artifact(
        &self,
        dependency: &RecordedDependency,
        catalog: &Catalog,
        mount_point: &str,
    ) -> Result<Artifact> {
        let (RecordedDependency { name, version, license, packages, .. }, platform) =
            (dependency, &self.identity.platform);
        let placement = match &dependency.placement {
            Some(placement) => placement.clone(),
            // An older manifest has the packages, and only the artifact's file says where their files go.
            None => Versions::load(catalog, name)
                .and_then(|versions| versions.choose(&version.parse()?, None, platform, mount_point.to_owned()))
                .map_err(|error| error.context(format!("{} needs the file of {name} {version}", self.identity)))?
                .placement(),
        };
        Ok(placement.into_artifact(name, version, license, packages, platform, mount_point))
    }
}
