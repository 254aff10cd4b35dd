//! Runs a runtime's script, unless a cache has its result.

use std::path::{Path, PathBuf};

use abismith_common::Result;

use super::{RuntimeBuild, sharing, steps};
use crate::fetch::remote::SharedCache;
use crate::fetch::{Fetcher, artifact};
use crate::toolchain::mount;
use crate::toolchain::on_demand::READY;
use crate::toolchain::sandbox::layout::{RUNTIME_SOURCES, WORKSPACE};
use crate::toolchain::sandbox::{BuildLog, Sandbox, SandboxJob};
use crate::util::files::{self, CacheBucket};

/// What it takes to get a runtime that the cache lacks.
#[derive(Clone, Copy)]
pub struct RuntimeMaker<'a> {
    pub fetcher: &'a Fetcher,
    pub sandbox: &'a Sandbox,
    /// The shared cache, if runtimes may be taken from it.
    pub take_from: Option<&'a SharedCache>,
    pub give_to: Option<&'a SharedCache>,
}

impl RuntimeMaker<'_> {
    /// Returns the host's folder that holds the runtime.
    pub(in crate::toolchain) fn get(&self, runtime: &RuntimeBuild) -> Result<PathBuf> {
        let (name, cache) = (runtime.tree_name(), &self.fetcher.cache);
        let subject = match &runtime.part {
            Some(part) => format!("the runtime `{part}` of {}", runtime.platform),
            None => format!("the runtime of {}", runtime.platform),
        };
        let folder = cache.tree(&name, |root| {
            if self.take_from.is_some_and(|shared| sharing::fetch(shared, self.fetcher, &name, &subject, root)) {
                return Ok(());
            }
            files::recreate_folder(root)?;
            self.make(runtime, &subject, root)
        })?;
        if let Some(shared) = self.give_to {
            sharing::share(shared, self.fetcher, &name, &subject, &folder);
        }
        Ok(folder)
    }

    fn make(&self, runtime: &RuntimeBuild, subject: &str, root: &Path) -> Result<()> {
        let (fetcher, name) = (self.fetcher, runtime.tree_name());
        artifact::install(fetcher, &Vec::from_iter(&runtime.packages), &[])?;
        let mut view = mount::shell_view(&runtime.packages, &runtime.links, fetcher)?;
        for need in &runtime.needs {
            view.mount(&self.get(need)?, &need.mount_point());
        }
        fetcher.progress.step("Preparing", &format!("{subject}, once"));
        if let Some((tree, tools)) = &runtime.wrappers {
            mount::add_wrappers(&mut view, &runtime.platform, tree, tools, fetcher)?;
        }
        let work = fetcher.cache.writable_path(CacheBucket::Work, &name)?;
        files::recreate_folder(&work)?;
        runtime.sources.write_to(&work.join("sources"))?;
        mount::mount_scratch(&mut view, &work)?;
        view.mount(&work.join("sources"), RUNTIME_SOURCES);
        view.mount_writable(root, &runtime.mount_point())?;
        view.set("OUT", runtime.mount_point());
        runtime.variables.iter().for_each(|(name, value)| view.set(name, value));

        let log = fetcher.cache.writable_path(CacheBucket::Logs, &format!("{name}.log"))?;
        let mut log = BuildLog::create(&log, fetcher.progress.clone())?;
        let command = vec!["/bin/bash".to_owned(), format!("{RUNTIME_SOURCES}/{}", runtime.script)];
        let job = SandboxJob { view: &view, folder: WORKSPACE, command, time_limit: None };
        let exit = self.sandbox.run_into(&job, &mut steps::StepWatcher::new(&mut log, &*fetcher.progress, subject))?;
        exit.into_result("the toolchain's set-up", &log)?;
        if runtime.demand.is_some() {
            fs_err::write(files::prepare_path(root, READY)?, "")?;
        }
        Ok(files::remove_folder(&work)?)
    }
}
