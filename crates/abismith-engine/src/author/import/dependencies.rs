//! The dependencies of one build of an imported recipe.

use std::collections::{BTreeMap, BTreeSet};

use super::builds::ImportedBuild;
use super::declared::{DeclaredDependency, DeclaredRole};
use super::tables::{Entries, key};
use super::{Losses, tools};
use crate::author::toml_string;
use crate::toolchain::Host;

/// The toolchain has its own libraries for the compilers, and for OpenMP where it has that at all.
const OF_THE_TOOLCHAIN: [&str; 2] = ["CompilerSupportLibraries", "LLVMCompilerRT"];
pub(super) const TABLES: [(DeclaredRole, &str); 4] = [
    (DeclaredRole::Always, "dependencies"),
    (DeclaredRole::Build, "build-dependencies"),
    (DeclaredRole::Host, "host-dependencies"),
    (DeclaredRole::Run, "run-dependencies"),
];

/// The names of recipes, each with a constraint on its version.
pub(super) type Constraints = BTreeSet<(String, String)>;

#[derive(Default)]
pub(super) struct ImportedDependencies<'a> {
    recipes: BTreeMap<(DeclaredRole, &'a str), String>,
    pub(super) tools: BTreeSet<&'static str>,
    /// Those that are not JLLs, each with its UUID.
    pub(super) julia_packages: BTreeMap<&'a str, &'a str>,
}

impl<'a> ImportedDependencies<'a> {
    pub(super) fn of(build: &ImportedBuild<'a>, losses: &mut Losses) -> Self {
        let mut found = Self::default();
        let is_used = |it: &&DeclaredDependency| it.is_used_on.get(build.place) == Some(&true);
        for dependency in build.call.dependencies.iter().filter(is_used) {
            let name = dependency.name.strip_suffix("_jll");
            let tools = name.filter(|_| dependency.kind == DeclaredRole::Host).and_then(tools::conda_packages);
            match (name, tools) {
                (_, Some(tools)) => found.tools.extend(tools),
                (Some(name), _) if OF_THE_TOOLCHAIN.contains(&name) => {}
                // BinaryBuilder runs an earlier release. A build for the build machine can run its own programs.
                (Some(name), _) if name == build.call.name && build.platform.untagged() == Host::platform() => {}
                (Some(name), _) => {
                    let constraint = Vec::from_iter(dependency.ranges.iter().map(ToString::to_string)).join("|");
                    found.recipes.insert((dependency.kind, name), constraint);
                }
                (None, _) if dependency.uuid.is_empty() => {
                    losses.add(format!(
                        "its dependency {} is left out, as it is no JLL and has no UUID",
                        dependency.name
                    ));
                }
                (None, _) => _ = found.julia_packages.insert(&dependency.name, &dependency.uuid),
            }
        }
        found
    }

    pub(super) fn constraints(&self) -> impl Iterator<Item = (String, String)> {
        self.recipes.iter().map(|((_, name), constraint)| ((*name).to_owned(), constraint.clone()))
    }

    pub(super) fn table(&self, role: DeclaredRole) -> Entries {
        let of_role = self.recipes.iter().filter(|((kind, _), _)| *kind == role);
        of_role.map(|((_, name), constraint)| (key(name), toml_string(constraint))).collect()
    }
}
