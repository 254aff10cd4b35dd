//! Runs one build in the sandbox, then repairs and packs what it installs.

use std::path::Path;
use std::time::Duration;

use abismith_abi::diagnose::{Finding, Severity};
use abismith_common::{Error, Result, suggest};
use serde::{Deserialize, Serialize};

use super::outputs::{self, SplitOutput};
use super::plan::Plan;
use super::sources::SourceFacts;
use super::workspace::{self, Workspace, WorkspaceState};
use super::{failed_links, systems};
use crate::build::Worker;
use crate::build::package::manifest::Repair;
use crate::build::package::{self, LocatedProducts, Packed};
use crate::build::repair::{self, RepairContext};
use crate::toolchain::mount_scratch;
use crate::toolchain::sandbox::layout::BUILD_SCRIPT;
use crate::toolchain::sandbox::{BuildLog, Exit, SandboxJob};
use crate::util::catalog::Location;
use crate::util::files::{self, FileMode, Node, Tree};

#[derive(Serialize, Deserialize)]
pub(super) struct Compiled {
    pub(super) products: LocatedProducts,
    pub(super) packed: Packed,
    /// Empty unless the recipe has outputs.
    #[serde(default)]
    pub(super) parts: Vec<SplitOutput>,
    #[serde(default)]
    pub(super) repairs: Vec<Repair>,
    #[serde(default)]
    pub(super) source_facts: SourceFacts,
}

/// Why a build failed, with the causes of any link that failed in it.
pub struct BuildFailure {
    pub error: Error,
    pub findings: Vec<Finding>,
}

impl From<Error> for BuildFailure {
    fn from(error: Error) -> Self {
        Self { error, findings: Vec::new() }
    }
}

/// `time_limit` overrides the recipe's.
pub(super) fn compile(
    worker: &Worker<'_>,
    plan: &Plan,
    tarball: &Path,
    log_path: &Path,
    time_limit: Option<Duration>,
) -> Result<Compiled, BuildFailure> {
    let (fetcher, sandbox) = (worker.fetcher, worker.sandbox()?);
    let mut workspace = workspace::prepare(worker, plan, WorkspaceState::Fresh)?;
    let work = workspace.folder.clone();
    fetcher.progress.step("Building", &plan.title());
    let licenses = licenses(plan, &work.join("srcdir"))?;
    let watching = failed_links::watch(&mut workspace.view, &work)?;
    let command = format!("export nproc=${{nproc:-$JOBS}}; {watching} exec bash -e {BUILD_SCRIPT}");
    let time_limit = time_limit.or(plan.recipe.time_limit);
    let job = SandboxJob { time_limit, ..SandboxJob::shell(&workspace.view, &workspace.start, &command) };

    let mut log = BuildLog::create(log_path, fetcher.progress.clone())?;
    let exit = sandbox.run_into(&job, &mut log)?;
    let compiled = match exit.into_result("the build", &log) {
        Ok(()) => repair_and_pack(worker, plan, workspace, licenses, tarball, &mut log).map_err(BuildFailure::from),
        Err(error) if matches!(exit, Exit::TimedOut(_)) => {
            Err(error.help("`timeout` under [build] sets the limit, and --timeout overrides that").into())
        }
        Err(error) => Err(diagnose(error, plan, &workspace, &log, log_path)),
    };
    let compiled = compiled.map_err(|BuildFailure { error, findings }| BuildFailure {
        error: error.help(format!("the build's folders are kept in {}", work.display())),
        findings,
    })?;
    files::remove_folder(&work).map_err(Error::from)?;
    Ok(compiled)
}

/// Tries to work out why a build's script failed.
fn diagnose(error: Error, plan: &Plan, workspace: &Workspace, log: &BuildLog, log_path: &Path) -> BuildFailure {
    let mut findings = failed_links::diagnose(&workspace.view, log_path, plan.toolchain.glibc.as_ref());
    let error = if findings.is_empty() { error } else { log.explained_failure("a link failed") };
    // A misplaced hunk may well be why it failed.
    findings.extend(workspace.source_facts.findings.iter().filter(|it| it.severity != Severity::Note).cloned());
    if plan.recipe.sycl.is_some() {
        findings.extend(systems::name_clashes(&String::from_utf8_lossy(&fs_err::read(log_path).unwrap_or_default())));
    }
    BuildFailure { error, findings }
}

fn repair_and_pack(
    worker: &Worker<'_>,
    plan: &Plan,
    Workspace { folder: work, dependencies, source_facts, .. }: Workspace,
    licenses: Tree,
    tarball: &Path,
    log: &mut BuildLog,
) -> Result<Compiled> {
    let (fetcher, sandbox, recipe) = (worker.fetcher, worker.sandbox()?, &plan.recipe);
    let mut installed = dependencies.installed_over(&work.join("destdir"))?;
    // A repair edits a separate copy for each name, so hard links are recorded first.
    let links = installed.hard_links()?;
    if outputs::splits_debug_symbols(recipe) {
        // Use a fresh view. The build's own could run the build's code again, which could swap a listed file for a link
        // to a host file.
        let mut view = plan.toolchain.view(fetcher, sandbox)?;
        mount_scratch(&mut view, &work.join("debug-scratch"))?;
        outputs::split_debug_symbols(&mut installed, view, sandbox, &work.join("debug"), log)?;
    }
    let context = RepairContext { fetcher, sandbox, folder: &work.join("repair"), log };
    let repairs = repair::repair(&mut installed, &recipe.platform, &worker.unpacked_dependencies(plan)?, context)?;
    add_licenses(&mut installed, licenses)?;
    let (products, _) = package::locate(&recipe.products, recipe.platform.system(), &installed);
    let parts = outputs::pack_parts(&installed, &links, recipe, tarball)?;
    Ok(Compiled { products, packed: package::pack(&installed, &links, tarball)?, parts, repairs, source_facts })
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
            FileMode::Plain,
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
                "the licence cannot go in {parent}, which the build installed as a file or a link"
            )));
        }
        installed.0.insert(path, license);
    }
    Ok(())
}
