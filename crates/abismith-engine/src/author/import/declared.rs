//! What a `build_tarballs.jl` passes to BinaryBuilder, as the stand-in records it.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Evaluation {
    Calls(Vec<DeclaredBuild>),
    Failure(String),
}

/// One call of `build_tarballs`.
#[derive(Deserialize)]
pub(super) struct DeclaredBuild {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) revision: u32,
    pub(super) script: String,
    pub(super) sources: Vec<DeclaredSource>,
    pub(super) products: Vec<DeclaredProduct>,
    pub(super) platforms: Vec<DeclaredPlatform>,
    pub(super) dependencies: Vec<DeclaredDependency>,
    pub(super) options: DeclaredOptions,
}

#[derive(Deserialize)]
pub(super) struct DeclaredOptions {
    pub(super) preferred_gcc_version: Option<String>,
    #[serde(default)]
    pub(super) compilers: Vec<String>,
    pub(super) init_block: Option<String>,
    pub(super) augment_platform_block: Option<String>,
    #[serde(default)]
    pub(super) lazy_artifacts: bool,
    pub(super) require_license: Option<bool>,
    #[serde(flatten)]
    pub(super) others: BTreeMap<String, toml::Value>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum DeclaredSource {
    Archive {
        url: String,
        hash: String,
        into: String,
    },
    File {
        url: String,
        hash: String,
        name: String,
    },
    Git {
        url: String,
        hash: String,
        into: String,
    },
    /// `copy` is the name of a folder beside the result.
    Folder {
        copy: u32,
        into: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum DeclaredProductKind {
    Library,
    Executable,
    File,
    Framework,
}

#[derive(Deserialize)]
pub(super) struct DeclaredProduct {
    pub(super) kind: DeclaredProductKind,
    pub(super) variable: String,
    #[serde(default)]
    pub(super) names: Vec<String>,
    #[serde(default)]
    pub(super) folders: Vec<String>,
    #[serde(default)]
    pub(super) stays_closed: bool,
    #[serde(default)]
    pub(super) flags: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct DeclaredPlatform {
    /// It has no tags, and may be `any`.
    pub(super) triple: String,
    pub(super) tags: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) enum DeclaredRole {
    #[serde(rename = "Dependency")]
    Always,
    #[serde(rename = "BuildDependency")]
    Build,
    #[serde(rename = "HostBuildDependency")]
    Host,
    #[serde(rename = "RuntimeDependency")]
    Run,
}

#[derive(Deserialize)]
pub(super) struct DeclaredDependency {
    pub(super) kind: DeclaredRole,
    pub(super) name: String,
    /// Empty if the file gives none.
    pub(super) uuid: String,
    pub(super) ranges: Vec<PkgRange>,
    /// For each of the call's platforms.
    pub(super) is_used_on: Vec<bool>,
}

/// Both bounds are included, and a bound with fewer than three parts stands for every version that starts so.
#[derive(Deserialize)]
pub(super) struct PkgRange {
    lowest: Vec<u64>,
    highest: Vec<u64>,
}

/// As a constraint.
impl fmt::Display for PkgRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dotted = |parts: &[u64]| Vec::from_iter(parts.iter().map(u64::to_string)).join(".");
        let mut beyond = self.highest.clone();
        beyond.last_mut().into_iter().for_each(|last| *last += 1);
        match (self.lowest.iter().all(|part| *part == 0), beyond.is_empty()) {
            _ if self.lowest.len() == 3 && self.lowest == self.highest => {
                write!(formatter, "=={}", dotted(&self.lowest))
            }
            (true, true) => formatter.write_str("*"),
            (true, false) => write!(formatter, "<{}", dotted(&beyond)),
            (false, true) => write!(formatter, ">={}", dotted(&self.lowest)),
            (false, false) => write!(formatter, ">={},<{}", dotted(&self.lowest), dotted(&beyond)),
        }
    }
}
