//! A recipe for one platform. No selector is left in it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;

use super::{AuditSettings, OptionValue, Output, Package, Sycl};
use crate::artifact::Artifact;
use crate::catalog::Location;
use crate::document::Document;
use crate::error::Error;
use crate::fetch::Pin;
use crate::fetch::git::Checkout;
use crate::files::Tree;
use crate::names::{Constraint, InnerPath, Name, Variable};
use crate::platform::{DottedVersion, Platform};

pub(crate) struct Resolved {
    pub(crate) package: Package,
    pub(crate) platform: Platform,
    /// Each with its folder in the source tree.
    pub(crate) sources: Vec<(Source, InnerPath)>,
    /// For each source, in the same order.
    pub(crate) patches: Vec<Vec<Patch>>,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) method: Method,
    pub(crate) method_span: Range<usize>,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// The locked packages of `tools`.
    pub(crate) tools: Option<Artifact>,
    /// The folder of the source tree that the build starts in.
    pub(crate) folder: InnerPath,
    pub(crate) env: BTreeMap<Variable, String>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) glibc: Option<(DottedVersion, Range<usize>)>,
    pub(crate) sycl: Option<Sycl>,
    pub(crate) products: Products,
    pub(crate) audit: AuditSettings,
    pub(crate) outputs: IndexMap<Name, Output>,
    pub(crate) tests: Vec<Test>,
    /// What is amiss in the recipe, and does not stop a build.
    pub(crate) warnings: Vec<Error>,
    /// What the spans refer to.
    pub(crate) document: Document,
}

impl Resolved {
    /// Such as `zlib.v1.3.1+2.x86_64-linux-gnu`.
    pub(crate) fn file_stem(&self) -> String {
        let Package { name, version, revision, .. } = &self.package;
        let revision = if *revision > 0 { format!("+{revision}") } else { String::new() };
        format!("{name}.v{version}{revision}.{}", self.platform)
    }
}

pub(crate) enum Source {
    Folder(Location),
    Download(Pin),
    Git(Checkout),
}

pub(crate) struct Patch {
    pub(crate) path: InnerPath,
    pub(crate) content: Vec<u8>,
    pub(crate) span: Range<usize>,
}

pub(crate) struct Dependency {
    pub(crate) name: Name,
    pub(crate) constraint: Constraint,
    pub(crate) role: Role,
    pub(crate) span: Range<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// Needed to build it, to test it, and by whoever uses it.
    Runtime,
    Build,
    Test,
}

pub(crate) type Options = BTreeMap<Name, OptionValue>;

#[derive(Serialize)]
#[serde(tag = "system", rename_all = "lowercase")]
pub(crate) enum Method {
    Cmake { options: Options },
    Meson { options: Options },
    Autotools { options: Options },
    Make { options: Options },
    Cargo { options: Options },
    Script { script: String },
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Products {
    pub(crate) libraries: Vec<Name>,
    pub(crate) executables: Vec<Name>,
    pub(crate) files: Vec<InnerPath>,
}

#[derive(Serialize)]
pub(crate) struct Test {
    pub(crate) program: Program,
    pub(crate) args: Vec<String>,
    pub(crate) env: BTreeMap<Variable, String>,
    pub(crate) timeout_seconds: u32,
}

#[derive(Serialize)]
pub(crate) enum Program {
    /// One of the products.
    Installed(Name),
    Compiled {
        file_name: String,
        is_cxx: bool,
        flags: Vec<String>,
        /// Whose toolchain compiles it.
        platform: Platform,
        /// The source and the headers beside it.
        #[serde(skip)]
        files: Tree,
    },
}
