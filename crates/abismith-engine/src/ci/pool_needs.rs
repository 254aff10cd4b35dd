//! Finds the jobs that need a Debian mirror.

use abismith_common::Result;

use super::graph::Graph;
use super::{MatrixRequest, parallel};
use crate::build::{Planners, PoolNeeds};

impl MatrixRequest {
    /// The results are in the jobs' order.
    pub fn pool_needs(&self, graph: &Graph) -> Result<Vec<PoolNeeds>> {
        parallel::with_large_stack(|| {
            let (mut planners, mut all) = (Planners::new(&self.options), Vec::new());
            for job in &graph.jobs {
                let (recipe, platform) = &job.subject;
                let catalog = self.options.cache.catalog_around(&self.catalog, &recipe.location);
                let own = planners.for_catalog(&catalog)?.plan(recipe, platform)?.pool_needs();
                let is_blocked = job.earlier.iter().any(|index| all[*index] == PoolNeeds::Build);
                all.push(if is_blocked { PoolNeeds::Build } else { own });
            }
            Ok(all)
        })?
    }
}
