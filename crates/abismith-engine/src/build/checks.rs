//! The checks around a build: the preflight of its dependencies, and the audit of its tarball.

use std::collections::HashSet;

use abismith_abi::diagnose::Finding;
use abismith_common::Result;

use super::plan::{Plan, Provider};
use super::{Builder, Built};
use crate::build::audit::{self, Dependency, Report, Rules, Surroundings};
use crate::fetch::artifact;
use crate::recipe::Role;
use crate::util::digest::Sha256;
use crate::util::files::{self, Bucket, Cache};

fn rules(plan: &Plan) -> Rules {
    let recipe = &plan.recipe;
    Rules { products: recipe.products.clone(), ..Rules::of(&plan.toolchain) }.with(&recipe.audit)
}

/// Covers what decides the preflight, besides the build's own key.
pub(super) fn preflight_key(plan: &Plan) -> Sha256 {
    Sha256::of_inputs(&(audit::VERSION, rules(plan)))
}

impl Builder<'_> {
    /// Needs the dependencies alone, so that a build that cannot work fetches no compiler.
    pub(super) fn preflight(&self, plan: &Plan) -> Result<Vec<Finding>> {
        Ok(audit::preflight(&rules(plan), &self.unpacked_dependencies(plan)?))
    }

    /// Audits the unpacked tarball, so that what is audited is what ships. The result has no allowance applied.
    pub(super) fn audit(&self, plan: &Plan, built: &Built) -> Result<Report> {
        let (fetcher, rules) = (self.fetcher, rules(plan));
        let needs: Vec<_> = plan.needs.iter().map(|need| (need.role, need.provider.name())).collect();
        let tarballs = (built.packed.sha256, self.tarballs_of(&plan.providers(Role::Build))?);
        let key = Sha256::of_inputs(&(audit::VERSION, plan.key, tarballs, &rules, needs));
        let saved = fetcher.cache.path(Bucket::Audits, &format!("{key}.json"));
        let known = fs_err::read(&saved).ok().and_then(|text| serde_json::from_slice(&text).ok());
        if let Some(report) = known.filter(|_| !self.rebuild) {
            Cache::mark_used(&saved);
            return Ok(report);
        }

        artifact::install(fetcher, &plan.artifacts(Role::Build), &[])?;
        let surroundings =
            Surroundings::new(self.unpacked_dependencies(plan)?).with_toolchain(&plan.toolchain, fetcher)?;
        fetcher.progress.step("Auditing", &plan.title());
        let folder = fetcher.cache.writable_path(Bucket::Work, &format!("{}.audit", super::entry_name(plan)))?;
        files::fresh_folder(&folder)?;
        built.unpack(&folder)?;
        let report = audit::audit(&folder, &rules, &surroundings);
        files::remove_folder(&folder)?;
        let report = report?;
        files::write_atomically(&saved, |file| Ok(serde_json::to_writer(file, &report)?))?;
        Ok(report)
    }

    pub(super) fn unpacked_dependencies(&self, plan: &Plan) -> Result<Vec<Dependency>> {
        let providers = plan.providers(Role::Build);
        let at_run_time: HashSet<_> = plan.providers(Role::Runtime).into_iter().map(Provider::name).collect();
        let artifacts: Vec<_> = providers.iter().filter_map(|provider| provider.artifact()).collect();
        artifact::install(self.fetcher, &artifacts, &[])?;
        let dependency = |provider: &Provider| {
            let name = provider.name();
            Ok(Dependency {
                name: name.to_string(),
                folder: self.unpacked(provider)?,
                is_for_running: at_run_time.contains(name),
                is_direct: plan.needs.iter().any(|need| need.role == Role::Runtime && need.provider.name() == name),
            })
        };
        providers.into_iter().map(dependency).collect()
    }
}
