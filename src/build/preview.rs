//! What a build would do, and what the cache has of it, without running anything.

use std::collections::BTreeMap;

use serde::Serialize;

use super::inputs::{Difference, Inputs};
use super::plan::{Plan, Source};
use super::{Builder, script};
use crate::digest::Sha256;
use crate::names::{InnerPath, Name, Version};
use crate::package::PackedFile;
use crate::platform::Platform;
use crate::recipe::{Products, Program, Role};

#[derive(Serialize)]
pub(crate) struct Preview<'a> {
    pub(crate) recipe: &'a Name,
    pub(crate) version: &'a Version,
    pub(crate) platform: &'a Platform,
    pub(crate) key: Sha256,
    pub(crate) cached: bool,
    /// Since the last build of this recipe and platform, if this one is not cached and there was one.
    pub(crate) changes: Option<Vec<Difference>>,
    pub(crate) toolchain: &'a str,
    pub(crate) sources: Vec<String>,
    pub(crate) dependencies: Vec<Needed<'a>>,
    pub(crate) folder: &'a InnerPath,
    pub(crate) commands: String,
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) products: &'a Products,
    pub(crate) outputs: Vec<&'a Name>,
    pub(crate) tests: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Needed<'a> {
    pub(crate) name: &'a Name,
    pub(crate) version: &'a Version,
    pub(crate) role: Role,
}

impl Builder<'_> {
    pub(crate) fn preview<'p>(&self, plan: &'p Plan) -> Preview<'p> {
        let (recipe, cached) = (&plan.recipe, self.intact_record(plan).is_some());
        let last = fs_err::read(self.last_inputs_path(plan)).ok().filter(|_| !cached);
        let last = last.and_then(|text| serde_json::from_slice::<Inputs>(&text).ok());
        let sources = plan.sources.iter().zip(&recipe.patches).map(|((source, into), patches)| {
            let origin = match source {
                Source::Folder(_, listing) => format!("a folder of {} files", listing.0.len()),
                Source::Download(pin) => format!("{} ({})", pin.origin.file_name(), pin.sha256),
                Source::Git(git) => format!("commit {}", git.commit),
            };
            let origin = if **into == *"." { origin } else { format!("{origin} into {into}") };
            patches.iter().fold(origin, |text, patch| format!("{text} + {}", patch.path))
        });
        let dependencies = plan.needs.iter().map(|need| Needed {
            name: need.provider.name(),
            version: need.provider.version(),
            role: need.role,
        });
        let tests = recipe.tests.iter().map(|test| match &test.program {
            Program::Installed(name) => name.to_string(),
            Program::Compiled { file_name, platform, .. } => format!("{file_name} ({platform})"),
        });
        Preview {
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
            commands: script::text(recipe, &plan.setup),
            variables: script::variables(recipe, &plan.toolchain, &plan.setup),
            products: &recipe.products,
            outputs: recipe.outputs.keys().collect(),
            tests: tests.collect(),
        }
    }

    /// The files of the plan's cached build, whether or not it passed its audit.
    pub(crate) fn cached_files(&self, plan: &Plan) -> Option<Vec<PackedFile>> {
        Some(self.intact_record(plan)?.compiled.packed.files)
    }
}
