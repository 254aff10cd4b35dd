//! Reads back what a manifest says of its tarball. Keys that older manifests lack have defaults.

use std::path::Path;

use serde::Deserialize;

use super::Located;
use super::manifest::SCHEMA;
use crate::digest::Sha256;
use crate::error::{Error, Result, with_causes};
use crate::names::{InnerPath, Name, Version};
use crate::platform::{DottedVersion, Platform};
use crate::recipe::{AuditSettings, Products};

#[derive(Deserialize)]
pub(crate) struct Recorded {
    pub(crate) platform: Platform,
    pub(crate) sha256: Sha256,
    pub(crate) abi: Abi,
    products: Located,
    pub(crate) runtime_dependencies: Vec<Dependency>,
    #[serde(default)]
    pub(crate) audit: AuditSettings,
    pub(crate) toolchain: Tools,
    #[serde(default)]
    pub(crate) outputs: Vec<Output>,
}

#[derive(Deserialize)]
pub(crate) struct Output {
    pub(crate) tarball: InnerPath,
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
    /// `None` for an artifact.
    pub(crate) tarball: Option<InnerPath>,
}

#[derive(Deserialize)]
pub(crate) struct Tools {
    pub(crate) msvc_sdk_sha256: Option<Sha256>,
}

impl Recorded {
    /// The manifest beside a tarball of ours, if there is one.
    pub(crate) fn beside(tarball: &Path) -> Result<Option<Self>> {
        let name = tarball.file_name().and_then(|name| name.to_str()).and_then(|name| name.strip_suffix(".tar.zst"));
        let path = name.map(|stem| tarball.with_file_name(format!("{stem}.json")));
        path.filter(|path| path.is_file()).map(|path| Self::read(&path)).transpose()
    }

    fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }
        let bytes = fs_err::read(path).map_err(|error| Error::input(with_causes(&error)))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let unreadable = |why: &dyn std::fmt::Display| Error::input(format!("cannot read {}: {why}", path.display()));
        match serde_json::from_str(&text).map_err(|error| unreadable(&error))? {
            Header { schema: SCHEMA } => serde_json::from_str(&text).map_err(|error| unreadable(&error)),
            Header { schema } => {
                Err(unreadable(&format!("this abismith reads schema {SCHEMA}, not {schema}")).help("upgrade abismith"))
            }
        }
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
