//! Runs builds in parallel, each after those that it needs, within one budget of jobs.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};

use super::jobserver::JobShare;
use super::{BuildOutcome, Builder, Plan, Reuse};

#[derive(Clone, Copy)]
pub struct Budget {
    /// The builds that run at once share these, as `$JOBS`.
    pub jobs: usize,
    pub concurrency: Concurrency,
}

#[derive(Clone, Copy)]
pub enum Concurrency {
    Parallel,
    OneAtATime,
}

impl Builder<'_> {
    /// Runs all that `plan` needs, but not the plan itself.
    pub fn run_prerequisites(
        &self,
        plan: &Arc<Plan>,
        jobs: usize,
        report: impl FnMut(&Plan, &BuildOutcome),
    ) -> Vec<BuildOutcome> {
        let mut needed = super::in_dependency_order(std::slice::from_ref(plan));
        needed.pop();
        self.run_all(&needed, Budget { jobs, concurrency: Concurrency::Parallel }, report)
    }

    /// `plans` must include all their prerequisites. `report` gets each outcome as it comes, and the result has them in
    /// the order of `plans`.
    pub fn run_all(
        &self,
        plans: &[Arc<Plan>],
        budget: Budget,
        mut report: impl FnMut(&Plan, &BuildOutcome),
    ) -> Vec<BuildOutcome> {
        let is_cached: Vec<bool> = plans
            .iter()
            .map(|plan| self.cache.reuse == Reuse::Cached && self.cache.record_path(plan).is_file())
            .collect();
        let mut outcomes: Vec<Option<BuildOutcome>> = plans.iter().map(|_| None).collect();
        let (mut waiting, mut ended) = (Vec::from_iter(0..plans.len()), HashSet::new());
        let (mut free, mut running) = (budget.jobs, Vec::<(usize, Arc<JobShare>)>::new());
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|scope| {
            while !waiting.is_empty() || !running.is_empty() {
                let is_ready =
                    |index: &usize| plans[*index].prerequisites().all(|earlier| ended.contains(&earlier.key));
                let mut ready: Vec<usize> = waiting.iter().copied().filter(is_ready).collect();
                // A build holds its share of the jobs until it ends, so cached builds go first and release theirs
                // quickly.
                if ready.iter().chain(running.iter().map(|(index, _)| index)).any(|index| is_cached[*index]) {
                    ready.retain(|index| is_cached[*index]);
                }
                ready.truncate(match budget.concurrency {
                    Concurrency::Parallel => free,
                    Concurrency::OneAtATime => usize::from(running.is_empty()),
                });
                for (started, &index) in ready.iter().enumerate() {
                    let jobs = free.div_ceil(ready.len() - started);
                    free -= jobs;
                    let (plan, sender, share) = (&plans[index], sender.clone(), JobShare::new(jobs));
                    running.push((index, share.clone()));
                    // A panic must reach the loop, which would otherwise wait for ever.
                    scope.spawn(move || {
                        sender.send((index, catch_unwind(AssertUnwindSafe(|| self.run(plan, share))))).ok()
                    });
                }
                waiting.retain(|index| !ready.contains(index));
                // Jobs that no new build can use go to those that are compiling.
                let compiling: Vec<_> = running.iter().filter(|(index, _)| !is_cached[*index]).collect();
                for (served, (_, share)) in compiling.iter().enumerate() {
                    let jobs = free.div_ceil(compiling.len() - served);
                    free -= jobs;
                    share.add(jobs);
                }

                let (index, outcome) = receiver.recv().expect("a sender is held here");
                let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
                let earlier = plans.iter().zip(&outcomes).filter_map(|(plan, it)| Some((&**plan, it.as_ref()?)));
                let outcome = outcome.with_unused_allowances(&plans[index], earlier);
                report(&plans[index], &outcome);
                free += running.extract_if(.., |(other, _)| *other == index).map(|(_, it)| it.jobs()).sum::<usize>();
                ended.insert(plans[index].key);
                outcomes[index] = Some(outcome);
            }
        });
        outcomes.into_iter().flatten().collect()
    }
}
