//! A recipe's dependencies on one platform.

use abismith_platform::Platform;
use indexmap::IndexMap;

use super::parsed::{DependencyTable, SettingsLayer};
use super::{Dependency, DependencyRole, Recipe};
use crate::toolchain::{Features, Host};

/// The recipe that `openmp = true` brings in where the compiler is Clang. As a package, it is loaded once in a process.
const OPENMP_RUNTIME: &str = "libomp";

/// Each table's role, and whether it is only for running.
const KINDS: [(DependencyRole, bool); 5] = [
    (DependencyRole::Runtime, false),
    (DependencyRole::Build, false),
    (DependencyRole::Test, false),
    (DependencyRole::Host, false),
    (DependencyRole::Runtime, true),
];

impl SettingsLayer {
    /// In the order of [`KINDS`].
    fn dependency_tables(&self) -> [&Option<DependencyTable>; 5] {
        let Self { dependencies, build_dependencies, test_dependencies, host_dependencies, run_dependencies, .. } =
            self;
        [dependencies, build_dependencies, test_dependencies, host_dependencies, run_dependencies]
    }
}

impl Dependency {
    /// What it must suit, if its dependent is built for `platform`.
    pub fn platform_for(&self, platform: &Platform) -> Platform {
        if self.role == DependencyRole::Host { Host::platform() } else { platform.clone() }
    }
}

impl Recipe {
    pub fn dependencies_on(&self, platform: &Platform) -> Vec<Dependency> {
        let (layers, mut all) = (self.layers_for(platform), Vec::<Dependency>::new());
        for (place, (role, is_only_for_running)) in KINDS.into_iter().enumerate() {
            let entries = layers.iter().flat_map(|layer| layer.dependency_tables()[place].iter().flatten());
            let mut merged: IndexMap<_, _> = entries.map(|(name, it)| (name.get_ref(), (name.span(), it))).collect();
            merged.sort_keys();
            merged.retain(|name, _| !all.iter().any(|other| other.role == role && other.name == **name));
            all.extend(merged.into_iter().filter_map(|(name, (span, wanted))| {
                Some(Dependency { name: name.clone(), constraint: wanted.0.clone()?, role, is_only_for_running, span })
            }));
        }
        let openmp = self.openmp_runtime(platform).filter(|it| all.iter().all(|other| other.name != it.name));
        all.extend(openmp);
        all
    }

    fn openmp_runtime(&self, platform: &Platform) -> Option<Dependency> {
        (self.features(platform).openmp && !Features::has_libgomp(platform)).then_some(())?;
        let (name, constraint, span) = (OPENMP_RUNTIME.parse().ok()?, "*".parse().ok()?, self.package.span());
        Some(Dependency { name, constraint, role: DependencyRole::Runtime, is_only_for_running: false, span })
    }

    /// What it depends on, on any platform.
    pub fn dependency_names(&self) -> impl Iterator<Item = &str> {
        let tables = self.layers().flat_map(SettingsLayer::dependency_tables);
        let has_openmp =
            self.layers().any(|layer| layer.build.as_ref().is_some_and(|build| build.openmp == Some(true)));
        tables
            .flatten()
            .flat_map(IndexMap::keys)
            .map(|name| &**name.get_ref())
            .chain(has_openmp.then_some(OPENMP_RUNTIME))
    }

    /// BinaryBuilder leaves a dependency out on a platform that it was never built for, and its recipes rely on that.
    pub fn goes_without(&self, dependency: &Self, platform: &Platform) -> bool {
        let has_mode = |layer: &&SettingsLayer| layer.build.as_ref().is_some_and(|build| build.mode.is_some());
        self.layers_for(platform).iter().any(has_mode) && !dependency.lists(&platform.untagged())
    }
}
