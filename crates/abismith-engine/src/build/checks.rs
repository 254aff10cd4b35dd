//! The checks around a build: the preflight of its dependencies, and the audit of its tarball.

use abismith_abi::diagnose::{Code, Finding, Severity};
use abismith_common::Result;

use super::plan::Plan;
use super::worker::{Built, Worker};
use crate::build::Reuse;
use crate::build::audit::{self, AuditContext, AuditReport, Rules};
use crate::fetch::artifact;
use crate::recipe::DependencyRole;
use crate::toolchain::TestLibc;
use crate::util::digest::Sha256;
use crate::util::files::{self, Cache, CacheBucket};

fn rules(plan: &Plan) -> Rules {
    let recipe = &plan.recipe;
    Rules { products: recipe.products.clone(), ..Rules::for_toolchain(&plan.toolchain) }.with(&recipe.audit)
}

/// Hashes everything that affects the preflight, apart from the build's own key.
pub(super) fn preflight_key(plan: &Plan) -> Sha256 {
    Sha256::of_inputs(&(audit::VERSION, rules(plan)))
}

/// Fetches only the dependencies, so that a build that cannot work does not download a compiler.
pub(super) fn preflight(worker: &Worker<'_>, plan: &Plan) -> Result<Vec<Finding>> {
    Ok(audit::preflight(&rules(plan), &worker.unpacked_dependencies(plan)?))
}

/// Audits the unpacked tarball, so that what is audited is what ships. The result has no allowance applied.
pub(super) fn audit(worker: &Worker<'_>, plan: &Plan, built: &Built, reuse: Reuse) -> Result<AuditReport> {
    let (fetcher, rules) = (worker.fetcher, rules(plan));
    let needs: Vec<_> = plan.needs.iter().map(|need| (need.role, need.provider.name())).collect();
    let tarballs = (built.packed.sha256, worker.tarballs_of(&plan.providers(DependencyRole::Build))?);
    let key = Sha256::of_inputs(&(audit::VERSION, plan.key, tarballs, &rules, needs));
    let saved = fetcher.cache.path(CacheBucket::Audits, &format!("{key}.json"));
    let known = fs_err::read(&saved).ok().and_then(|text| serde_json::from_slice(&text).ok());
    if let Some(report) = known.filter(|_| reuse == Reuse::Cached) {
        Cache::mark_used(&saved);
        return Ok(report);
    }

    artifact::install(fetcher, &plan.artifacts(DependencyRole::Build), &[])?;
    let context = AuditContext::new(worker.unpacked_dependencies(plan)?);
    fetcher.progress.step("Auditing", &plan.title());
    let folder = fetcher.cache.writable_path(CacheBucket::Work, &format!("{}.audit", super::entry_name(plan)))?;
    files::recreate_folder(&folder)?;
    built.unpack(&folder)?;
    let libraries = plan.toolchain.library_mounts(worker.runtime_maker()?, std::slice::from_ref(&folder))?;
    let (context, stubs_note) = add_libc(worker, plan, context.with_toolchain(&plan.toolchain, libraries, fetcher)?)?;
    let report = audit::audit(&folder, &rules, &context);
    files::remove_folder(&folder)?;
    let mut report = report?;
    match stubs_note {
        // The report is not saved, so that the next run tries the real library again.
        Some(note) => report.findings.push(note),
        None => files::write_atomically(&saved, |file| Ok(serde_json::to_writer(file, &report)?))?,
    }
    Ok(report)
}

/// Adds the C library that tests run on. If that cannot be had, it adds the stubs, and returns a note that says so.
fn add_libc(worker: &Worker<'_>, plan: &Plan, context: AuditContext) -> Result<(AuditContext, Option<Finding>)> {
    let Some(TestLibc { package, stubs }) = &plan.toolchain.test_libc else { return Ok((context, None)) };
    let Err(why) = artifact::install(worker.fetcher, &[package], &[]) else {
        return Ok((context.with_system((package.unpacked(worker.fetcher)?, package.mount_point.clone()), None), None));
    };
    let Some(runtime) = plan.toolchain.runtime_mount(stubs, worker.runtime_maker()?)? else { return Err(why) };
    let message = format!("the audit of {} uses the toolchain's stubs in place of the C library: {why}", plan.title());
    worker.fetcher.progress.note(&message);
    let mut note =
        why.help.into_iter().fold(Finding::build_error(Code::NotInspected, &package.name, message), Finding::help);
    note.severity = Severity::Note;
    Ok((context.with_system(runtime, Some(stubs)), Some(note)))
}
