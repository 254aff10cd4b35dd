//! Runs one build in the sandbox, then repairs and packs what it installs.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::script::{self, SOURCE_TREE};
use super::{Builder, crates, failed_links, systems};
use crate::artifact;
use crate::catalog::Location;
use crate::diagnose::Finding;
use crate::error::{Error, Result};
use crate::files::{self, Bucket, Node, Tree};
use crate::package::manifest::Repair;
use crate::package::{self, Located, Packed};
use crate::recipe::{Method, Role};
use crate::repair::{self, Workshop};
use crate::sandbox::{Job, Log, View};
use crate::suggest;
use crate::toolchain::{PREFIX, mount_scratch};

#[derive(Serialize, Deserialize)]
pub(super) struct Compiled {
    pub(super) products: Located,
    pub(super) packed: Packed,
    pub(super) repairs: Vec<Repair>,
}

impl Builder<'_> {
    /// If a link fails, its cause is added to `findings`.
    pub(super) fn compile(
        &self,
        plan: &Plan,
        tarball: &Path,
        log_path: &Path,
        findings: &mut Vec<Finding>,
    ) -> Result<Compiled> {
        let (fetcher, sandbox, recipe) = (self.fetcher, self.sandbox()?, &plan.recipe);
        artifact::install(fetcher, &plan.artifacts(Role::Build), &plan.downloads())?;
        let mut view = plan.toolchain.view(fetcher, sandbox)?;
        fetcher.reporter.step("Building", &plan.title());

        let work = fetcher.cache.writable_path(Bucket::Work, &super::entry_name(plan))?;
        let (sources, prefix) = (work.join("srcdir"), work.join("destdir"));
        files::fresh_folder(&work)?;
        self.lay_out_sources(plan, &sources)?;
        let licenses = licenses(plan, &sources)?;
        let dependencies = self.dependencies(&plan.providers(Role::Build))?;
        dependencies.link_into(&prefix)?;
        for usual in ["bin", "include", "lib"] {
            files::make_folder(&prefix, usual)?;
        }
        if !sources.join(&*recipe.folder).is_dir() {
            return Err(Error::failed(format!("the sources have no folder {}, which [build] names", recipe.folder)));
        }
        files::settle_folders(&sources)?;
        files::settle_folders(&prefix)?;
        fs_err::write(work.join("build.sh"), script::text(recipe, &plan.setup))?;

        mount_scratch(&mut view, &work)?;
        // As mounts of their own, these two cannot be swapped for links to somewhere else.
        view.mount_writable(&sources, SOURCE_TREE)?;
        view.mount_writable(&prefix, PREFIX)?;
        view.mount(&work.join("build.sh"), "/opt/build.sh");
        view.extend(&dependencies.mounts);
        self.mount_setup(plan, &sources, &work, &mut view)?;
        script::variables(recipe, &plan.toolchain, &plan.setup).iter().for_each(|(name, value)| view.set(name, value));
        let folder = format!("{SOURCE_TREE}/{}", recipe.folder);
        let watching = failed_links::watch(&mut view, &work)?;
        let command = format!("export nproc=${{nproc:-$JOBS}}; {watching} exec bash -e /opt/build.sh");
        let job = Job::shell(&view, folder.trim_end_matches("/."), &command);

        let mut log = Log::create(log_path, fetcher.reporter.clone())?;
        let ran = sandbox.run("the build", &job, &mut log).map_err(|error| {
            let causes = failed_links::diagnose(&view, log_path);
            let error = if causes.is_empty() { error } else { log.explained_failure("a link failed") };
            findings.extend(causes);
            error
        });
        let packed = ran.and_then(|()| {
            let mut installed = dependencies.installed_over(&prefix)?;
            let workshop = Workshop { fetcher, sandbox, folder: &work.join("repair"), log: &mut log };
            let repairs =
                repair::repair(&mut installed, &recipe.platform, &self.unpacked_dependencies(plan)?, workshop)?;
            add_licenses(&mut installed, licenses)?;
            let (products, _) = package::locate(&recipe.products, recipe.platform.system(), &installed);
            Ok(Compiled { products, packed: package::pack(&installed, tarball)?, repairs })
        });
        let packed =
            packed.map_err(|error| error.help(format!("the build's folders are kept in {}", work.display())))?;
        files::remove_folder(&work)?;
        Ok(packed)
    }

    /// Mounts what the build system and the recipe's `tools` add to the toolchain.
    pub(super) fn mount_setup(&self, plan: &Plan, sources: &Path, work: &Path, view: &mut View) -> Result<()> {
        for package in &plan.setup.packages {
            view.mount(&package.unpacked(self.fetcher)?, &package.mount_point);
        }
        if !plan.setup.files.0.is_empty() {
            plan.setup.files.write_to(&work.join("system"))?;
            view.mount(&work.join("system"), systems::MOUNT_POINT);
        }
        if matches!(plan.recipe.method, Method::Cargo { .. }) {
            crates::lay_out(self.fetcher, &crates::fetch(self.fetcher, plan, sources)?, &work.join("crates"))?;
            view.mount(&work.join("crates"), systems::CRATES);
        }
        Ok(())
    }
}

/// Read before the build starts, which could otherwise change them or link them to a file of the host.
fn licenses(plan: &Plan, sources: &Path) -> Result<Tree> {
    let package = &plan.recipe.package;
    let mut tree = Tree::default();
    for path in &package.license_files {
        let file = sources.join(&**path);
        if !file.is_file() {
            let names = Location::Disk(file.parent().unwrap_or(sources).to_owned()).names();
            return Err(Error::failed(format!("the sources have no licence file {path}"))
                .help(suggest::advice(path.file_name(), names)));
        }
        let shares_its_name =
            package.license_files.iter().any(|other| other != path && other.file_name() == path.file_name());
        let name = if shares_its_name { path } else { path.file_name() };
        tree.add_file(
            format!("share/licenses/{}/{name}", package.name),
            fs_err::read(files::resolve_inside(sources, &file)?)?,
            false,
        );
    }
    Ok(tree)
}

fn add_licenses(installed: &mut Tree, licenses: Tree) -> Result<()> {
    for (path, license) in licenses.0 {
        let mut parents = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        if let Some(parent) =
            parents.find(|parent| matches!(installed.0.get(*parent), Some(Node::File { .. } | Node::Link(_))))
        {
            return Err(Error::failed(format!(
                "the licence cannot go in {parent}, which the build did not leave as a folder"
            )));
        }
        installed.0.insert(path, license);
    }
    Ok(())
}
