//! Exports builds as Julia's artifacts, with a JLL package for each name and for each recipe that it needs.

mod interface;
mod jll;
mod names;
pub mod tree_hash;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use abismith_abi::diagnose::CLibrary;
use abismith_abi::diagnose::split_version;
use abismith_common::{Error, Result};
use abismith_platform::{Platform, Selector, System};
use indexmap::IndexSet;
use serde::Serialize;
use url::Url;

use super::index::PublishedBuild;
use super::install::PREFIX_VARIABLE;
use super::request::newest;
use super::{Identity, Outputs, Package, PackageRequest, Repository, abbreviated_list};
use crate::build::package::pack_gzip;
use crate::build::package::recorded::RecordedDependency;
use crate::util::digest::Sha256;
use crate::util::files::{Node, Tree};
use crate::util::names::Name;
use crate::util::progress::Progress;

pub use names::JllName;

pub const TARBALLS: &str = "artifacts";

pub struct Exporter<'a> {
    pub repository: &'a Repository,
    pub platforms: Option<&'a Selector>,
    pub out: &'a Path,
    /// Where Julia will find the tarballs.
    pub url: &'a Url,
    /// The JLL of a recipe, or the existing one that stands for an artifact.
    pub jlls: HashMap<Name, JllName>,
    pub progress: &'a dyn Progress,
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
    pub tarball: PathBuf,
    pub sha256: Sha256,
    pub git_tree_sha1: String,
    pub url: String,
    #[serde(skip)]
    package: Package,
    /// The libraries from other packages that this artifact's libraries load.
    #[serde(skip)]
    imports: Vec<String>,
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
    pub fn run(&self, requests: &[PackageRequest]) -> Result<Vec<Jll>> {
        let (releases, mut done, mut begun) = (self.releases(requests)?, Vec::new(), Vec::new());
        for request in requests {
            self.export(&releases[&request.name], &releases, &mut begun, &mut done)?;
        }
        let is_used = |name: &Name| {
            let mut packages = done.iter().flat_map(|jll| &jll.artifacts).map(|artifact| &artifact.package.manifest);
            begun.contains(name) || packages.any(|it| it.runtime_dependencies.iter().any(|other| other.name == *name))
        };
        if let (Some(name), Some(last)) = (self.jlls.keys().find(|name| !is_used(name)).cloned(), done.last_mut()) {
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
        self.jlls.get(name).cloned().unwrap_or_else(|| JllName::of(name))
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
            version: names::version(&identity.version, identity.revision),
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
            (jll.folder, jll.warnings) = (Some(folder), self.warnings(&jll));
        }
        done.push(jll);
        Ok(())
    }

    /// Every selected build of the same release as this one.
    fn release_of(&self, build: &Identity) -> Result<Vec<PublishedBuild>> {
        let mut builds = self.repository.builds(&build.name)?;
        builds.retain(|PublishedBuild { identity, .. }| {
            let is_selected = self.platforms.is_none_or(|selector| selector.selects(&identity.platform));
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
        let mut tree = Tree::scan_all(scratch.path())?;
        tree.0.retain(|_, node| !matches!(node, Node::Folder));
        if platform.system().is_windows() {
            copy_links(&mut tree);
        }
        let interface = interface::inspect(&tree);
        if let Some(reason) = interface.unusable_reason(&package.manifest).or_else(|| tree_hash::unusable_reason(&tree))
        {
            return Ok(Err(reason));
        }
        self.progress.step("Packing", &package.identity.to_string());
        let file = package.identity.file(".tar.gz");
        let (tarball, mut url) = (self.out.join(TARBALLS).join(&file), self.url.clone());
        url.path_segments_mut().map_err(|()| Error::input("--url cannot have a path"))?.pop_if_empty().push(&file);
        // S3 reads a `+` as a space.
        url.set_path(&url.path().replace('+', "%2B"));
        let (sha256, git_tree_sha1) = (pack_gzip(&tree, &tarball)?.sha256, tree_hash::compute(&tree)?);
        let imports = interface.imports(&package.manifest);
        Ok(Ok(JuliaArtifact { platform, tarball, sha256, git_tree_sha1, url: url.into(), package, imports }))
    }

    fn warnings(&self, jll: &Jll) -> Vec<Error> {
        let (name, mut warnings) = (&jll.name, Vec::<Error>::new());
        for manifest in jll.artifacts.iter().map(|artifact| &artifact.package.manifest) {
            if manifest.platform.system().is_windows() && manifest.abi.c_library == CLibrary::Ucrt {
                warnings.push(Error::failed(format!("on Windows {name} uses the UCRT, and Julia uses msvcrt"))
                    .help("no FILE*, file descriptor or heap block may cross between them: the one that made it must close or free it"));
            }
            for runtime in &manifest.compiler_runtimes {
                if manifest.platform.system() == System::WindowsMsvc {
                    warnings.push(Error::failed(format!(
                        "on Windows {name} needs the {}, which Julia does not bring",
                        runtime.name
                    )));
                }
                let is_recent =
                    |it: &&String| matches!(split_version(it), ("GLIBCXX", Some(number)) if number.part(2) > 30);
                warnings.extend(runtime.versions.iter().find(is_recent).map(|version| {
                    Error::failed(format!("{name} needs a libstdc++ with {version}, which an older Julia lacks"))
                        .help("`libstdcxx` under [audit] limits a build to an older version")
                }));
            }
            let outside = jll::external_artifacts(manifest, &self.jlls);
            if !outside.is_empty() {
                warnings.push(
                    Error::failed(format!("{name} needs {}, which no tarball holds", abbreviated_list(&outside)))
                        .help(format!(
                            "its users run `abismith install {} --prefix DIR`, and set {PREFIX_VARIABLE} to DIR",
                            outside.join(" ")
                        ))
                        .help("if a JLL has it already, name that with --jll"),
                );
            }
        }
        Vec::from_iter(IndexSet::<Error>::from_iter(warnings))
    }
}

/// On Windows, Julia may not have permission to create symlinks.
fn copy_links(tree: &mut Tree) {
    let links = tree.0.iter().filter(|(_, node)| matches!(node, Node::Link(_)));
    let copies: Vec<_> =
        links.filter_map(|(path, _)| Some((path.clone(), tree.0.get(&tree.destination(path)?)?.clone()))).collect();
    tree.0.extend(copies);
}
