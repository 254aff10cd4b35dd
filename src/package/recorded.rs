//! Reads back what a manifest says of its tarball. Keys that older manifests lack have defaults.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::manifest::{Runtime, SCHEMA};
use super::{Located, Packed};
use crate::artifact::Placement;
use crate::digest::Sha256;
use crate::error::{Error, Result, with_causes};
use crate::fetch::Pin;
use crate::names::{Constraint, InnerPath, Name, Version};
use crate::platform::{DottedVersion, Platform};
use crate::recipe::{AuditSettings, Products};

#[derive(Deserialize)]
pub(crate) struct Recorded {
    pub(crate) name: Name,
    pub(crate) version: Version,
    pub(crate) revision: u32,
    pub(crate) platform: Platform,
    pub(crate) description: Option<String>,
    pub(crate) license: String,
    pub(crate) sha256: Sha256,
    pub(crate) size: u64,
    pub(crate) abi: Abi,
    pub(crate) products: Located,
    pub(crate) runtime_dependencies: Vec<Dependency>,
    #[serde(default)]
    pub(crate) drivers: Vec<Dependency>,
    #[serde(default)]
    pub(crate) compiler_runtimes: Vec<Runtime>,
    #[serde(default)]
    pub(crate) audit: AuditSettings,
    pub(crate) inputs: Inputs,
    pub(crate) toolchain: Tools,
    pub(crate) files: Vec<super::PackedFile>,
    #[serde(default)]
    pub(crate) outputs: Vec<Output>,
}

#[derive(Deserialize)]
pub(crate) struct Output {
    pub(crate) name: Name,
    pub(crate) tarball: InnerPath,
    #[serde(flatten)]
    pub(crate) packed: Packed,
}

#[derive(Deserialize)]
pub(crate) struct Abi {
    pub(crate) cxx_library: String,
    pub(crate) c_library: String,
    pub(crate) glibc: Option<DottedVersion>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: Name,
    pub(crate) version: Version,
    pub(crate) constraint: Option<Constraint>,
    pub(crate) license: String,
    /// These two are `None` for an artifact, which has the rest.
    pub(crate) tarball: Option<InnerPath>,
    pub(crate) sha256: Option<Sha256>,
    #[serde(default)]
    pub(crate) packages: Vec<Pin>,
    pub(crate) placement: Option<Placement>,
}

#[derive(Deserialize)]
pub(crate) struct Inputs {
    pub(crate) key: Sha256,
    pub(crate) sources: Vec<Source>,
    #[serde(default)]
    pub(crate) patches: Vec<Patch>,
    pub(crate) build: Build,
    pub(crate) build_dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Source {
    Folder { sha256: Sha256 },
    Download(Pin),
    Git { url: Vec<String>, commit: String },
}

#[derive(Deserialize)]
pub(crate) struct Patch {
    pub(crate) path: InnerPath,
    pub(crate) sha256: Sha256,
}

#[derive(Deserialize)]
pub(crate) struct Build {
    #[serde(default)]
    pub(crate) tools: Vec<Dependency>,
    #[serde(flatten)]
    pub(crate) settings: serde_json::Map<String, serde_json::Value>,
}

#[derive(Deserialize)]
pub(crate) struct Tools {
    pub(crate) description: String,
    pub(crate) msvc_sdk_sha256: Option<Sha256>,
    pub(crate) macos_sdk_sha256: Option<Sha256>,
    pub(crate) packages: Vec<Dependency>,
}

/// Reads one of our JSON files, which `label` names in an error.
pub(crate) fn from_json<T: DeserializeOwned>(bytes: &[u8], label: &dyn std::fmt::Display) -> Result<T> {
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

impl Recorded {
    /// The manifest beside a tarball of ours, if there is one.
    pub(crate) fn beside(tarball: &Path) -> Result<Option<Self>> {
        let name = tarball.file_name().and_then(|name| name.to_str()).and_then(|name| name.strip_suffix(".tar.zst"));
        let path = name.map(|stem| tarball.with_file_name(format!("{stem}.json")));
        let Some(path) = path.filter(|path| path.is_file()) else { return Ok(None) };
        from_json(&fs_err::read(&path).map_err(|error| Error::input(with_causes(&error)))?, &path.display()).map(Some)
    }

    pub(crate) fn products(&self) -> Result<Products> {
        let Located { libraries, executables, files } = &self.products;
        Ok(Products {
            libraries: libraries.keys().map(|name| name.parse()).collect::<Result<_>>()?,
            executables: executables.keys().map(|name| name.parse()).collect::<Result<_>>()?,
            files: files.iter().map(|path| path.parse()).collect::<Result<_>>()?,
        })
    }
}
