//! The versions of an artifact: the default in `artifacts/NAME.toml`, and others in `artifacts/NAME@LABEL.toml`.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use abismith_common::{Error, Result};
use abismith_platform::Platform;

use super::Artifact;
use super::definition::ArtifactFile;
use crate::util::catalog::{Catalog, Location};
use crate::util::names::{Constraint, Name, Version};

pub const FOLDER: &str = "artifacts";

fn without_label(stem: &str) -> &str {
    stem.split_once('@').map_or(stem, |(name, _)| name)
}

pub fn names(catalog: &Catalog) -> BTreeSet<String> {
    catalog.toml_names(FOLDER).iter().map(|stem| without_label(stem).to_owned()).collect()
}

/// The names of the files in one folder that hold a version of `name`.
pub fn file_names(folder: &Location, name: &str) -> impl Iterator<Item = String> {
    let is_version = move |file: &String| file.strip_suffix(".toml").is_some_and(|stem| without_label(stem) == name);
    folder.names().into_iter().filter(is_version).filter(|file| folder.join(file).is_file())
}

/// Every version's file, the user's first. A file hides a built-in one of the same name.
pub fn files(catalog: &Catalog, name: &str) -> Vec<Location> {
    let (mut seen, mut files) = (BTreeSet::new(), Vec::new());
    for folder in catalog.folders(FOLDER) {
        files.extend(file_names(&folder, name).filter(|file| seen.insert(file.clone())).map(|file| folder.join(&file)));
    }
    files
}

pub struct Versions {
    name: Name,
    /// In the order of preference: the default version, then from the newest to the oldest.
    all: Vec<(Location, ArtifactFile)>,
}

impl Versions {
    pub fn load(catalog: &Catalog, name: &Name) -> Result<Self> {
        let default_file = catalog.find(&format!("{FOLDER}/{name}.toml"));
        let (mut all, mut default) = (Vec::<(Location, ArtifactFile)>::new(), None);
        for location in files(catalog, name) {
            let definition: ArtifactFile = location.document()?.parse()?;
            let version = &definition.artifact.version;
            let twin = all.iter().find(|(at, it)| it.artifact.version == *version && at.parent() == location.parent());
            if let Some((twin, _)) = twin {
                return Err(Error::input(format!("{twin} and {location} are both {name} {version}"))
                    .help("remove one, or correct its `version`"));
            }
            if default_file.as_ref() == Some(&location) {
                default = Some(version.clone());
            }
            all.push((location, definition));
        }
        all.sort_by_cached_key(|(_, ArtifactFile { artifact, .. })| {
            Reverse((default.as_ref() == Some(&artifact.version), artifact.version.order()))
        });
        Ok(Self { name: name.clone(), all })
    }

    /// The best version that meets `constraint` and has packages for `platform`. The version `in_use` is preferred.
    pub fn choose(
        &self,
        constraint: &Constraint,
        in_use: Option<&Version>,
        platform: &Platform,
        mount_point: String,
    ) -> Result<Artifact> {
        let fitting = self.all.iter().filter(|(_, it)| constraint.allows(&it.artifact.version));
        let best = fitting.min_by_key(|(_, it)| {
            (!it.target.keys().any(|selector| selector.selects(platform)), in_use != Some(&it.artifact.version))
        });
        let (location, _) = best.ok_or_else(|| self.none_meets(constraint))?;
        Artifact::load(location, &self.name, platform, mount_point)
    }

    fn none_meets(&self, constraint: &Constraint) -> Error {
        let name = &self.name;
        let mut versions: Vec<&str> = self.all.iter().map(|(_, it)| &*it.artifact.version).collect();
        versions.dedup();
        let message = match versions[..] {
            [] => return Error::input(format!("there is no artifact named `{name}`")),
            [only] => format!("{name} is at {only}, which does not meet `{constraint}`"),
            _ => format!("{name} has the versions {}, and none meets `{constraint}`", versions.join(", ")),
        };
        Error::input(message)
            .help(format!("change the constraint, or put the version that you need in {FOLDER}/{name}@VERSION.toml"))
    }
}
