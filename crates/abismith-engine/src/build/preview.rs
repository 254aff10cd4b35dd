//! Shows what a build would do and whether it is cached, without running anything.

use std::collections::BTreeMap;

use abismith_platform::Platform;
use serde::Serialize;

use super::inputs::{InputChange, InputHashes};
use super::plan::{Plan, PlannedSource};
use crate::build::BuildCache;
use crate::recipe::{DependencyRole, Products, Program};
use crate::util::digest::Sha256;
use crate::util::names::{InnerPath, Name, Version};

#[derive(Serialize)]
pub struct Preview<'a> {
    pub recipe: &'a Name,
    pub version: &'a Version,
    pub platform: &'a Platform,
    pub key: Sha256,
    pub cached: bool,
    /// The inputs that changed since the last build of this recipe and platform. `None` if this build is cached or is
    /// the first.
    pub changes: Option<Vec<InputChange>>,
    pub toolchain: &'a str,
    pub sources: Vec<String>,
    pub dependencies: Vec<PreviewDependency<'a>>,
    pub folder: &'a InnerPath,
    pub commands: String,
    pub variables: BTreeMap<String, String>,
    pub products: &'a Products,
    pub outputs: Vec<&'a Name>,
    pub tests: Vec<String>,
}

#[derive(Serialize)]
pub struct PreviewDependency<'a> {
    pub name: &'a Name,
    pub version: &'a Version,
    pub role: DependencyRole,
}

impl<'a> Preview<'a> {
    pub fn new(plan: &'a Plan, cache: &BuildCache<'_>) -> Self {
        let (recipe, cached) = (&plan.recipe, cache.intact_record(plan).is_some());
        let last = fs_err::read(cache.last_inputs_path(plan)).ok().filter(|_| !cached);
        let last = last.and_then(|text| serde_json::from_slice::<InputHashes>(&text).ok());
        let sources = plan.sources.iter().zip(&recipe.patches).map(|((source, into), patches)| {
            let origin = match source {
                PlannedSource::Folder(_, listing) => format!("a folder of {} files", listing.0.len()),
                PlannedSource::Download(pin) => format!("{} ({})", pin.origin.file_name(), pin.sha256),
                PlannedSource::Git(git) => format!("commit {}", git.commit),
            };
            let origin = if **into == *"." { origin } else { format!("{origin} into {into}") };
            patches.iter().fold(origin, |text, patch| format!("{text} + {}", patch.path))
        });
        let dependencies = plan.needs.iter().map(|need| PreviewDependency {
            name: need.provider.name(),
            version: need.provider.version(),
            role: need.role,
        });
        let tests = recipe.tests.iter().map(|test| match &test.program {
            Program::Installed(name) => name.to_string(),
            Program::Compiled { file_name, platform, .. } => format!("{file_name} ({platform})"),
        });
        let script = plan.script();
        Self {
            recipe: &recipe.package.name,
            version: &recipe.package.version,
            platform: &recipe.platform,
            key: plan.key,
            cached,
            changes: last.map(|last| plan.named_inputs().since(&last)),
            toolchain: &plan.toolchain.description,
            sources: sources.collect(),
            dependencies: dependencies.collect(),
            folder: &recipe.folder,
            commands: script.text,
            variables: script.variables,
            products: &recipe.products,
            outputs: recipe.outputs.keys().collect(),
            tests: tests.collect(),
        }
    }
}
