//! Runs one build in the sandbox, then repairs and packs what it installs.

use std::path::Path;
use std::time::Duration;

use abismith_abi::diagnose::{Finding, Severity};
use abismith_common::{Error, Result};
use serde::{Deserialize, Serialize};

use super::outputs::{self, SplitOutput};
use super::plan::Plan;
use super::sources::SourceFacts;
use super::workspace::{self, Workspace, WorkspaceState};
use super::{Reuse, compiler_cache, failed_links, licenses, systems};
use crate::build::Worker;
use crate::build::package::manifest::Repair;
use crate::build::package::{self, Packed};
use crate::build::repair::{self, RepairContext};
use crate::toolchain::mount_scratch;
use crate::toolchain::sandbox::layout::BUILD_SCRIPT;
use crate::toolchain::sandbox::{BuildLog, Exit, SandboxJob};
use crate::util::files::{self, Tree};

#[derive(Serialize, Deserialize)]
pub(super) struct Compiled {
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
    reuse: Reuse,
) -> Result<Compiled, BuildFailure> {
    let (fetcher, sandbox) = (worker.fetcher, worker.sandbox()?);
    let mut workspace = workspace::prepare(worker, plan, WorkspaceState::Fresh)?;
    let work = workspace.folder.clone();
    fetcher.progress.step("Building", &plan.title());
    let licenses = licenses::read(plan, &work.join("srcdir"))?;
    let watching = failed_links::watch(&mut workspace.view, &work)?;
    let command = format!("export nproc=${{nproc:-$JOBS}}; {watching} exec bash -e {BUILD_SCRIPT}");
    let time_limit = time_limit.or(plan.recipe.time_limit);
    if reuse == Reuse::Cached {
        compiler_cache::mount(worker, plan, &mut workspace.view)?;
    }
    let mut parts = workspace.serve_parts(worker, plan)?;
    if time_limit.is_some() {
        parts.supply_all()?;
    }
    let job = SandboxJob { time_limit, ..SandboxJob::shell(&workspace.view, &workspace.start, &command) };

    let mut log = BuildLog::create(log_path, fetcher.progress.clone())?;
    let exit = parts.during(|| sandbox.run_into(&job, &mut log))?;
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
        let mut view = plan.toolchain.view(worker.runtime_maker()?)?;
        mount_scratch(&mut view, &work.join("debug-scratch"))?;
        outputs::split_debug_symbols(&mut installed, view, sandbox, &work.join("debug"), log)?;
    }
    let context = RepairContext { fetcher, sandbox, folder: &work.join("repair"), log };
    let repairs = repair::repair(&mut installed, &recipe.platform, &worker.unpacked_dependencies(plan)?, context)?;
    licenses::add(&mut installed, licenses)?;
    let parts = outputs::pack_parts(&installed, &links, recipe, tarball)?;
    Ok(Compiled { packed: package::pack(&installed, &links, tarball)?, parts, repairs, source_facts })
}
