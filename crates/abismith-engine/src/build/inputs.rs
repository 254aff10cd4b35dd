//! The named inputs that determine a build's tarball. They give the cache key, and comparing two sets shows why a build
//! runs again.

use std::collections::{BTreeMap, HashSet};

use abismith_common::Result;
use abismith_common::string_enum;
use serde::{Deserialize, Serialize};

use super::plan::{PlannedDependency, PlannedSource, Provider, closure};
use super::script;
use super::systems::Setup;
use crate::recipe::{DependencyRole, ResolvedRecipe, Unpacking};
use crate::toolchain::Toolchain;
use crate::util::digest::Sha256;
use crate::util::names::InnerPath;

/// Raise this when a change to abismith gives a different tarball from the same inputs.
const BUILD_RULES: u32 = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct InputHashes(BTreeMap<String, Sha256>);

#[derive(Serialize)]
pub struct InputChange {
    pub input: String,
    pub change: ChangeKind,
}

string_enum! {
    /// How an input or a file has changed since an earlier build.
    pub enum ChangeKind {
        Changed = "changed",
        Added = "added",
        Removed = "removed",
        /// Only a file's execute bit differs.
        Mode = "mode",
    }
}

impl InputHashes {
    pub(super) fn new(
        recipe: &ResolvedRecipe,
        toolchain: &Toolchain,
        setup: &Setup,
        sources: &[(PlannedSource, InnerPath)],
    ) -> Result<Self> {
        let mut inputs = Self::default();
        inputs.add("abismith's rules for building", BUILD_RULES);
        inputs.add("name, version or revision", recipe.file_stem());
        inputs.add("licence files", &recipe.package.license_files);
        inputs.add("outputs", &recipe.outputs);
        inputs.add("build commands", (script::text(recipe, setup), &recipe.folder, setup.files.digest()?));
        inputs.add("toolchain", toolchain.key);
        for (name, value) in script::variables(recipe, toolchain, setup) {
            inputs.add(format!("variable {name}"), value);
        }
        for (place, package) in setup.packages.iter().enumerate() {
            inputs.add(format!("tool {}", package.name), (place, package.key()));
        }
        for (number, ((source, into), patches)) in (1..).zip(sources.iter().zip(&recipe.patches)) {
            let name = format!("source {number}");
            match source {
                PlannedSource::Download(pin) => inputs.add(&name, (pin.sha256, pin.origin.file_name(), into)),
                PlannedSource::Git(git) => inputs.add(&name, (&git.commit, git.submodules, into)),
                PlannedSource::Folder(_, listing) => {
                    inputs.add(&name, into);
                    listing.0.iter().for_each(|(path, kind, hash)| inputs.add(format!("{name}: {path}"), (kind, hash)));
                }
            }
            if let Some(unpacking) = recipe.unpacking.get(number - 1).filter(|it| **it != Unpacking::WithoutTopFolder) {
                inputs.add(format!("{name}: unpacking"), unpacking);
            }
            for (number, patch) in (1..).zip(patches) {
                inputs.add(format!("{name}, patch {number}: {}", patch.path), Sha256::of_bytes(&patch.content));
            }
        }
        Ok(inputs)
    }

    pub(super) fn with_dependencies(&self, needs: &[PlannedDependency]) -> Self {
        let mut inputs = self.clone();
        let at_run_time: HashSet<_> = closure(needs, DependencyRole::Runtime).into_iter().map(Provider::name).collect();
        for (place, provider) in closure(needs, DependencyRole::Build).into_iter().enumerate() {
            // Order matters, as the nearer dependency wins when two have the same file. Role matters, as repairs point
            // only at run-time dependencies.
            let role = (place, at_run_time.contains(&provider.name()));
            inputs.add(format!("dependency {}", provider.name()), (provider.key(), role));
        }
        for provider in closure(needs, DependencyRole::Host) {
            inputs.add(format!("host dependency {}", provider.name()), provider.key());
        }
        inputs
    }

    /// A manifest records the products too, though they are no part of the key.
    pub(super) fn with_products(mut self, recipe: &ResolvedRecipe) -> Self {
        self.add("products", &recipe.products);
        self
    }

    fn add(&mut self, name: impl Into<String>, value: impl Serialize) {
        self.0.insert(name.into(), Sha256::of_inputs(&value));
    }

    /// A dependency's key covers its own dependencies, so the direct ones are enough, however deep the graph is.
    pub(super) fn key(&self, needs: &[PlannedDependency]) -> Sha256 {
        let for_building = needs.iter().filter(|need| need.role != DependencyRole::Test && !need.is_only_for_running);
        let direct: Vec<_> = for_building.map(|need| (need.role, need.provider.name(), need.provider.key())).collect();
        Sha256::of_inputs(&(self, direct))
    }

    pub(super) fn since(&self, earlier: &Self) -> Vec<InputChange> {
        let difference = |input: &String, change| InputChange { input: input.clone(), change };
        let present = self.0.iter().filter_map(|(name, now)| match earlier.0.get(name) {
            None => Some(difference(name, ChangeKind::Added)),
            Some(then) => (then != now).then(|| difference(name, ChangeKind::Changed)),
        });
        let gone = earlier
            .0
            .keys()
            .filter(|name| !self.0.contains_key(*name))
            .map(|name| difference(name, ChangeKind::Removed));
        present.chain(gone).collect()
    }
}
