//! Reads back what a manifest says of its tarball. Keys that older manifests lack have defaults.

use std::path::Path;

use abismith_abi::diagnose::CLibrary;
use abismith_abi::file_names::{file_name, folder_of};
use abismith_common::{Error, Result, with_causes};
use abismith_platform::{DottedVersion, Platform};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::manifest::{ManifestRuntime, SCHEMA};
use super::{LocatedProducts, Packed};
use crate::fetch::Pin;
use crate::fetch::artifact::{ExistingJll, Placement};
use crate::recipe::{AuditSettings, JuliaNames, ProductSearch, Products};
use crate::toolchain::CxxLibrary;
use crate::util::digest::Sha256;
use crate::util::names::{Constraint, InnerPath, Name, Version};

#[derive(Deserialize)]
pub struct RecordedManifest {
    pub name: Name,
    pub version: Version,
    pub revision: u32,
    pub platform: Platform,
    pub description: Option<String>,
    pub license: String,
    pub sha256: Sha256,
    pub size: u64,
    pub abi: RecordedAbi,
    pub products: LocatedProducts,
    #[serde(default)]
    pub julia: JuliaNames,
    pub runtime_dependencies: Vec<RecordedDependency>,
    #[serde(default)]
    pub drivers: Vec<RecordedDependency>,
    #[serde(default)]
    pub compiler_runtimes: Vec<ManifestRuntime>,
    #[serde(default)]
    pub audit: AuditSettings,
    pub inputs: RecordedInputs,
    pub toolchain: RecordedTools,
    pub files: Vec<super::PackedFile>,
    #[serde(default)]
    pub outputs: Vec<RecordedOutput>,
}

#[derive(Deserialize)]
pub struct RecordedOutput {
    pub name: Name,
    pub tarball: InnerPath,
    #[serde(flatten)]
    pub packed: Packed,
}

#[derive(Deserialize)]
pub struct RecordedAbi {
    pub cxx_library: CxxLibrary,
    pub c_library: CLibrary,
    pub glibc: Option<DottedVersion>,
}

#[derive(Deserialize)]
pub struct RecordedDependency {
    pub name: Name,
    pub version: Version,
    pub constraint: Option<Constraint>,
    pub license: String,
    /// This and `sha256` are `None` for an artifact, which has `packages` and `placement` instead.
    pub tarball: Option<InnerPath>,
    pub sha256: Option<Sha256>,
    #[serde(default)]
    pub packages: Vec<Pin>,
    pub placement: Option<Placement>,
}

impl RecordedDependency {
    pub fn jll(&self) -> Option<&ExistingJll> {
        self.placement.as_ref()?.jll.as_ref()
    }
}

#[derive(Deserialize)]
pub struct RecordedInputs {
    pub key: Sha256,
    pub sources: Vec<RecordedSource>,
    #[serde(default)]
    pub patches: Vec<RecordedPatch>,
    pub build: RecordedBuild,
    pub build_dependencies: Vec<RecordedDependency>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum RecordedSource {
    Folder { sha256: Sha256 },
    Download(Pin),
    Git { url: Vec<String>, commit: String },
}

#[derive(Deserialize)]
pub struct RecordedPatch {
    pub path: InnerPath,
    pub sha256: Sha256,
}

#[derive(Deserialize)]
pub struct RecordedBuild {
    #[serde(default)]
    pub tools: Vec<RecordedDependency>,
    #[serde(flatten)]
    pub settings: serde_json::Map<String, serde_json::Value>,
}

#[derive(Deserialize)]
pub struct RecordedTools {
    pub description: String,
    pub msvc_sdk_sha256: Option<Sha256>,
    pub macos_sdk_sha256: Option<Sha256>,
    pub packages: Vec<RecordedDependency>,
}

/// Reads one of our JSON files, which `label` names in an error.
pub fn from_json<T: DeserializeOwned>(bytes: &[u8], label: &dyn std::fmt::Display) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        schema: u32,
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let unreadable = |why: &dyn std::fmt::Display| Error::input(format!("cannot read {label}: {why}"));
    match serde_json::from_str(&text).map_err(|error| unreadable(&error))? {
        Header { schema: SCHEMA } => serde_json::from_str(&text).map_err(|error| unreadable(&error)),
        Header { schema } => {
            Err(unreadable(&format!("this abismith reads schema {SCHEMA}, not {schema}")).help("upgrade abismith"))
        }
    }
}

impl RecordedManifest {
    /// The manifest beside a tarball of ours, if there is one.
    pub fn read_for_tarball(tarball: &Path) -> Result<Option<Self>> {
        let name = tarball.file_name().and_then(|name| name.to_str()).and_then(|name| name.strip_suffix(".tar.zst"));
        let path = name.map(|stem| tarball.with_file_name(format!("{stem}.json")));
        let Some(path) = path.filter(|path| path.is_file()) else { return Ok(None) };
        from_json(&fs_err::read(&path).map_err(|error| Error::input(with_causes(&error)))?, &path.display()).map(Some)
    }

    pub fn products(&self) -> Result<Products> {
        let LocatedProducts { libraries, executables, files, .. } = &self.products;
        let as_located = |(name, path): (&String, &String)| {
            let search =
                ProductSearch { names: vec![file_name(path).to_owned()], folders: vec![folder_of(path).parse()?] };
            Ok((name.clone(), search))
        };
        Ok(Products {
            libraries: libraries.keys().map(|name| name.parse()).collect::<Result<_>>()?,
            executables: executables.keys().map(|name| name.parse()).collect::<Result<_>>()?,
            files: files.iter().map(|path| path.parse()).collect::<Result<_>>()?,
            find: libraries.iter().chain(executables).map(as_located).collect::<Result<_>>()?,
        })
    }
}
