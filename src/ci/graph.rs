//! Jobs, each of one recipe and platform, and which must wait for which.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::request::map;
use crate::build::{self, Plan};
use crate::catalog::Location;
use crate::digest::Sha256;
use crate::error::Result;
use crate::names::{Name, Version};
use crate::remote::SharedCache;

/// Asking a store is mostly waiting.
const REQUESTS_AT_ONCE: usize = 32;

#[derive(Serialize)]
pub(crate) struct Job {
    id: String,
    pub(super) recipe: Name,
    version: Version,
    pub(super) platform: String,
    pub(super) key: Sha256,
    /// What `abismith build` takes as its recipes.
    pub(super) arguments: Vec<String>,
    /// From 1, and later than that of each job that it needs.
    pub(super) stage: usize,
    needs: Vec<String>,
    /// The same jobs, by their places in the graph.
    #[serde(skip)]
    pub(super) earlier: Vec<usize>,
    #[serde(skip)]
    pub(super) is_built_in: bool,
}

fn id(plan: &Plan) -> String {
    format!("{}@{}", plan.recipe.package.name, plan.recipe.platform)
}

impl Job {
    pub(super) fn of(plan: &Plan, arguments: Vec<String>) -> Result<Self> {
        let package = &plan.recipe.package;
        Ok(Self {
            id: id(plan),
            recipe: package.name.clone(),
            version: package.version.clone(),
            platform: plan.recipe.platform.to_string(),
            key: plan.job_key()?,
            arguments,
            stage: 1,
            needs: plan.prerequisites().map(|earlier| id(earlier)).collect::<BTreeSet<_>>().into_iter().collect(),
            earlier: Vec::new(),
            is_built_in: matches!(plan.location, Location::Bundled(_)),
        })
    }
}

/// Each job comes after those that it needs.
#[derive(Default, Serialize)]
pub(crate) struct Graph {
    pub(super) jobs: Vec<Job>,
}

impl Graph {
    /// The jobs come in an order that works, and may repeat.
    pub(super) fn new(jobs: impl Iterator<Item = Job>) -> Self {
        let (mut graph, mut places) = (Self::default(), HashMap::new());
        for job in jobs {
            if !places.contains_key(&job.id) {
                let earlier = job.needs.iter().filter_map(|id| places.get(id).copied()).collect();
                places.insert(job.id.clone(), graph.jobs.len());
                graph.push(Job { earlier, ..job });
            }
        }
        graph
    }

    fn push(&mut self, job: Job) {
        let stage = 1 + job.earlier.iter().map(|place| self.jobs[*place].stage).max().unwrap_or(0);
        self.jobs.push(Job { stage, ..job });
    }

    /// A job that needed one that is dropped now waits for whatever that one did.
    pub(super) fn keeping(self, is_kept: &[bool]) -> Self {
        let (mut graph, mut stand_ins) = (Self::default(), Vec::<Vec<usize>>::new());
        for (job, is_kept) in self.jobs.into_iter().zip(is_kept) {
            let earlier: BTreeSet<usize> = job.earlier.iter().flat_map(|place| &stand_ins[*place]).copied().collect();
            let earlier = Vec::from_iter(earlier);
            if *is_kept {
                stand_ins.push(vec![graph.jobs.len()]);
                let needs = earlier.iter().map(|place| graph.jobs[*place].id.clone()).collect();
                graph.push(Job { needs, earlier, ..job });
            } else {
                stand_ins.push(earlier);
            }
        }
        graph
    }

    pub(crate) fn without_those_in(self, cache: &SharedCache) -> Result<Self> {
        let is_missing = map(&self.jobs, REQUESTS_AT_ONCE, |job| !build::is_done(cache, job.key))?;
        Ok(self.keeping(&is_missing))
    }

    pub(crate) fn count(&self) -> usize {
        self.jobs.len()
    }
}
