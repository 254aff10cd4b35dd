//! The JSON file beside a tarball. It holds no time and no path of the build machine, so it is reproducible too.

use std::collections::BTreeMap;

use abismith_abi::diagnose::CLibrary;
use abismith_platform::{DottedVersion, Platform};
use serde::{Deserialize, Serialize};

use super::{LocatedProducts, Packed, PackedFile};
use crate::fetch::Pin;
use crate::fetch::artifact::{Artifact, Placement};
use crate::fetch::git::Checkout;
use crate::recipe::{AuditSettings, BuildMethod, JuliaNames, ResolvedRecipe};
use crate::toolchain::CxxLibrary;
use crate::toolchain::Toolchain;
use crate::util::digest::Sha256;
use crate::util::names::{Constraint, InnerPath, Name, Variable, Version};

pub const SCHEMA: u32 = 1;

#[derive(Serialize)]
pub struct Manifest<'a> {
    pub schema: u32,
    pub name: &'a Name,
    pub version: &'a Version,
    pub revision: u32,
    pub platform: &'a Platform,
    pub description: Option<&'a str>,
    pub license: &'a str,
    pub tarball: String,
    pub sha256: Sha256,
    pub size: u64,
    pub tests: TestResult,
    pub abi: ManifestAbi<'a>,
    pub products: &'a LocatedProducts,
    #[serde(skip_serializing_if = "JuliaNames::is_empty")]
    pub julia: &'a JuliaNames,
    pub runtime_dependencies: Vec<ManifestDependency<'a>>,
    /// The drivers that the package's tests ran on. It does not link them, so it works with other drivers too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drivers: Vec<ManifestDependency<'a>>,
    pub compiler_runtimes: &'a [ManifestRuntime],
    pub audit: &'a AuditSettings,
    pub repairs: &'a [Repair],
    pub inputs: ManifestInputs<'a>,
    pub toolchain: ManifestTools<'a>,
    pub files: &'a [PackedFile],
    pub outputs: Vec<ManifestOutput<'a>>,
}

/// Another tarball of the same build, to be unpacked into the same prefix.
#[derive(Serialize)]
pub struct ManifestOutput<'a> {
    pub name: &'a str,
    pub tarball: String,
    #[serde(flatten)]
    pub packed: &'a Packed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestResult {
    Passed,
    Failed,
    NotRun,
    None,
}

/// A library of the compiler's that the package needs, and that is neither in it nor part of the system.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ManifestRuntime {
    pub name: String,
    /// The files that the loader asks for.
    pub libraries: Vec<String>,
    /// The newest symbol version needed, of each family.
    pub versions: Vec<String>,
}

/// A change to what the build installed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Repair {
    pub file: String,
    pub change: String,
}

#[derive(Serialize)]
pub struct ManifestAbi<'a> {
    format: &'static str,
    cxx_abi: &'static str,
    cxx_library: &'a CxxLibrary,
    c_library: &'a CLibrary,
    glibc: Option<&'a DottedVersion>,
}

impl<'a> From<&'a Toolchain> for ManifestAbi<'a> {
    fn from(toolchain: &'a Toolchain) -> Self {
        let system = toolchain.platform.system();
        Self {
            format: system.binary_format(),
            cxx_abi: system.cxx_abi(),
            cxx_library: &toolchain.cxx_library,
            c_library: &toolchain.c_library,
            glibc: toolchain.glibc.as_ref(),
        }
    }
}

#[derive(Serialize)]
pub struct ManifestDependency<'a> {
    pub name: &'a Name,
    pub version: &'a Version,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<&'a Constraint>,
    pub license: &'a str,
    #[serde(flatten)]
    pub content: DependencyContent<'a>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum DependencyContent<'a> {
    Artifact {
        packages: &'a [Pin],
        /// Present only for an artifact that `install` lays out.
        #[serde(skip_serializing_if = "Option::is_none")]
        placement: Option<Box<Placement>>,
    },
    Recipe {
        tarball: String,
        sha256: Sha256,
    },
}

impl<'a> From<&'a Artifact> for ManifestDependency<'a> {
    fn from(artifact: &'a Artifact) -> Self {
        let content = DependencyContent::Artifact { packages: &artifact.pins, placement: None };
        Self { name: &artifact.name, version: &artifact.version, constraint: None, license: &artifact.license, content }
    }
}

#[derive(Serialize)]
pub struct ManifestInputs<'a> {
    pub key: Sha256,
    pub sources: Vec<ManifestSource<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<ManifestPatch<'a>>,
    pub build: ManifestBuild<'a>,
    pub build_dependencies: Vec<ManifestDependency<'a>>,
    /// Each part of the key, by name.
    pub hashes: serde_json::Value,
}

#[derive(Serialize)]
pub struct ManifestBuild<'a> {
    #[serde(flatten)]
    pub method: &'a BuildMethod,
    pub folder: &'a InnerPath,
    pub env: &'a BTreeMap<Variable, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<&'a str>,
    /// What the build system and the recipe add to the toolchain.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<ManifestDependency<'a>>,
}

impl<'a> ManifestBuild<'a> {
    pub fn new(recipe: &'a ResolvedRecipe, tools: &'a [Artifact]) -> Self {
        Self {
            method: &recipe.method,
            folder: &recipe.folder,
            env: &recipe.env,
            before: recipe.before.as_deref(),
            after: recipe.after.as_deref(),
            tools: tools.iter().map(ManifestDependency::from).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct ManifestPatch<'a> {
    /// The index in `sources` of the source that is patched.
    source: usize,
    path: &'a InnerPath,
    sha256: Sha256,
}

impl<'a> ManifestPatch<'a> {
    pub fn all_of(recipe: &'a ResolvedRecipe) -> Vec<Self> {
        let patches = recipe.patches.iter().enumerate().flat_map(|(source, patches)| {
            patches.iter().map(move |patch| Self {
                source,
                path: &patch.path,
                sha256: Sha256::of_bytes(&patch.content),
            })
        });
        patches.collect()
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ManifestSource<'a> {
    Folder {
        sha256: Sha256,
        into: &'a InnerPath,
    },
    Download {
        #[serde(flatten)]
        pin: &'a Pin,
        into: &'a InnerPath,
    },
    Git {
        #[serde(flatten)]
        checkout: &'a Checkout,
        into: &'a InnerPath,
    },
}

#[derive(Serialize)]
pub struct ManifestTools<'a> {
    description: &'a str,
    key: Sha256,
    msvc_sdk_sha256: Option<Sha256>,
    macos_sdk_sha256: Option<Sha256>,
    packages: Vec<ManifestDependency<'a>>,
}

impl<'a> From<&'a Toolchain> for ManifestTools<'a> {
    fn from(toolchain: &'a Toolchain) -> Self {
        Self {
            description: &toolchain.description,
            key: toolchain.key,
            macos_sdk_sha256: toolchain.macos_sdk.as_ref().map(|(_, digest)| *digest),
            msvc_sdk_sha256: toolchain.msvc_sdk.as_ref().map(|(_, digest)| *digest),
            packages: toolchain
                .packages
                .iter()
                .chain(toolchain.test_libc_package())
                .map(ManifestDependency::from)
                .collect(),
        }
    }
}
