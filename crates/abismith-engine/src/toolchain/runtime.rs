//! The headers and libraries that a toolchain's script makes on first use. Only that script can write to them.

mod steps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform};

use super::Packages;
use super::definition::ToolchainDefinition;
use super::{mount, wrappers};
use crate::fetch::Fetcher;
use crate::fetch::artifact::Artifact;
use crate::toolchain::sandbox::layout::{RUNTIME, RUNTIME_SOURCES, SYSROOT, WORKSPACE};
use crate::toolchain::sandbox::{BuildLog, Sandbox, SandboxJob};
use crate::util::catalog::{Catalog, Location};
use crate::util::digest::Sha256;
use crate::util::files::{self, CacheBucket, Tree};
use crate::util::names::{InnerPath, Name};

pub(super) struct RuntimeBuild {
    pub(super) key: Sha256,
    platform: Platform,
    sources: Tree,
    variables: BTreeMap<String, String>,
    packages: Vec<Artifact>,
    /// The wrappers and the names of their tools. A standalone script has none.
    wrappers: Option<(Tree, Vec<Name>)>,
}

impl RuntimeBuild {
    /// Moves the runtime's flags and packages into the definition. `basics` are the shell and the C libraries.
    pub(super) fn plan(
        available: Packages<'_>,
        folder: &Location,
        platform: &Platform,
        definition: &mut ToolchainDefinition,
        glibc: Option<&DottedVersion>,
        basics: &[Artifact],
    ) -> Result<Option<Self>> {
        let Some(runtime) = definition.runtime.take() else { return Ok(None) };
        let mut sources = scripts(available.catalog, folder, &runtime.folder)?;
        for helper in &runtime.helpers {
            let files = scripts(available.catalog, folder, helper)?.0.into_iter();
            sources.0.extend(files.map(|(path, node)| (format!("{helper}/{path}"), node)));
        }
        let variables = runtime.env.into_iter().map(|(name, value)| (name.to_string(), value));
        let variables: BTreeMap<_, _> =
            variables.chain(glibc.map(|floor| ("GLIBC".to_owned(), floor.to_string()))).collect();

        definition.flags.extend(&runtime.flags);
        for name in &runtime.packages {
            if !definition.packages.contains(name) {
                definition.packages.push(name.clone());
            }
        }
        let names = if runtime.standalone { &runtime.packages } else { &definition.packages };
        let mut packages: Vec<_> = names.iter().map(|name| available.get(name)).collect::<Result<_>>()?;
        let wrappers = (!runtime.standalone)
            .then(|| (wrappers::generate(platform, definition), definition.tools.keys().cloned().collect()));
        let compiled_against = basics.iter().filter(|package| wrappers.is_some() && package.mount_point == SYSROOT);
        let key = Sha256::of_inputs(&(
            packages.iter().chain(compiled_against).map(Artifact::key).collect::<Vec<_>>(),
            sources.digest()?,
            &variables,
            wrappers.as_ref().map(|(tree, _)| tree.digest()).transpose()?,
        ));
        packages.extend_from_slice(basics);
        Ok(Some(Self { key, platform: platform.clone(), sources, variables, packages, wrappers }))
    }

    pub(super) fn tree_name(&self) -> String {
        format!("{}-{}-runtime", self.platform, self.key.short())
    }

    /// Returns the host's folder that holds the runtime, building it first if necessary.
    pub(super) fn get_or_build(&self, fetcher: &Fetcher, sandbox: &Sandbox) -> Result<PathBuf> {
        let name = self.tree_name();
        fetcher.cache.tree(&name, |root| self.make(&name, root, fetcher, sandbox))
    }

    fn make(&self, name: &str, root: &Path, fetcher: &Fetcher, sandbox: &Sandbox) -> Result<()> {
        let subject = format!("the runtime of {}", self.platform);
        fetcher.progress.step("Preparing", &format!("{subject}, once"));
        let mut view = mount::shell_view(&self.packages, fetcher)?;
        if let Some((tree, tools)) = &self.wrappers {
            mount::add_wrappers(&mut view, &self.platform, tree, tools, fetcher)?;
        }
        let work = fetcher.cache.writable_path(CacheBucket::Work, name)?;
        files::recreate_folder(&work)?;
        self.sources.write_to(&work.join("sources"))?;
        mount::mount_scratch(&mut view, &work)?;
        view.mount(&work.join("sources"), RUNTIME_SOURCES);
        view.mount_writable(root, RUNTIME)?;
        view.set("OUT", RUNTIME);
        self.variables.iter().for_each(|(name, value)| view.set(name, value));

        let mut log = BuildLog::create(
            &fetcher.cache.writable_path(CacheBucket::Logs, &format!("{name}.log"))?,
            fetcher.progress.clone(),
        )?;
        let job = SandboxJob::shell(&view, WORKSPACE, &format!("bash {RUNTIME_SOURCES}/setup.sh"));
        let exit = sandbox.run_into(&job, &mut steps::StepWatcher::new(&mut log, &*fetcher.progress, &subject))?;
        exit.into_result("the toolchain's set-up", &log)?;
        Ok(files::remove_folder(&work)?)
    }
}

/// The files of a folder beside the platform's file. A file of the user's may also name a built-in folder.
fn scripts(catalog: &Catalog, platform_folder: &Location, name: &InnerPath) -> Result<Tree> {
    let mut folders =
        [platform_folder.clone()].into_iter().chain(catalog.folders("platforms")).map(|folder| folder.join(name));
    let found = folders.find(|folder| folder.join("setup.sh").is_file());
    found.ok_or_else(|| Error::input(format!("{} has no setup.sh", platform_folder.join(name))))?.tree(&|_| false)
}
