//! An artifact's TOML file.

use abismith_platform::{DottedVersion, Selector};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::fetch::{Addresses, Origin, Pin, conda, pypi};
use crate::util::digest::Sha256;
use crate::util::document::FormatVersion;
use crate::util::names::{Constraint, Glob, InnerPath, Name, Variable, Version};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ArtifactFile {
    #[serde(default, rename = "format")]
    _format: FormatVersion,
    pub(super) artifact: ArtifactTable,
    /// The first table whose selector matches a platform is used.
    pub(super) target: IndexMap<Selector, ArtifactTarget>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ArtifactTable {
    pub(super) version: Version,
    pub(super) license: String,
    /// The versions of other packages that it can share a prefix with.
    #[serde(default, rename = "works-with")]
    pub(super) works_with: IndexMap<Name, Constraint>,
    /// Recipes and artifacts that come with it.
    #[serde(default)]
    pub(super) dependencies: Vec<Name>,
    pub(super) jll: Option<ExistingJll>,
    #[serde(rename = "description")]
    _description: Option<String>,
}

/// The Julia package whose tarballs an artifact is.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExistingJll {
    /// With `_jll`.
    pub name: String,
    pub uuid: String,
    /// Its folder or its Git address, which `lock --update` reads again. A manifest leaves this out.
    #[serde(default, skip_serializing)]
    pub source: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ArtifactTarget {
    pub(super) conda: Option<conda::CondaRequest>,
    pub(super) pypi: Option<pypi::PypiRequest>,
    pub(super) file: Vec<PinnedFile>,
    pub(super) crates: Vec<PinnedCrate>,
    pub(super) only: Vec<Glob>,
    pub(super) exclude: Vec<Glob>,
    #[serde(rename = "move")]
    pub(super) moves: IndexMap<InnerPath, InnerPath>,
    /// Symbolic links to add, each with its target.
    pub(super) links: IndexMap<InnerPath, String>,
    /// Import libraries to make, each with its DLL.
    #[serde(rename = "import-libraries")]
    pub(super) import_libraries: IndexMap<InnerPath, InnerPath>,
    /// The oldest glibc that its binaries run on.
    pub(super) glibc: Option<DottedVersion>,
    pub(super) test: TestSetup,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PinnedFile {
    #[serde(default)]
    url: Addresses,
    debian: Option<InnerPath>,
    sha256: Sha256,
}

impl PinnedFile {
    pub(super) fn pin(&self) -> Pin {
        Pin::upstream(Origin::Upstream { url: self.url.clone(), debian: self.debian.clone() }, self.sha256)
    }
}

/// It is unpacked whole, into `crates/NAME-VERSION`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PinnedCrate {
    name: Name,
    version: Name,
    sha256: Sha256,
}

impl PinnedCrate {
    pub(super) fn pin(&self) -> Pin {
        Pin::upstream(Origin::Crate { name: self.name.clone(), version: self.version.clone() }, self.sha256)
    }
}

/// What must be set before a test can use the artifact.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TestSetup {
    pub env: IndexMap<Variable, String>,
    /// DLLs to load from the prefix in place of wine's own.
    pub native_dlls: Vec<Name>,
    /// Keys of the Windows registry, each with its DWORD values.
    pub registry: IndexMap<String, IndexMap<String, u32>>,
}

impl ArtifactTarget {
    /// The files that it pins itself, with no lock.
    pub(super) fn own_pins(&self) -> impl Iterator<Item = Pin> {
        self.file.iter().map(PinnedFile::pin).chain(self.crates.iter().map(PinnedCrate::pin))
    }
}
