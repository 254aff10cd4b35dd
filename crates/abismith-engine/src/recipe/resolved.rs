//! A recipe for one platform. No selector is left in it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use abismith_common::Error;
use abismith_platform::{DottedVersion, Platform};
use indexmap::IndexMap;
use serde::Serialize;

use super::{
    AuditSettings, BuildMode, OptionValue, OutputTable, PackageTable, ProductSearch, ScriptTool, SyclSettings,
};
use crate::fetch::Pin;
use crate::fetch::artifact::Artifact;
use crate::fetch::git::Checkout;
use crate::toolchain::Features;
use crate::util::catalog::Location;
use crate::util::document::Document;
use crate::util::files::Tree;
use crate::util::names::{Constraint, InnerPath, Name, Variable};

pub struct ResolvedRecipe {
    pub package: PackageTable,
    pub platform: Platform,
    /// Each with its folder in the source tree.
    pub sources: Vec<(Source, InnerPath)>,
    /// For each source, in the same order.
    pub patches: Vec<Vec<Patch>>,
    /// For each source, in the same order.
    pub unpacking: Vec<Unpacking>,
    pub dependencies: Vec<Dependency>,
    pub method: BuildMethod,
    pub method_span: Range<usize>,
    pub uses: Vec<ScriptTool>,
    pub mode: Option<BuildMode>,
    pub gcc_era: Option<u32>,
    pub before: Option<String>,
    pub after: Option<String>,
    /// The locked packages of `tools`.
    pub tools: Option<Artifact>,
    /// The folder of the source tree that the build starts in.
    pub folder: InnerPath,
    pub env: BTreeMap<Variable, String>,
    pub time_limit: Option<Duration>,
    pub glibc: Option<(DottedVersion, Range<usize>)>,
    pub features: Features,
    pub sycl: Option<SyclSettings>,
    pub products: Products,
    pub audit: AuditSettings,
    pub outputs: IndexMap<Name, OutputTable>,
    pub tests: Vec<Test>,
    /// Problems in the recipe that do not stop a build.
    pub warnings: Vec<Error>,
    /// What the spans refer to.
    pub document: Document,
}

impl ResolvedRecipe {
    pub fn runs_cargo(&self) -> bool {
        matches!(self.method, BuildMethod::Cargo { .. }) || self.uses.contains(&ScriptTool::Cargo)
    }

    pub fn runs_go(&self) -> bool {
        matches!(self.method, BuildMethod::Go { .. }) || self.uses.contains(&ScriptTool::Go)
    }

    /// Such as `zlib.v1.3.1+2.x86_64-linux-gnu`.
    pub fn file_stem(&self) -> String {
        let PackageTable { name, version, revision, .. } = &self.package;
        let revision = if *revision > 0 { format!("+{revision}") } else { String::new() };
        format!("{name}.v{version}{revision}.{}", self.platform)
    }
}

pub enum Source {
    Folder(Location),
    Download(Pin),
    Git(Checkout),
}

/// What is done with a download.
#[derive(PartialEq, Eq, Serialize)]
pub enum Unpacking {
    WithoutTopFolder,
    Whole,
    /// It is copied under this name.
    File(InnerPath),
}

pub struct Patch {
    pub path: InnerPath,
    pub content: Vec<u8>,
    pub span: Range<usize>,
}

#[derive(Clone)]
pub struct Dependency {
    pub name: Name,
    pub constraint: Constraint,
    pub role: DependencyRole,
    /// A run-time dependency that the build does not see.
    pub is_only_for_running: bool,
    pub span: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DependencyRole {
    /// Needed to build it, to test it, and by whoever uses it.
    Runtime,
    Build,
    Test,
    /// Its programs run on the build machine.
    Host,
}

pub type BuildOptions = BTreeMap<Name, OptionValue>;

#[derive(Serialize)]
#[serde(tag = "system", rename_all = "lowercase")]
pub enum BuildMethod {
    Cmake { options: BuildOptions },
    Meson { options: BuildOptions },
    Autotools { options: BuildOptions },
    Make { options: BuildOptions },
    Cargo { options: BuildOptions },
    Go { options: BuildOptions },
    Script { script: String },
}

#[derive(Clone, Default, Serialize)]
pub struct Products {
    pub libraries: Vec<Name>,
    pub executables: Vec<Name>,
    pub files: Vec<InnerPath>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub find: BTreeMap<String, ProductSearch>,
}

#[derive(Serialize)]
pub struct Test {
    pub program: Program,
    pub args: Vec<String>,
    pub env: BTreeMap<Variable, String>,
    pub timeout_seconds: u32,
}

#[derive(Serialize)]
pub enum Program {
    /// One of the products.
    Installed(Name),
    Compiled {
        file_name: String,
        is_cxx: bool,
        flags: Vec<String>,
        /// The platform whose toolchain compiles the test.
        platform: Platform,
        /// The source and the headers beside it.
        #[serde(skip)]
        files: Tree,
    },
}
