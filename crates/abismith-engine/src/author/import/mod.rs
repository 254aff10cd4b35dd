//! Imports BinaryBuilder's `build_tarballs.jl` files as recipes.

mod builds;
mod convert;
mod declared;
mod dependencies;
mod evaluate;
mod folder;
mod older;
mod products;
mod script;
mod search;
mod selectors;
mod sources;
mod tables;
mod tools;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use abismith_common::{Error, Result, string_enum};
use indexmap::IndexSet;
use serde::Serialize;

use crate::fetch::artifact::Relock;
use crate::fetch::{Fetcher, conda};
use crate::recipe::{FILE_NAME, Recipe};
use crate::toolchain::Definitions;
use crate::util::catalog::{Catalog, Location};
use crate::util::files::Tree;
use crate::util::names::{Name, Version};
use convert::Converter;
use declared::{DeclaredBuild, DeclaredSource};
use dependencies::Constraints;
use evaluate::{Evaluated, JuliaFile};

string_enum! {
    pub enum ImportStatus {
        Imported = "imported",
        /// It is written, but something of the original is lost.
        Partial = "partial",
        Failed = "failed",
    }
}

#[derive(Serialize)]
pub struct ImportedRecipe {
    pub source: String,
    pub name: Option<Name>,
    pub status: ImportStatus,
    pub folder: Option<String>,
    pub notes: Vec<String>,
}

/// What the original has and the recipe does not, each as a clause about the original.
#[derive(Default)]
struct Losses(IndexSet<String>);

impl Losses {
    fn add(&mut self, loss: impl Into<String>) {
        self.0.insert(loss.into().replace(char::is_control, " "));
    }
}

/// A recipe that is ready to be written.
struct ConvertedRecipe {
    name: Name,
    version: Version,
    needs: Constraints,
    files: Tree,
    losses: Losses,
    /// The bundled files stay in its folder until they are written.
    _evaluated: Rc<Evaluated>,
}

/// A file, or an earlier revision of one, and what it gives.
struct FoundRecipe {
    source: String,
    converted: Result<ConvertedRecipe>,
}

struct Importer<'a> {
    converter: Converter<'a>,
    time_limit: Duration,
    fetcher: &'a Fetcher,
}

/// Imports each file among or under `paths` into `out`. `time_limit` is for one file's evaluation.
pub fn import(
    paths: &[PathBuf],
    out: &Path,
    time_limit: Duration,
    catalog: &Catalog,
    fetcher: &Fetcher,
) -> Result<Vec<ImportedRecipe>> {
    let files = search::find_files(paths)?;
    fs_err::create_dir_all(out)?;
    let converter = Converter { catalog, definitions: &Definitions::load(catalog)? };
    let importer = Importer { converter, time_limit, fetcher };
    let evaluated = importer.evaluate(&Vec::from_iter(files.iter().map(|(_, file)| file)))?;
    let convert = |(number, (path, _)): (usize, &(PathBuf, _))| FoundRecipe {
        source: path.display().to_string(),
        converted: importer.convert(&evaluated, number),
    };
    let mut all = Vec::from_iter(files.iter().enumerate().map(convert));
    older::add_older_versions(&mut all, &files, &importer)?;

    let (names, mut resolver) = (folder_names(&all, files.len()), conda::Resolver::default());
    let finish = |(FoundRecipe { source, converted }, folder_name): (FoundRecipe, String)| {
        let (name, folder) = (converted.as_ref().ok().map(|it| it.name.clone()), out.join(folder_name));
        let (status, notes) = match converted.and_then(|recipe| write(recipe, &folder, fetcher, &mut resolver)) {
            Ok(Losses(notes)) if notes.is_empty() => (ImportStatus::Imported, Vec::new()),
            Ok(Losses(notes)) => (ImportStatus::Partial, notes.into_iter().collect()),
            Err(error) => (ImportStatus::Failed, [vec![error.message], error.help].concat()),
        };
        let folder = (status != ImportStatus::Failed).then(|| folder.display().to_string());
        ImportedRecipe { source, name, status, folder, notes }
    };
    Ok(all.into_iter().zip(names).map(finish).collect())
}

/// The call that gives a file's recipe its name and version.
fn main_call(all: &[DeclaredBuild]) -> Option<&DeclaredBuild> {
    let order = |call: &&DeclaredBuild| call.version.parse::<Version>().ok().and_then(|it| it.order());
    all.iter().filter(|call| call.name == all[0].name).max_by_key(order)
}

impl Importer<'_> {
    fn evaluate(&self, files: &[&JuliaFile]) -> Result<Rc<Evaluated>> {
        evaluate::evaluate(files, self.time_limit, self.fetcher).map(Rc::new)
    }

    fn convert(&self, evaluated: &Rc<Evaluated>, number: usize) -> Result<ConvertedRecipe> {
        let (all, mut losses) = (evaluated.calls(number)?, Losses::default());
        let main = main_call(&all).ok_or_else(|| Error::input("it never calls `build_tarballs`"))?;
        let (calls, others): (Vec<_>, Vec<_>) =
            all.iter().partition(|call| (&call.name, &call.version) == (&main.name, &main.version));
        for DeclaredBuild { name, version, .. } in others {
            losses.add(format!("it also builds {name} {version}, and a recipe has one name and one version"));
        }
        let (name, version) = (main.name.parse()?, main.version.parse()?);
        let (recipe, needs) = self.converter.recipe(&calls, &mut losses)?;

        let copy =
            |source: &DeclaredSource| if let DeclaredSource::Folder { copy, .. } = source { Some(*copy) } else { None };
        let mut bundled = Tree::default();
        for copy in BTreeSet::from_iter(calls.iter().flat_map(|call| &call.sources).filter_map(copy)) {
            let files = evaluated.folder(number, copy)?.0.into_iter();
            bundled.0.extend(files.map(|(path, node)| (format!("{}/{path}", sources::bundled_folder(copy)), node)));
        }
        let comments: String = losses.0.iter().map(|loss| format!("# Not carried over: {loss}.\n")).collect();
        let files = folder::sealed(&(comments + &recipe), bundled)?;
        Ok(ConvertedRecipe { name, version, needs, files, losses, _evaluated: Rc::clone(evaluated) })
    }
}

/// The newest version of a name gets that name, so that dependents find it. The others are `NAME@VERSION`.
/// Only the first `current` are in the tree as it is now.
fn folder_names(all: &[FoundRecipe], current: usize) -> Vec<String> {
    let mut recipes: Vec<_> =
        all.iter().enumerate().filter_map(|(it, found)| Some((it, found.converted.as_ref().ok()?))).collect();
    recipes.sort_by_cached_key(|(number, recipe)| (*number >= current, Reverse(recipe.version.order())));
    let (mut names, mut taken) = (vec![String::new(); all.len()], HashSet::new());
    for (number, ConvertedRecipe { name, version, .. }) in recipes {
        let repeated = (2..).map(|count| format!("{name}@{version}-{count}"));
        let mut candidates = [name.to_string(), format!("{name}@{version}")].into_iter().chain(repeated);
        names[number] = candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default();
    }
    names
}

fn write(recipe: ConvertedRecipe, folder: &Path, fetcher: &Fetcher, resolver: &mut conda::Resolver) -> Result<Losses> {
    let ConvertedRecipe { files, mut losses, .. } = recipe;
    let scratch = tempfile::tempdir_in(folder.parent().unwrap_or(folder))?;
    let staged = scratch.path().join("recipe");
    files.write_to(&staged)?;
    let load = |folder: &Path| Recipe::load(Location::Disk(folder.join(FILE_NAME)));
    load(&staged).map_err(|error| Error::input(format!("it does not make a valid recipe: {}", error.message)))?;
    folder::replace(folder, &staged)?;
    if let Err(error) = load(folder)?.lock_tools(&folder.join(FILE_NAME), fetcher, resolver, Relock::Changed) {
        losses.add(format!("{}; run `abismith lock` to try again", error.message));
    }
    Ok(losses)
}
