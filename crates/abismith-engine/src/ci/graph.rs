//! The graph of CI jobs and their dependencies. A job builds one recipe for one platform.

use std::collections::BTreeSet;
use std::sync::Arc;

use abismith_platform::Platform;
use serde::Serialize;

use crate::recipe::Recipe;
use crate::util::names::{Name, Version};

#[derive(Serialize)]
pub(super) struct CiJob {
    id: String,
    pub(super) recipe: Name,
    version: Version,
    pub(super) platform: String,
    /// The recipe arguments to pass to `abismith build`.
    pub(super) arguments: Vec<String>,
    /// Stages are numbered from 1. A job's stage is later than the stage of every job that it needs.
    pub(super) stage: usize,
    needs: Vec<String>,
    /// The jobs in `needs`, as indexes into the graph.
    #[serde(skip)]
    pub(super) earlier: Vec<usize>,
    #[serde(skip)]
    pub(super) subject: (Arc<Recipe>, Platform),
}

impl CiJob {
    pub(super) fn new(recipe: Arc<Recipe>, platform: &Platform, arguments: Vec<String>) -> Self {
        let (package, triple) = (recipe.package(), platform.to_string());
        Self {
            id: format!("{}@{triple}", recipe.label()),
            recipe: package.name.clone(),
            version: package.version.clone(),
            platform: triple,
            arguments,
            stage: 1,
            needs: Vec::new(),
            earlier: Vec::new(),
            subject: (recipe, platform.clone()),
        }
    }
}

/// Each job comes after those that it needs.
#[derive(Default, Serialize)]
pub struct Graph {
    pub(super) jobs: Vec<CiJob>,
}

impl Graph {
    /// Returns the job's index.
    pub(super) fn push(&mut self, job: CiJob, earlier: Vec<usize>) -> usize {
        let needed = || earlier.iter().map(|index| &self.jobs[*index]);
        let stage = 1 + needed().map(|job| job.stage).max().unwrap_or(0);
        let needs = needed().map(|job| job.id.clone()).collect();
        self.jobs.push(CiJob { stage, needs, earlier, ..job });
        self.jobs.len() - 1
    }

    /// A job that needed a dropped job inherits that job's dependencies.
    pub(super) fn keeping(self, is_kept: &[bool]) -> Self {
        let (mut graph, mut replacements) = (Self::default(), Vec::<Vec<usize>>::new());
        for (job, is_kept) in self.jobs.into_iter().zip(is_kept) {
            let earlier: BTreeSet<usize> =
                job.earlier.iter().flat_map(|index| &replacements[*index]).copied().collect();
            let earlier = Vec::from_iter(earlier);
            replacements.push(if *is_kept { vec![graph.push(job, earlier)] } else { earlier });
        }
        graph
    }

    pub fn count(&self) -> usize {
        self.jobs.len()
    }
}
