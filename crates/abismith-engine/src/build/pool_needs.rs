//! Which files of a build only Debian's pool has.

use super::Plan;
use crate::fetch::artifact::Artifact;
use crate::recipe::DependencyRole;

/// What a machine with no Debian mirror cannot do with a plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PoolNeeds {
    Nothing,
    Tests,
    Build,
}

impl Plan {
    pub fn pool_needs(&self) -> PoolNeeds {
        let any_in_pool = |artifacts: Vec<&Artifact>| {
            artifacts.iter().flat_map(|it| &it.pins).any(|pin| pin.origin.is_only_in_pool())
        };
        let has_tests = !self.recipe.tests.is_empty();
        if self.downloads().iter().any(|pin| pin.origin.is_only_in_pool())
            || any_in_pool(self.artifacts(DependencyRole::Build))
            || has_tests && any_in_pool(self.artifacts(DependencyRole::Test))
        {
            PoolNeeds::Build
        } else if has_tests && any_in_pool(self.test_libcs()) {
            PoolNeeds::Tests
        } else {
            PoolNeeds::Nothing
        }
    }

    /// The same, counting the recipes that must be built first.
    pub fn pool_needs_with_dependencies(self: &std::sync::Arc<Self>) -> PoolNeeds {
        let all = super::in_dependency_order(std::slice::from_ref(self));
        if all.iter().any(|plan| plan.pool_needs() == PoolNeeds::Build) { PoolNeeds::Build } else { self.pool_needs() }
    }
}
