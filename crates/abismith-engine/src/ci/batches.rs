//! Packs jobs into batches, within a CI system's limits. One machine runs a batch.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use super::graph::{CiJob, Graph};
use crate::toolchain::quoted;

/// The folder where a batch leaves its results.
pub const RESULTS: &str = "results";

#[derive(Clone, Copy)]
pub struct Limits {
    pub stages: usize,
    pub per_stage: usize,
    pub total: usize,
}

pub struct Batch<'a> {
    /// Stages are numbered from 1.
    pub(super) stage: usize,
    jobs: Vec<&'a CiJob>,
    /// The indexes of the batches that this one waits for, all in earlier stages.
    pub(super) needs: BTreeSet<usize>,
}

/// Sets of jobs that must share a machine, by stage. A job beyond the last stage joins the jobs that it needs.
fn units(graph: &Graph, last_stage: usize) -> Vec<Vec<Vec<usize>>> {
    fn leader(leaders: &mut [usize], mut job: usize) -> usize {
        while leaders[job] != job {
            leaders[job] = leaders[leaders[job]];
            job = leaders[job];
        }
        job
    }
    let mut leaders = Vec::from_iter(0..graph.jobs.len());
    for (index, job) in graph.jobs.iter().enumerate() {
        for &earlier in job.earlier.iter().filter(|earlier| graph.jobs[**earlier].stage >= last_stage) {
            let (ours, theirs) = (leader(&mut leaders, index), leader(&mut leaders, earlier));
            leaders[ours] = theirs;
        }
    }
    // Sorting by platform means that each batch downloads few toolchains.
    let mut stages = BTreeMap::<usize, BTreeMap<(&str, usize), Vec<usize>>>::new();
    for (index, job) in graph.jobs.iter().enumerate() {
        let leader = leader(&mut leaders, index);
        let stage = stages.entry(job.stage.min(last_stage)).or_default();
        stage.entry((&graph.jobs[leader].platform, leader)).or_default().push(index);
    }
    stages.into_values().map(|units| units.into_values().collect()).collect()
}

/// The batches, in the order of their stages.
pub fn pack(graph: &Graph, limits: Limits) -> Vec<Batch<'_>> {
    let stages = units(graph, limits.stages.min(limits.total));
    let count = |units: &[_], size: usize| units.len().div_ceil(size).min(limits.per_stage);
    let fits = |size: &usize| stages.iter().map(|units| count(units, *size)).sum::<usize>() <= limits.total;
    let size = (1..).find(fits).expect("there are no more stages than batches");
    let (mut batches, mut batch_of) = (Vec::new(), vec![0; graph.jobs.len()]);
    for (stage, units) in (1..).zip(&stages) {
        let count = count(units, size);
        for part in 0..count {
            let indexes = units[part * units.len() / count..(part + 1) * units.len() / count].concat();
            indexes.iter().for_each(|index| batch_of[*index] = batches.len());
            let jobs: Vec<_> = indexes.iter().map(|index| &graph.jobs[*index]).collect();
            let needs = jobs.iter().flat_map(|job| &job.earlier).map(|index| batch_of[*index]);
            let needs = needs.filter(|other| *other != batches.len()).collect();
            batches.push(Batch { stage, jobs, needs });
        }
    }
    batches
}

impl Batch<'_> {
    /// The name is unique, and has only the plain characters of a package name and a triple.
    pub(super) fn name(&self) -> String {
        let CiJob { recipe, platform, .. } = self.jobs[0];
        match self.jobs.len() - 1 {
            0 => format!("{recipe} for {platform}"),
            rest => format!("{recipe} for {platform} and {rest} more"),
        }
    }

    /// A command for `sh`. It runs all the builds even if one fails.
    pub(super) fn command(&self, flags: &[String]) -> String {
        let mut by_platform = IndexMap::<&str, IndexSet<&str>>::new();
        for job in &self.jobs {
            by_platform.entry(&job.platform).or_default().extend(job.arguments.iter().map(String::as_str));
        }
        let build = |(number, (platform, recipes)): (usize, (&str, IndexSet<&str>))| {
            let rest = ["-p", platform, "--results", RESULTS, "--junit", &format!("{RESULTS}/junit-{number}.xml")];
            let words = ["abismith", "build"].into_iter().chain(recipes).chain(rest);
            quoted(words.chain(flags.iter().map(String::as_str)))
        };
        match &(1..).zip(by_platform).map(build).collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            several => format!("failed=0; {} || failed=1; test $failed = 0", several.join(" || failed=1; ")),
        }
    }
}
