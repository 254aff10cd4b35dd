//! Exports builds as Julia's artifacts, with a JLL package for each name and for each recipe that it needs.

mod interface;
mod jll;
mod names;
mod repack;
pub mod tree_hash;
mod warnings;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_platform::{Platform, Selector};
use serde::Serialize;
use url::Url;

use super::index::PublishedBuild;
use super::request::newest;
use super::{Identity, Outputs, Package, PackageRequest, Repository};
use crate::build::package::pack_gzip;
use crate::build::package::recorded::RecordedDependency;
use crate::fetch::artifact::versions::Versions;
use crate::fetch::{Fetcher, Pin};
use crate::util::catalog::Catalog;
use crate::util::files::{Node, Tree};
use crate::util::memo::Memo;
use crate::util::names::Name;

pub use names::{JllName, Naming};
use repack::{ArtifactDownload, RepackedArtifact};

pub const TARBALLS: &str = "artifacts";

pub struct Exporter<'a> {
    pub repository: &'a Repository,
    pub platforms: Option<&'a Selector>,
    pub out: &'a Path,
    /// Where Julia will find the tarballs.
    pub url: &'a Url,
    /// The JLL of a recipe, or the existing one that stands for an artifact.
    pub jlls: HashMap<Name, JllName>,
    pub artifact_handling: ArtifactHandling,
    pub naming: Naming,
    pub fetcher: &'a Fetcher,
    pub catalog: &'a Catalog,
    /// The tarballs of artifacts that are written already, by file name.
    pub repacked: Memo<String, Result<ArtifactDownload>>,
}

/// What becomes of the artifacts that a build needs at run time, and that no JLL provides.
#[derive(Clone, Copy)]
pub enum ArtifactHandling {
    /// Users install them into a prefix.
    LeaveOut,
    Repack,
}

#[derive(Serialize)]
pub struct Jll {
    pub recipe: Name,
    pub name: String,
    pub uuid: String,
    pub version: String,
    /// `None` if Julia can use none of its builds.
    pub folder: Option<PathBuf>,
    pub artifacts: Vec<JuliaArtifact>,
    pub left_out: Vec<SkippedPlatform>,
    #[serde(skip)]
    pub warnings: Vec<Error>,
}

#[derive(Serialize)]
pub struct JuliaArtifact {
    pub platform: Platform,
    #[serde(flatten)]
    pub download: ArtifactDownload,
    pub repacked: Vec<RepackedArtifact>,
    #[serde(skip)]
    package: Package,
    /// The libraries from other packages that this artifact's libraries load.
    #[serde(skip)]
    imports: Vec<String>,
    #[serde(skip)]
    external: Option<ExternalArtifacts>,
}

/// The artifacts that a build needs and that its JLL does not bring.
struct ExternalArtifacts {
    artifacts: Vec<String>,
    /// What installs them.
    command: String,
}

#[derive(Serialize)]
pub struct SkippedPlatform {
    pub platform: Platform,
    pub reason: String,
}

/// Julia has one Windows platform, with MinGW's tags.
fn same_to_julia(a: &Platform, b: &Platform) -> bool {
    jll::tags(a) == jll::tags(b)
}

fn is_older(build: &Identity, dependency: &RecordedDependency) -> bool {
    Identity::of(dependency).is_some_and(|built_against| build.release_order() < built_against.release_order())
}

impl Exporter<'_> {
    pub fn run(mut self, requests: &[PackageRequest]) -> Result<Vec<Jll>> {
        let (releases, mut done, mut begun) = (self.releases(requests)?, Vec::new(), Vec::new());
        let given: Vec<Name> = self.jlls.keys().cloned().collect();
        for build in releases.values().filter_map(|builds| builds.first()) {
            if let Some(stated) = self.repository.package(build)?.manifest.julia.name {
                self.jlls.entry(build.identity.name.clone()).or_insert(stated.parse()?);
            }
        }
        for build in releases.values().flatten() {
            for dependency in &self.repository.package(build)?.manifest.runtime_dependencies {
                if let Some(existing) = dependency.jll() {
                    self.jlls.entry(dependency.name.clone()).or_insert(existing.name.parse()?);
                }
            }
        }
        for request in requests {
            self.export(&releases[&request.name], &releases, &mut begun, &mut done)?;
        }
        let is_used = |name: &Name| {
            let mut packages = done.iter().flat_map(|jll| &jll.artifacts).map(|artifact| &artifact.package.manifest);
            begun.contains(name) || packages.any(|it| it.runtime_dependencies.iter().any(|other| other.name == *name))
        };
        if let (Some(name), Some(last)) = (given.into_iter().find(|name| !is_used(name)), done.last_mut()) {
            last.warnings.push(Error::failed(format!("--jll names {name}, which is neither exported nor needed")));
        }
        Ok(done)
    }

    /// The builds to export for each name: the requested release, or else the newest that a dependent was built
    /// against.
    fn releases(&self, requests: &[PackageRequest]) -> Result<HashMap<Name, Vec<PublishedBuild>>> {
        let mut releases = HashMap::new();
        for request in requests {
            releases.insert(request.name.clone(), newest(request.builds(self.repository, self.platforms)?));
        }
        let mut pending: Vec<PublishedBuild> = releases.values().flatten().cloned().collect();
        while let Some(build) = pending.pop() {
            let package = self.repository.package(&build)?;
            for dependency in
                package.recipe_dependencies().filter(|it| requests.iter().all(|named| named.name != it.name))
            {
                let taken = releases.get(&dependency.name).and_then(|builds| builds.first());
                if taken.is_none_or(|taken| is_older(&taken.identity, dependency)) {
                    let builds = self.release_of(&self.repository.dependency(&package, dependency)?.identity)?;
                    pending.extend(builds.iter().cloned());
                    releases.insert(dependency.name.clone(), builds);
                }
            }
        }
        Ok(releases)
    }

    fn name_of(&self, name: &Name) -> JllName {
        self.jlls.get(name).cloned().unwrap_or_else(|| JllName::of(name, self.naming))
    }

    /// `builds` all belong to one release. Their dependencies are exported first.
    fn export(
        &self,
        builds: &[PublishedBuild],
        releases: &HashMap<Name, Vec<PublishedBuild>>,
        begun: &mut Vec<Name>,
        done: &mut Vec<Jll>,
    ) -> Result<()> {
        let Some(PublishedBuild { identity, .. }) = builds.first().filter(|it| !begun.contains(&it.identity.name))
        else {
            return Ok(());
        };
        let name = self.name_of(&identity.name);
        if let Some(twin) = begun.iter().find(|other| self.name_of(other) == name) {
            return Err(Error::input(format!("{twin} and {} would both be {name}_jll", identity.name))
                .help(format!("give one another name, as in `--jll {twin}=Other`")));
        }
        begun.push(identity.name.clone());
        let mut packages: Vec<Package> = builds.iter().map(|it| self.repository.package(it)).collect::<Result<_>>()?;
        packages.sort_by(|a, b| a.identity.platform.cmp(&b.identity.platform));
        for package in &packages {
            for dependency in package.recipe_dependencies().filter(|it| !begun.contains(&it.name)).collect::<Vec<_>>() {
                self.export(&releases[&dependency.name], releases, begun, done)?;
            }
        }

        let mut jll = Jll {
            recipe: identity.name.clone(),
            name: format!("{name}_jll"),
            uuid: name.uuid(),
            version: self.naming.version(identity)?,
            folder: None,
            artifacts: Vec::new(),
            left_out: Vec::new(),
            warnings: Vec::new(),
        };
        // MinGW's build comes before MSVC's, and so is the one that Julia gets if there are both.
        for package in packages {
            let platform = package.identity.platform.clone();
            match self.artifact(package, &jll.artifacts, done)? {
                Ok(artifact) => jll.artifacts.push(artifact),
                Err(reason) => jll.left_out.push(SkippedPlatform { platform, reason }),
            }
        }
        if !jll.artifacts.is_empty() {
            let folder = self.out.join(&jll.name);
            self.write_package(&jll, &name, done, &folder)?;
            (jll.folder, jll.warnings) = (Some(folder), warnings::warnings(&jll));
        }
        done.push(jll);
        Ok(())
    }

    /// Every selected build of the same release as this one.
    fn release_of(&self, build: &Identity) -> Result<Vec<PublishedBuild>> {
        let mut builds = self.repository.builds(&build.name)?;
        builds.retain(|PublishedBuild { identity, .. }| {
            let is_selected = self.platforms.is_none_or(|selector| selector.asks_for(&identity.platform));
            identity.release() == build.release()
                && (is_selected || identity.platform.untagged() == build.platform.untagged())
        });
        Ok(builds)
    }

    /// The inner error says why Julia is not offered the build.
    fn artifact(
        &self,
        package: Package,
        earlier: &[JuliaArtifact],
        done: &[Jll],
    ) -> Result<Result<JuliaArtifact, String>> {
        let platform = package.identity.platform.clone();
        if let Some(other) = earlier.iter().find(|other| same_to_julia(&other.platform, &platform)) {
            return Ok(Err(format!("Julia gets the build for {}", other.platform)));
        }
        if let Some(tag) = ["lazy", "download"].into_iter().find(|tag| platform.tag(tag).is_some()) {
            return Ok(Err(format!("its tag `{tag}` has another meaning in Artifacts.toml")));
        }
        for dependency in package.recipe_dependencies() {
            let mut offered = done.iter().flat_map(|jll| &jll.artifacts).map(|artifact| &artifact.package);
            let is_usable = |other: &Package| {
                let built_against = Identity::of(dependency).map(|it| (it.name, it.platform));
                built_against == Some((other.identity.name.clone(), other.identity.platform.clone()))
                    && dependency.constraint.as_ref().is_none_or(|it| it.allows(&other.identity.version))
            };
            if !offered.any(is_usable) {
                let tarball = dependency.tarball.as_deref().unwrap_or_default();
                return Ok(Err(format!("it needs {tarball}, and Julia gets no build like that")));
            }
        }
        let scratch = self.repository.scratch()?;
        self.repository.unpack(&package, &Outputs::AllButDebug.select(&package), scratch.path())?;
        let tree = portable_tree(scratch.path(), &platform)?;
        let interface = interface::inspect(&tree);
        if let Some(reason) = interface.unusable_reason(&package.manifest).or_else(|| tree_hash::unusable_reason(&tree))
        {
            return Ok(Err(reason));
        }
        self.fetcher.progress.step("Packing", &package.identity.to_string());
        let download = self.pack(&tree, &package.identity.file(".tar.gz"))?;
        let dependencies = package.manifest.runtime_dependencies.iter();
        let needed: Vec<_> =
            dependencies.filter(|it| it.tarball.is_none() && !self.jlls.contains_key(&it.name)).collect();
        let (repacked, external) = match self.artifact_handling {
            ArtifactHandling::Repack => {
                (needed.iter().map(|it| self.repack(&package, it)).collect::<Result<_>>()?, None)
            }
            ArtifactHandling::LeaveOut => (Vec::new(), (!needed.is_empty()).then(|| Self::external(&package, &needed))),
        };
        let imports = interface.imports(&package.manifest);
        Ok(Ok(JuliaArtifact { platform, download, repacked, package, imports, external }))
    }

    fn pack(&self, tree: &Tree, file: &str) -> Result<ArtifactDownload> {
        let tarball = self.out.join(TARBALLS).join(file);
        let url =
            crate::fetch::http::url_below(self.url, file).ok_or_else(|| Error::input("--url cannot have a path"))?;
        let (sha256, git_tree_sha1) = (pack_gzip(tree, &tarball)?.sha256, tree_hash::compute(tree)?);
        Ok(ArtifactDownload { tarball, sha256, git_tree_sha1, url: url.into() })
    }

    /// How a user gets the artifacts that the package needs.
    fn external(package: &Package, needed: &[&RecordedDependency]) -> ExternalArtifacts {
        let is_built_in = |dependency: &&RecordedDependency| {
            let same_version = |all: Versions| {
                all.choose(&dependency.version.parse()?, None, &package.identity.platform, String::new())
            };
            let built_in = Versions::load(&Catalog::built_in(), &dependency.name).and_then(same_version);
            let hashes = |pins: &[Pin]| Vec::from_iter(pins.iter().map(|pin| pin.sha256));
            built_in.is_ok_and(|artifact| hashes(&artifact.pins) == hashes(&dependency.packages))
        };
        let artifacts: Vec<_> = needed.iter().map(|it| format!("{}@{}", it.name, it.version)).collect();
        // Outside the repository that defines an artifact, only the package's manifest says what it is.
        let Identity { name, version, .. } = &package.identity;
        let arguments = match needed.iter().all(is_built_in) {
            true => artifacts.join(" "),
            false => format!("{name}@{version} --from PLACE"),
        };
        ExternalArtifacts { artifacts, command: format!("abismith install {arguments} --prefix DIR") }
    }
}

/// The files and links of a folder, in a form that Julia can unpack on `platform`.
fn portable_tree(folder: &Path, platform: &Platform) -> Result<Tree> {
    let mut tree = Tree::scan_all(folder)?;
    tree.0.retain(|_, node| !matches!(node, Node::Folder));
    if platform.system().is_windows() {
        copy_links(&mut tree);
    }
    Ok(tree)
}

/// On Windows, Julia may not have permission to create symlinks.
fn copy_links(tree: &mut Tree) {
    let links = tree.0.iter().filter(|(_, node)| matches!(node, Node::Link(_)));
    let copies: Vec<_> =
        links.filter_map(|(path, _)| Some((path.clone(), tree.0.get(&tree.destination(path)?)?.clone()))).collect();
    tree.0.extend(copies);
}
