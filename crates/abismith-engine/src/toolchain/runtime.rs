//! The headers and libraries that a toolchain's scripts make on first use. Only those scripts can write to them.

mod make;
mod sharing;
mod steps;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform};

use super::definition::{Demand, RuntimeDefinition, ToolchainDefinition};
use super::{Packages, wrappers};
use crate::fetch::artifact::Artifact;
use crate::toolchain::sandbox::layout::{self, RUNTIME, SYSROOT};
use crate::util::catalog::Location;
use crate::util::digest::Sha256;
use crate::util::files::Tree;
use crate::util::names::{InnerPath, Name};

pub use make::RuntimeMaker;

const DEFAULT_SCRIPT: &str = "setup.sh";

/// The main runtime, or one of its parts.
pub(super) struct RuntimeBuild {
    pub(super) key: Sha256,
    /// `None` for the main runtime.
    pub(super) part: Option<Name>,
    pub(super) demand: Option<Demand>,
    pub(super) packages: Vec<Artifact>,
    platform: Platform,
    sources: Tree,
    script: String,
    variables: BTreeMap<String, String>,
    links: BTreeMap<String, String>,
    needs: Vec<Arc<Self>>,
    /// The wrappers and the names of their tools. A standalone script has none.
    wrappers: Option<(Tree, Vec<Name>)>,
}

/// What all the runtimes of one toolchain are planned from.
pub(super) struct RuntimePlanner<'a> {
    pub(super) available: Packages<'a>,
    /// The folder of the platform's file.
    pub(super) folder: &'a Location,
    pub(super) platform: &'a Platform,
    pub(super) glibc: Option<&'a DottedVersion>,
    /// The shell and the C libraries.
    pub(super) basics: &'a [Artifact],
}

impl RuntimePlanner<'_> {
    /// The main runtime and then its parts. Their flags and packages move into the definition.
    pub(super) fn plan(&self, definition: &mut ToolchainDefinition) -> Result<Vec<Arc<RuntimeBuild>>> {
        let main = definition.runtime.take().map(|runtime| (None, runtime));
        let parts = std::mem::take(&mut definition.parts).into_iter().map(|(name, part)| (Some(name), part));
        let mut planned = Vec::new();
        for (part, runtime) in main.into_iter().chain(parts) {
            planned.push(Arc::new(self.plan_one(part, runtime, definition, &planned)?));
        }
        Ok(planned)
    }

    fn plan_one(
        &self,
        part: Option<Name>,
        runtime: RuntimeDefinition,
        definition: &mut ToolchainDefinition,
        earlier: &[Arc<RuntimeBuild>],
    ) -> Result<RuntimeBuild> {
        let script = runtime.script.as_deref().unwrap_or(DEFAULT_SCRIPT);
        let mut sources = self.scripts(&runtime.folder, script)?;
        for helper in &runtime.helpers {
            let files = self.scripts(helper, DEFAULT_SCRIPT)?.0.into_iter();
            sources.0.extend(files.map(|(path, node)| (format!("{helper}/{path}"), node)));
        }
        if let Some(name) = runtime.needs.iter().find(|name| earlier.iter().all(|it| it.part.as_ref() != Some(name))) {
            return Err(Error::input(format!("a part of {} needs `{name}`, which is no earlier part", self.platform))
                .help(format!("define `parts.{name}` before it, in {}", self.folder)));
        }
        let is_needed = |other: &&Arc<RuntimeBuild>| other.part.as_ref().is_none_or(|it| runtime.needs.contains(it));
        let needs: Vec<_> = earlier.iter().filter(is_needed).cloned().collect();

        let mut variables: BTreeMap<_, _> = needs.iter().flat_map(|need| need.variables.clone()).collect();
        variables.extend(runtime.env.iter().map(|(name, value)| (name.to_string(), value.clone())));
        variables.extend(self.glibc.map(|floor| ("GLIBC".to_owned(), floor.to_string())));

        definition.flags.extend(&runtime.flags);
        let demand = runtime.on_demand.filter(|_| part.is_some());
        let mut names = definition.packages.clone();
        names.extend(runtime.packages.iter().filter(|name| !definition.packages.contains(name)).cloned());
        // A runtime may link to the files of its packages. One that is made on demand may not, as they come late too.
        if demand.is_none() {
            definition.packages.clone_from(&names);
        }
        let names = if runtime.standalone { &runtime.packages } else { &names };
        let mut packages: Vec<_> =
            names.iter().map(|name| self.available.for_target(name, self.platform)).collect::<Result<_>>()?;
        let wrappers = (!runtime.standalone)
            .then(|| (wrappers::generate(self.platform, definition, ""), definition.tools.keys().cloned().collect()));
        let compiled_against = self.basics.iter().filter(|it| wrappers.is_some() && it.mount_point == SYSROOT);
        let inputs = packages.iter().chain(compiled_against).map(Artifact::key).collect::<Vec<_>>();
        // What a needed runtime links to must be there too.
        for package in needs.iter().filter(|need| need.demand.is_none()).flat_map(|it| &it.packages).chain(self.basics)
        {
            if packages.iter().all(|other| other.mount_point != package.mount_point) {
                packages.push(package.clone());
            }
        }
        let mut links = definition.links.clone();
        links.retain(|_, target| packages.iter().any(|package| Path::new(target).starts_with(&package.mount_point)));
        let key = Sha256::of_inputs(&(
            inputs,
            (sources.digest()?, script),
            (&variables, &links, &part),
            wrappers.as_ref().map(|(tree, _)| tree.digest()).transpose()?,
            needs.iter().map(|need| need.key).collect::<Vec<_>>(),
        ));
        let (platform, script) = (self.platform.clone(), script.to_owned());
        Ok(RuntimeBuild { key, part, demand, packages, platform, sources, script, variables, links, needs, wrappers })
    }

    /// The files of a folder beside the platform's file. A file of the user's may also name a built-in folder.
    fn scripts(&self, name: &InnerPath, script: &str) -> Result<Tree> {
        let folders = [self.folder.clone()].into_iter().chain(self.available.catalog.folders("platforms"));
        let found = folders.map(|folder| folder.join(name)).find(|folder| folder.join(script).is_file());
        found.ok_or_else(|| Error::input(format!("{} has no {script}", self.folder.join(name))))?.tree(&|_| false)
    }
}

impl RuntimeBuild {
    pub(super) fn tree_name(&self) -> String {
        let part = self.part.as_ref().map(|name| format!("{name}-")).unwrap_or_default();
        format!("{}-{}-{part}runtime", self.platform, self.key.short())
    }

    pub(super) fn mount_point(&self) -> String {
        self.part.as_ref().map_or(RUNTIME.to_owned(), |name| layout::part(name))
    }
}
