//! Pins what recipes, artifacts and toolchain packages download.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result, string_enum, suggest};
use serde::Serialize;

use super::jll;
use crate::build::{self, CatalogMatch};
use crate::fetch::artifact::{self, Artifact, Relock, versions};
use crate::fetch::{Availability, Fetcher, Pin, conda};
use crate::recipe::{self, Recipe, Repin};
use crate::toolchain::{Definitions, PACKAGES_FOLDER};
use crate::util::catalog::{Catalog, Location};
use crate::util::files;
use crate::util::names::Name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LockMode {
    /// Changes nothing.
    Check,
    /// Also asks whether each pinned file is still offered.
    CheckOnline,
    /// Locks what is not locked yet.
    Missing,
    /// Resolves everything again.
    Update,
}

string_enum! {
    pub enum LockStatus {
        Current = "current",
        Locked = "locked",
        /// The file is not locked, and was not or could not be changed.
        Stale = "stale",
        /// No address has one of its pinned files any more.
        Gone = "gone",
        /// No address gave an answer about one of its pinned files.
        Unknown = "unknown",
    }
}

#[derive(Serialize)]
pub struct LockResult {
    pub path: String,
    pub status: LockStatus,
    /// What is wrong with each pinned file that is not offered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
}

impl LockResult {
    fn new(path: String, status: LockStatus) -> Self {
        Self { path, status, problems: Vec::new() }
    }

    fn check_online(&mut self, mut pins: Vec<Pin>, fetcher: &Fetcher) -> Result<()> {
        let mut seen = HashSet::new();
        pins.retain(|pin| seen.insert(pin.origin.clone()));
        for (pin, availability) in pins.iter().zip(fetcher.availabilities(&pins)?) {
            let name = pin.origin.file_name();
            match availability {
                Availability::Offered => {}
                Availability::Gone => {
                    self.status = LockStatus::Gone;
                    self.problems.push(format!("{name} is gone from all its addresses"));
                }
                Availability::Unknown(why) => {
                    if self.status == LockStatus::Current {
                        self.status = LockStatus::Unknown;
                    }
                    self.problems.push(why.context(format!("cannot tell whether {name} is offered")).with_help_lines());
                }
            }
        }
        Ok(())
    }
}

/// Locks the named files and the recipes' dependencies. With no names, it locks all of the user's own files.
pub fn lock(catalog: &Catalog, names: &[PathBuf], mode: LockMode, fetcher: &Fetcher) -> Result<Vec<LockResult>> {
    let mut pending = VecDeque::new();
    for name in names {
        pending.extend(files_for_argument(catalog, name)?);
    }
    if names.is_empty() {
        pending.extend(all_user_files(catalog));
    }
    let mut locker = Locker { catalog, mode, fetcher, resolver: conda::Resolver::default() };
    let mut results: Vec<LockResult> = Vec::new();
    let is_online = mode == LockMode::CheckOnline;
    while let Some(found) = pending.pop_front() {
        let (CatalogMatch::Recipe(location) | CatalogMatch::Artifact(location)) = &found;
        let path = location.to_string();
        if results.iter().any(|result| result.path == path) {
            continue;
        }
        let (status, pins_to_check) = match &found {
            CatalogMatch::Artifact(location) => {
                (locker.artifact(location)?, is_online.then(|| artifact::all_pins(location)).transpose()?)
            }
            CatalogMatch::Recipe(location) => {
                let recipe = Recipe::load(location.clone())?;
                let catalog = catalog.around(&recipe.location);
                pending.extend(recipe.dependency_names().flat_map(|name| files_of(&catalog, name)));
                (locker.recipe(&recipe)?, is_online.then(|| recipe.pins().collect()))
            }
        };
        let mut result = LockResult::new(path, status);
        if let Some(pins) = pins_to_check {
            result.check_online(pins, fetcher)?;
        }
        results.push(result);
    }
    Ok(results)
}

/// Writes an artifact's file for each JLL package, in the user's repository or else in the current folder.
pub fn lock_jlls(catalog: &Catalog, sources: &[String], fetcher: &Fetcher) -> Result<Vec<LockResult>> {
    let here = std::env::current_dir()?;
    let root = match catalog.folders(versions::FOLDER).next().map(|folder| folder.parent()) {
        Some(Location::Disk(root)) => root,
        _ => here.clone(),
    };
    let (definitions, mut results, mut needed) = (Definitions::load(catalog)?, Vec::new(), Vec::new());
    for source in sources {
        let source = match here.strip_prefix(&root) {
            Ok(inside) if !source.contains("://") => inside.join(source).display().to_string(),
            _ => source.clone(),
        };
        let pinned = jll::pin(&source, &root, &definitions, fetcher)?;
        let path = root.join(versions::FOLDER).join(format!("{}.toml", pinned.name));
        if path.exists() && Artifact::jll_of(&Location::Disk(path.clone()))?.is_none() {
            return Err(Error::input(format!("{} exists already, and is not a JLL's", path.display()))
                .help("remove it first, if it is not wanted"));
        }
        if root.join(recipe::catalog_path(&pinned.name)).is_file() {
            fetcher
                .progress
                .note(&format!("the recipe {} is used in place of this JLL wherever its version will do", pinned.name));
        }
        results.push(LockResult::new(path.display().to_string(), write_if_changed(&path, &pinned.text)?));
        needed.extend(pinned.dependencies.into_iter().map(|name| (pinned.name.clone(), name)));
    }
    let catalog = catalog.clone().preferring(&root);
    for (user, name) in needed.into_iter().filter(|(_, name)| build::find(&catalog, name).is_none()) {
        fetcher.progress.note(&format!("{user}_jll needs {name}_jll: lock that too, or add a recipe named {name}"));
    }
    Ok(results)
}

fn write_if_changed(path: &Path, text: &str) -> Result<LockStatus> {
    if fs_err::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(LockStatus::Current);
    }
    files::write_atomically(path, |file| file.write_all(text.as_bytes())).map(|()| LockStatus::Locked)
}

struct Locker<'a> {
    catalog: &'a Catalog,
    mode: LockMode,
    fetcher: &'a Fetcher,
    resolver: conda::Resolver,
}

impl Locker<'_> {
    fn relock(&self) -> Relock {
        if self.mode == LockMode::Update { Relock::All } else { Relock::Changed }
    }

    /// The file's path, if it may be changed. A built-in file may not.
    fn writable<'l>(&self, location: &'l Location) -> Option<&'l Path> {
        match location {
            Location::Disk(path) if matches!(self.mode, LockMode::Missing | LockMode::Update) => Some(path),
            _ => None,
        }
    }

    fn recipe(&mut self, recipe: &Recipe) -> Result<LockStatus> {
        let path = self.writable(&recipe.location);
        let relock = if recipe.has_tools() && path.is_some() { self.relock() } else { Relock::Changed };
        if path.is_some() {
            recipe.trace_downloads(self.fetcher);
        }
        let is_pinned = recipe.is_pinned(self.fetcher);
        if is_pinned && relock == Relock::Changed && recipe.tools_are_locked()? {
            return Ok(LockStatus::Current);
        }
        let Some(path) = path else { return Ok(LockStatus::Stale) };
        if !is_pinned {
            let repin = if self.mode == LockMode::Update { Repin::WhenMoved } else { Repin::Never };
            recipe.pin_sources(path, self.fetcher, repin)?;
        }
        recipe.lock_tools(path, self.fetcher, &mut self.resolver, relock)?;
        Ok(LockStatus::Locked)
    }

    fn artifact(&mut self, location: &Location) -> Result<LockStatus> {
        let path = self.writable(location);
        let relock = if path.is_some() { self.relock() } else { Relock::Changed };
        if let (Some(path), Relock::All, Some(existing)) = (path, relock, Artifact::jll_of(location)?) {
            let (root, definitions) = (path.ancestors().nth(2).unwrap_or(path), Definitions::load(self.catalog)?);
            return write_if_changed(path, &jll::pin(&existing.source, root, &definitions, self.fetcher)?.text);
        }
        if relock == Relock::Changed && artifact::lock_is_current(location)? {
            return Ok(LockStatus::Current);
        }
        let Some(path) = path else { return Ok(LockStatus::Stale) };
        artifact::lock(path, self.fetcher, &mut self.resolver, relock)?;
        Ok(LockStatus::Locked)
    }
}

fn all_user_files(catalog: &Catalog) -> impl Iterator<Item = CatalogMatch> {
    let artifacts = [versions::FOLDER, PACKAGES_FOLDER].into_iter().flat_map(move |folder| {
        catalog.toml_names(folder).into_iter().filter_map(move |name| catalog.find(&format!("{folder}/{name}.toml")))
    });
    let recipes = recipe::names(catalog).into_iter().filter_map(|name| catalog.find(&recipe::catalog_path(&name)));
    let all = artifacts.map(CatalogMatch::Artifact).chain(recipes.map(CatalogMatch::Recipe));
    all.filter(|(CatalogMatch::Recipe(location) | CatalogMatch::Artifact(location))| {
        matches!(location, Location::Disk(_))
    })
}

/// A recipe, or every version of an artifact.
fn files_of(catalog: &Catalog, name: &str) -> Vec<CatalogMatch> {
    match build::find(catalog, name) {
        Some(CatalogMatch::Artifact(_)) => {
            versions::files(catalog, name).into_iter().map(CatalogMatch::Artifact).collect()
        }
        other => other.into_iter().collect(),
    }
}

fn files_for_argument(catalog: &Catalog, argument: &Path) -> Result<Vec<CatalogMatch>> {
    let name = argument.to_string_lossy();
    if argument.is_file() && !argument.ends_with("recipe.toml") && name.ends_with(".toml") {
        let location = Location::Disk(fs_err::canonicalize(argument)?);
        let is_artifact = location.document()?.parse::<toml::Table>()?.contains_key("artifact");
        return Ok(vec![if is_artifact { CatalogMatch::Artifact(location) } else { CatalogMatch::Recipe(location) }]);
    }
    let is_name = name.splitn(2, '@').all(|part| part.parse::<Name>().is_ok());
    if !is_name || argument.join("recipe.toml").is_file() || name.ends_with(".toml") {
        return Ok(vec![CatalogMatch::Recipe(Recipe::find(catalog, argument)?.location)]);
    }
    let file_in = |folder| Some(vec![CatalogMatch::Artifact(catalog.find(&format!("{folder}/{name}.toml"))?)]);
    let found = Some(files_of(catalog, &name)).filter(|found| !found.is_empty());
    found.or_else(|| [versions::FOLDER, PACKAGES_FOLDER].into_iter().find_map(file_in)).ok_or_else(|| {
        let known = [recipe::names(catalog), catalog.toml_names(versions::FOLDER), catalog.toml_names(PACKAGES_FOLDER)];
        Error::input(format!("there is no recipe, artifact or toolchain package named `{name}`"))
            .help(suggest::advice(&name, known.into_iter().flatten()))
    })
}
