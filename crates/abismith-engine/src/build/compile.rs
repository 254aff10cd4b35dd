//! Runs one build in the sandbox, then repairs and packs what it installs.

use std::path::Path;

use abismith_abi::diagnose::{Finding, Severity};
use abismith_common::{Error, Result, suggest};
use serde::{Deserialize, Serialize};

use super::outputs::{self, Part};
use super::plan::Plan;
use super::sources::SourceFacts;
use super::workspace::Workspace;
use super::{Builder, failed_links, systems};
use crate::build::package::manifest::Repair;
use crate::build::package::{self, Located, Packed};
use crate::build::repair::{self, Workshop};
use crate::toolchain::mount_scratch;
use crate::toolchain::sandbox::layout::BUILD_SCRIPT;
use crate::toolchain::sandbox::{Exit, Job, Log};
use crate::util::catalog::Location;
use crate::util::files::{self, Node, Tree};

#[derive(Serialize, Deserialize)]
pub(super) struct Compiled {
    pub(super) products: Located,
    pub(super) packed: Packed,
    /// Empty unless the recipe has outputs.
    #[serde(default)]
    pub(super) parts: Vec<Part>,
    #[serde(default)]
    pub(super) repairs: Vec<Repair>,
    #[serde(default)]
    pub(super) source_facts: SourceFacts,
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
        let Workspace { folder: work, mut view, start, dependencies, source_facts } = self.workspace(plan, false)?;
        fetcher.progress.step("Building", &plan.title());
        let licenses = licenses(plan, &work.join("srcdir"))?;
        let watching = failed_links::watch(&mut view, &work)?;
        let command = format!("export nproc=${{nproc:-$JOBS}}; {watching} exec bash -e {BUILD_SCRIPT}");
        let job = Job { time_limit: self.time_limit.or(recipe.time_limit), ..Job::shell(&view, &start, &command) };

        let mut log = Log::create(log_path, fetcher.progress.clone())?;
        let exit = sandbox.run_into(&job, &mut log)?;
        let ran = exit.into_result("the build", &log).map_err(|error| {
            if let Exit::TimedOut(_) = exit {
                return error.help("`timeout` under [build] sets the limit, and --timeout overrides that");
            }
            let causes = failed_links::diagnose(&view, log_path, plan.toolchain.glibc.as_ref());
            let error = if causes.is_empty() { error } else { log.explained_failure("a link failed") };
            findings.extend(causes);
            // A misplaced hunk may well be why it failed.
            findings.extend(source_facts.findings.iter().filter(|it| it.severity != Severity::Note).cloned());
            if recipe.sycl.is_some() {
                findings
                    .extend(systems::clashes(&String::from_utf8_lossy(&fs_err::read(log_path).unwrap_or_default())));
            }
            error
        });
        let packed = ran.and_then(|()| {
            let mut installed = dependencies.installed_over(&work.join("destdir"))?;
            // A repair edits a copy for each name, so the names of one file are noted first.
            let links = installed.hard_links()?;
            if outputs::splits_debug_symbols(recipe) {
                // The build's own view would let it run again, and swap a listed file for a link to the host's.
                let mut view = plan.toolchain.view(fetcher, sandbox)?;
                mount_scratch(&mut view, &work.join("debug-scratch"))?;
                outputs::split_debug_symbols(&mut installed, view, sandbox, &work.join("debug"), &mut log)?;
            }
            let workshop = Workshop { fetcher, sandbox, folder: &work.join("repair"), log: &mut log };
            let repairs =
                repair::repair(&mut installed, &recipe.platform, &self.unpacked_dependencies(plan)?, workshop)?;
            add_licenses(&mut installed, licenses)?;
            let (products, _) = package::locate(&recipe.products, recipe.platform.system(), &installed);
            let parts = outputs::pack_parts(&installed, &links, recipe, tarball)?;
            Ok(Compiled { products, packed: package::pack(&installed, &links, tarball)?, parts, repairs, source_facts })
        });
        let packed =
            packed.map_err(|error| error.help(format!("the build's folders are kept in {}", work.display())))?;
        files::remove_folder(&work)?;
        Ok(packed)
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
