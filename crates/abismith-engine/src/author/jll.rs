//! Writes an artifact's file from an existing JLL package, with a pin for each platform's tarball.

use std::collections::BTreeMap;
use std::path::Path;

use abismith_common::{Error, Result};
use abismith_platform::{Platform, Selector, tag};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{UNKNOWN_LICENSE, toml_list, toml_string};
use crate::fetch::{Address, Fetcher, git};
use crate::toolchain::Definitions;
use crate::util::catalog::Location;
use crate::util::digest::Sha256;
use crate::util::files::{self, CacheBucket};
use crate::util::names::{Name, Version};

/// The toolchain has its own copy of these libraries.
const COMPILER_SUPPORT: &str = "CompilerSupportLibraries";

#[derive(Deserialize)]
struct JuliaProject {
    name: String,
    uuid: String,
    version: String,
    #[serde(default)]
    deps: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an artifact, or a list of them by platform")]
enum ArtifactEntries {
    ByPlatform(Vec<ArtifactEntry>),
    ForAnyPlatform(ArtifactEntry),
}

#[derive(Deserialize)]
struct ArtifactEntry {
    #[serde(default)]
    download: Vec<EntryDownload>,
    /// Its platform's tags, its tree hash, and whether it is lazy.
    #[serde(flatten)]
    others: BTreeMap<String, toml::Value>,
}

#[derive(Deserialize)]
struct EntryDownload {
    url: Address,
    sha256: Sha256,
}

pub(super) struct PinnedJll {
    pub(super) name: Name,
    pub(super) dependencies: Vec<String>,
    pub(super) text: String,
}

/// `source` is a folder, or a Git address with any `#REVISION`. A relative folder starts from `root`.
pub(super) fn pin(source: &str, root: &Path, definitions: &Definitions, fetcher: &Fetcher) -> Result<PinnedJll> {
    if !source.contains("://") {
        return from_folder(&root.join(source), source, definitions).map_err(|error| error.context(source));
    }
    let (address, revision) = source.split_once('#').unwrap_or((source, "HEAD"));
    let scratch = tempfile::tempdir_in(fetcher.cache.writable_path(CacheBucket::Work, "")?)?;
    git::check_out(fetcher, &git::resolve(fetcher, address.parse()?, revision)?, Some(scratch.path()))?;
    // An address prints without its password.
    let shown = format!("{}{}", address.parse::<Address>()?, &source[address.len()..]);
    from_folder(scratch.path(), &shown, definitions).map_err(|error| error.context(shown))
}

fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    if !folder.join(name).is_file() {
        return Err(Error::input(format!("it has no {name}, so it is not a JLL package")));
    }
    Location::Disk(files::resolve_inside(folder, &folder.join(name))?).document()?.parse()
}

fn from_folder(folder: &Path, source: &str, definitions: &Definitions) -> Result<PinnedJll> {
    let project: JuliaProject = read(folder, "Project.toml")?;
    let name: Name = project.name.strip_suffix("_jll").unwrap_or(&project.name).parse()?;
    let version: Version = project.version.split('+').next().unwrap_or_default().parse()?;
    let entries = match read::<BTreeMap<String, ArtifactEntries>>(folder, "Artifacts.toml")?.remove(&*name) {
        Some(ArtifactEntries::ByPlatform(entries)) => entries,
        Some(ArtifactEntries::ForAnyPlatform(entry)) => vec![entry],
        None => return Err(Error::input(format!("its Artifacts.toml has no artifact named {name}"))),
    };
    let mut targets =
        Vec::from_iter(entries.iter().filter_map(|it| Some((conditions(it, definitions)?, &it.download))));
    targets.retain(|(_, downloads)| !downloads.is_empty());
    // The first table that matches is used, so those that ask for a tag come first.
    targets.sort_by_key(|(words, _)| {
        (std::cmp::Reverse(words.iter().filter(|it| !it.starts_with('!')).count()), words.clone())
    });
    targets.dedup_by(|(one, _), (other, _)| one == other);
    if targets.is_empty() {
        return Err(Error::input("it has no download for any platform that abismith knows"));
    }

    let jlls = project.deps.keys().filter_map(|name| name.strip_suffix("_jll"));
    let dependencies = Vec::from_iter(jlls.filter(|name| *name != COMPILER_SUPPORT).map(str::to_owned));
    let [jll, uuid, source] = [&*project.name, &project.uuid, source].map(toml_string);
    let mut text = format!(
        "# Written by `abismith lock --jll`.\nformat = 1\n\n[artifact]\nversion = \"{version}\"\n\
         license = \"{UNKNOWN_LICENSE}\"\ndependencies = {}\njll = {{ name = {jll}, uuid = {uuid}, source = {source} }}\n",
        toml_list(&dependencies)
    );
    for (words, downloads) in targets {
        // Each download has a hash of its own, as one tree may be packed in several ways.
        let sha256 = downloads[0].sha256;
        let urls = Vec::from_iter(downloads.iter().filter(|it| it.sha256 == sha256).map(|it| it.url.to_string()));
        let selector = toml_string(&words.join(" && "));
        text += &format!("\n[[target.{selector}.file]]\nurl = {}\nsha256 = \"{sha256}\"\n", toml_list(&urls));
    }
    Ok(PinnedJll { name, dependencies, text })
}

/// What a build's platform must meet to get this entry. `None` if no build here can use it.
fn conditions(entry: &ArtifactEntry, definitions: &Definitions) -> Option<Vec<String>> {
    let mut tags: BTreeMap<&str, &str> =
        entry.others.iter().filter_map(|(key, it)| Some((&**key, it.as_str()?))).collect();
    let Some(arch) = tags.remove("arch") else { return Some(vec!["all".to_owned()]) };
    let (os, libc) = (tags.remove("os")?, tags.remove("libc").unwrap_or("glibc"));
    let is_same = |it: &&Platform| {
        let system = it.system();
        (it.arch().name(), system.os()) == (arch, os) && (!system.is_linux() || system.c_library() == libc)
    };
    // MinGW comes before MSVC.
    let platform = definitions.platforms().filter(is_same).min()?;
    let mut words = vec![platform.to_string()];
    for (key, value) in tags {
        match key {
            "git-tree-sha1" | "call_abi" | tag::LIBSTDCXX | tag::OS_VERSION => {}
            tag::STRING_ABI => words.push(if value == "cxx03" { "cxx03" } else { "!cxx03" }.to_owned()),
            tag::LIBGFORTRAN => value.starts_with('5').then_some(())?,
            // The oldest level runs wherever the others do.
            "march" if definitions.march_levels(platform.arch()).first() == Some(&value) => {}
            _ => words.push(format!("{key}+{value}")),
        }
    }
    words.join(" && ").parse::<Selector>().is_ok().then_some(words)
}
