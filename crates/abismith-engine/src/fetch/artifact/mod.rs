//! Artifacts: prebuilt third-party packages, pinned by hash and unpacked once. Toolchains are made of them too.

mod definition;
mod layout;
mod lock;
mod placement;
mod unfiled;
pub mod versions;

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform};

use crate::fetch::{self, Fetcher, Origin, Pin, conda, pypi, unpack};
use crate::util::catalog::Location;
use crate::util::digest::Sha256;
use crate::util::files::CacheBucket;
use crate::util::names::{Constraint, Name, Version};
use definition::ArtifactFile;
use layout::Layout;

pub use definition::{ExistingJll, TestSetup};
pub use lock::{Relock, all_pins, lock, lock_is_current};
pub use placement::Placement;

/// An artifact as it is for one platform.
#[derive(Clone)]
pub struct Artifact {
    pub name: Name,
    pub version: Version,
    pub license: String,
    /// `None` for a recipe's tools, which are for the build machine.
    platform: Option<Platform>,
    pub glibc: Option<DottedVersion>,
    pub works_with: Vec<(Name, Constraint)>,
    pub dependencies: Vec<Name>,
    jll: Option<ExistingJll>,
    pub pins: Vec<Pin>,
    pub test_setup: TestSetup,
    /// Its path in a sandbox. Conda packages have this path written into them.
    pub mount_point: String,
    layout: Layout,
}

impl Artifact {
    /// Whether the file has a table for `platform`.
    pub fn is_available(location: &Location, platform: &Platform) -> Result<bool> {
        Ok(location.document()?.parse::<ArtifactFile>()?.target.keys().any(|selector| selector.selects(platform)))
    }

    pub fn load(location: &Location, name: &Name, platform: &Platform, mount_point: String) -> Result<Self> {
        let ArtifactFile { artifact: about, target: targets, .. } = location.document()?.parse()?;
        let offered = targets.keys().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let Some((selector, target)) = targets.into_iter().find(|(selector, _)| selector.selects(platform)) else {
            return Err(Error::input(format!("{name} is not available for {platform}"))
                .shared_by_platforms(name)
                .help(format!("{location} has: {offered}")));
        };
        let mut pins = lock::pins(location, name, &selector, &target)?;
        pins.extend(target.own_pins());
        Ok(Self {
            name: name.clone(),
            version: about.version,
            license: about.license,
            platform: Some(platform.clone()),
            glibc: target.glibc,
            works_with: about.works_with.into_iter().collect(),
            dependencies: about.dependencies,
            jll: about.jll,
            pins,
            test_setup: target.test,
            mount_point,
            layout: Layout {
                only: target.only,
                exclude: target.exclude,
                moves: target.moves.into_iter().collect(),
                links: target.links.into_iter().collect(),
                import_libraries: target.import_libraries.into_iter().collect(),
            },
        })
    }

    /// A hash of everything that determines the unpacked files.
    pub fn key(&self) -> Sha256 {
        let files: Vec<_> = self.pins.iter().map(|pin| (pin.origin.file_name(), pin.sha256)).collect();
        Sha256::of_inputs(&(files, &self.layout, &self.mount_point))
    }

    fn tree_name(&self) -> String {
        format!("{}-{}", self.name, self.key().short())
    }

    fn is_unpacked(&self, fetcher: &Fetcher) -> bool {
        fetcher.cache.path(CacheBucket::Trees, &self.tree_name()).is_dir()
    }

    /// Protects its folder and its downloads from pruning.
    pub fn mark_used(&self, fetcher: &Fetcher) {
        fetcher.cache.mark_tree_used(&self.tree_name());
        self.pins.iter().for_each(|pin| fetcher.mark_used(pin.sha256));
    }

    /// The folder that holds it, unpacked if need be.
    pub fn unpacked(&self, fetcher: &Fetcher) -> Result<PathBuf> {
        fetcher.cache.tree(&self.tree_name(), |root| self.unpack_into(root, fetcher))
    }

    pub fn unpack_into(&self, root: &Path, fetcher: &Fetcher) -> Result<()> {
        fetcher.progress.step("Unpacking", &format!("{} {}", self.name, self.version));
        self.pins.iter().try_for_each(|pin| {
            let (file, name) = (fetcher.fetch(pin)?, pin.origin.file_name());
            let place = |path: &str| self.layout.place(path);
            match &pin.origin {
                Origin::Conda { .. } => {
                    let with_info =
                        |path: &str| if path.starts_with("info/") { Some(path.to_owned()) } else { place(path) };
                    unpack::unpack(&file, root, with_info)
                        .and_then(|()| conda::relocate(root, &self.mount_point, place))
                }
                Origin::Pypi { project, .. } => {
                    unpack::unpack(&file, root, |path| place(&pypi::installed_path(project, path)?))
                }
                // A JLL's tarball is a prefix, even if it has only one folder.
                Origin::Upstream { .. } if self.jll.is_some() => unpack::unpack(&file, root, place),
                Origin::Crate { .. } => unpack::unpack(&file, root, |path| Some(format!("crates/{path}"))),
                Origin::Upstream { .. } => unpack::unpack_upstream(&file, &name, root, place),
            }
            .map_err(|error| error.context(format!("cannot unpack {name}")))
        })?;
        self.layout.complete(root)
    }
}

/// Fills the store with the artifacts' files and the other pins, naming the licence of each artifact that is new here.
pub fn fetch(fetcher: &Fetcher, artifacts: &[&Artifact], other_pins: &[&Pin]) -> Result<()> {
    for artifact in distinct(artifacts).into_iter().filter(|it| !it.pins.iter().all(|pin| fetcher.has(pin))) {
        let Artifact { name, version, license, platform, .. } = artifact;
        let platform = platform.as_ref().map_or("the build machine".to_owned(), ToString::to_string);
        let subject = format!("{name} {version} for {platform}");
        if fetcher.is_first_mention(subject.clone()) {
            let is_new = fetcher.is_first_mention(format!("{name}: {license}"));
            fetcher.progress.step("Fetching", &if is_new { format!("{subject}, licence: {license}") } else { subject });
        }
    }
    fetcher.fetch_all(artifacts.iter().flat_map(|artifact| &artifact.pins).chain(other_pins.iter().copied()))
}

/// Fetches and unpacks the artifacts that are not unpacked yet. The other pins are fetched alongside.
pub fn install(fetcher: &Fetcher, artifacts: &[&Artifact], other_pins: &[&Pin]) -> Result<()> {
    fetcher.confirm_addresses(artifacts.iter().flat_map(|artifact| &artifact.pins))?;
    let mut missing = distinct(artifacts);
    missing.retain(|artifact| !artifact.is_unpacked(fetcher));
    fetch(fetcher, &missing, other_pins)?;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    fetch::in_parallel(&missing, cores, |artifact| artifact.unpacked(fetcher).map(drop))
}

fn distinct<'a>(artifacts: &[&'a Artifact]) -> Vec<&'a Artifact> {
    let mut seen = std::collections::HashSet::new();
    artifacts.iter().copied().filter(|artifact| seen.insert(artifact.key())).collect()
}
