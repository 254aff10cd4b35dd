//! `abismith lock`

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use abismith_common::{Error, Result, suggest};
use abismith_engine::build::{self, Found};
use abismith_engine::fetch::artifact::{self, versions};
use abismith_engine::fetch::{self, Fetcher, conda};
use abismith_engine::recipe::{self, Recipe, Repin};
use abismith_engine::toolchain::PACKAGES_FOLDER;
use abismith_engine::util::catalog::{Catalog, Location};
use serde::Serialize;

use super::output::{self, Format};
use super::selection::catalog_of;
use super::settings;

/// Pin the packages of artifacts and toolchains, and the downloads and tools of recipes, by SHA-256
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith lock --update intel-sycl-rt")]
pub(super) struct Arguments {
    /// A recipe with its dependencies, an artifact, its file NAME@LABEL, or a toolchain package [default: all in this repository]
    #[arg(value_name = "NAME")]
    names: Vec<PathBuf>,

    /// Resolve again even where the lock is current, to take newer packages, and hash a download again if its address has changed
    #[arg(long)]
    update: bool,

    /// Change nothing, and exit with 1 if anything is not locked
    #[arg(long, conflicts_with = "update")]
    check: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Row {
    path: String,
    /// `current`, `locked`, or with --check `stale`.
    status: &'static str,
}

pub(super) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let catalog = settings::catalog()?;
    let fetcher = settings::fetcher(fetch::Options::default())?;
    let _in_use = (!arguments.check).then(|| fetcher.cache.hold());
    let mut pending: VecDeque<Found> = match &arguments.names[..] {
        [] => everything(&catalog).collect(),
        names => {
            names.iter().map(|name| named(&catalog, name)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
        }
    };
    if pending.is_empty() {
        fetcher
            .progress
            .note("there is no recipes/, artifacts/ or platforms/ here, and the built-in ones are locked already");
    }
    let mut resolver = conda::Resolver::default();
    let mut rows: Vec<Row> = Vec::new();
    while let Some(found) = pending.pop_front() {
        let (Found::Recipe(location) | Found::Artifact(location)) = &found;
        let path = location.to_string();
        if rows.iter().any(|row| row.path == path) {
            continue;
        }
        let status = match &found {
            Found::Artifact(location) => lock_artifact(location, arguments, &fetcher, &mut resolver)?,
            Found::Recipe(location) => {
                let recipe = Recipe::load(location.clone())?;
                let catalog = catalog_of(&recipe, &catalog);
                pending.extend(recipe.dependency_names().flat_map(|name| files_of(&catalog, name)));
                lock_recipe(&recipe, arguments, &fetcher, &mut resolver)?
            }
        };
        rows.push(Row { path, status });
    }

    match arguments.format {
        Format::Json => output::json(&serde_json::json!({ "locks": rows }))?,
        Format::Text => rows.iter().try_for_each(|row| output::line(format!("{:7} {}", row.status, row.path)))?,
    }
    Ok(if rows.iter().any(|row| row.status == "stale") { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn lock_recipe(
    recipe: &Recipe,
    arguments: &Arguments,
    fetcher: &Fetcher,
    resolver: &mut conda::Resolver,
) -> Result<&'static str> {
    let update = arguments.update && recipe.has_tools() && matches!(recipe.location, Location::Disk(_));
    if !arguments.check && matches!(recipe.location, Location::Disk(_)) {
        recipe.trace_downloads(fetcher);
    }
    let is_pinned = recipe.is_pinned(fetcher);
    settle(&recipe.location, is_pinned && !update && recipe.tools_are_locked()?, arguments, |path| {
        if !is_pinned {
            recipe.pin_sources(path, fetcher, if arguments.update { Repin::WhenMoved } else { Repin::Never })?;
        }
        recipe.lock_tools(path, fetcher, resolver, update)
    })
}

fn lock_artifact(
    location: &Location,
    arguments: &Arguments,
    fetcher: &Fetcher,
    resolver: &mut conda::Resolver,
) -> Result<&'static str> {
    let update = arguments.update && matches!(location, Location::Disk(_));
    let current = !update && artifact::lock_is_current(location)?;
    settle(location, current, arguments, |path| artifact::lock(path, fetcher, resolver, update))
}

fn settle(
    location: &Location,
    current: bool,
    arguments: &Arguments,
    lock: impl FnOnce(&Path) -> Result<()>,
) -> Result<&'static str> {
    match location {
        _ if current => Ok("current"),
        Location::Disk(path) if !arguments.check => lock(path).map(|()| "locked"),
        _ => Ok("stale"),
    }
}

fn everything(catalog: &Catalog) -> impl Iterator<Item = Found> {
    let artifacts = [versions::FOLDER, PACKAGES_FOLDER].into_iter().flat_map(move |folder| {
        catalog.toml_names(folder).into_iter().filter_map(move |name| catalog.find(&format!("{folder}/{name}.toml")))
    });
    let recipes = recipe::names(catalog).into_iter().filter_map(|name| catalog.find(&recipe::catalog_path(&name)));
    let all = artifacts.map(Found::Artifact).chain(recipes.map(Found::Recipe));
    all.filter(|(Found::Recipe(location) | Found::Artifact(location))| matches!(location, Location::Disk(_)))
}

/// A recipe, or every version of an artifact.
fn files_of(catalog: &Catalog, name: &str) -> Vec<Found> {
    match build::find(catalog, name) {
        Some(Found::Artifact(_)) => versions::files(catalog, name).into_iter().map(Found::Artifact).collect(),
        other => other.into_iter().collect(),
    }
}

fn named(catalog: &Catalog, argument: &Path) -> Result<Vec<Found>> {
    let name = argument.to_string_lossy();
    if argument.is_file() && !argument.ends_with("recipe.toml") && name.ends_with(".toml") {
        let location = Location::Disk(fs_err::canonicalize(argument)?);
        let is_artifact = location.document()?.parse::<toml::Table>()?.contains_key("artifact");
        return Ok(vec![if is_artifact { Found::Artifact(location) } else { Found::Recipe(location) }]);
    }
    let is_name = name.splitn(2, '@').all(|part| part.parse::<abismith_engine::util::names::Name>().is_ok());
    if !is_name || argument.join("recipe.toml").is_file() || name.ends_with(".toml") {
        return Ok(vec![Found::Recipe(Recipe::find(catalog, argument)?.location)]);
    }
    let file_in = |folder| Some(vec![Found::Artifact(catalog.find(&format!("{folder}/{name}.toml"))?)]);
    let found = Some(files_of(catalog, &name)).filter(|found| !found.is_empty());
    found.or_else(|| [versions::FOLDER, PACKAGES_FOLDER].into_iter().find_map(file_in)).ok_or_else(|| {
        let known = [recipe::names(catalog), catalog.toml_names(versions::FOLDER), catalog.toml_names(PACKAGES_FOLDER)];
        Error::input(format!("there is no recipe, artifact or toolchain package named `{name}`"))
            .help(suggest::advice(&name, known.into_iter().flatten()))
    })
}
