//! Finds in a checkout's history the older versions that the imported recipes ask for.
//!
//! BinaryBuilder takes a dependency from Julia's registry, which has every version. A tree has only the newest recipe.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use abismith_common::Result;

use super::evaluate::{Evaluated, JuliaFile};
use super::search::FILE_NAME;
use super::{ConvertedRecipe, FoundRecipe, Importer};
use crate::fetch::git::{Commit, GitHistory};
use crate::util::files::CacheBucket;
use crate::util::names::{Constraint, Version};

/// How many revisions of one project are evaluated at a time, and at most.
const REVISIONS_A_ROUND: usize = 8;
const MOST_REVISIONS: usize = 48;

/// The earlier revisions of the files that give one name.
struct ProjectHistory {
    git: GitHistory,
    /// The checkout, as the user would write it.
    shown_root: PathBuf,
    /// Within the checkout, with a `/` at its end.
    folder: String,
    unread: VecDeque<(Commit, String)>,
    read: Vec<EvaluatedRevision>,
}

struct EvaluatedRevision {
    source: String,
    version: Version,
    evaluated: Rc<Evaluated>,
    number: usize,
}

impl ProjectHistory {
    fn of(shown: &Path, file: &JuliaFile) -> Option<Self> {
        let git = GitHistory::of(&file.root)?;
        // Yggdrasil keeps a project's versions and shared files under LETTER/NAME.
        let folder: PathBuf = file.inner_path.parent()?.components().take(2).collect();
        let folder = format!("{}/", folder.to_str().filter(|it| !it.is_empty())?);
        let changes = git.changes(&folder).ok()?.into_iter().filter(|(_, path)| Path::new(path).ends_with(FILE_NAME));
        let shown_root = shown.ancestors().nth(file.inner_path.components().count()).unwrap_or(&file.root).to_owned();
        Some(Self { git, shown_root, folder, unread: changes.take(MOST_REVISIONS).collect(), read: Vec::new() })
    }

    /// A revision that Git cannot write, as in a partial clone, is left out.
    fn next_files(&mut self, scratch: &Path) -> Vec<(String, JuliaFile)> {
        let is_shared = |path: &str| path.ends_with(".jl") && !path.ends_with(FILE_NAME);
        let revisions = Vec::from_iter(self.unread.drain(..self.unread.len().min(REVISIONS_A_ROUND)));
        let write = |(commit, path): (Commit, String)| {
            let root = scratch.join(&*commit);
            if !root.exists() {
                self.git.write(&commit, |path| path.starts_with(&self.folder) || is_shared(path), &root).ok()?;
            }
            let source = format!("{}@{commit}", self.shown_root.join(&path).display());
            Some((source, JuliaFile { root, inner_path: path.into() }))
        };
        revisions.into_iter().filter_map(write).collect()
    }
}

/// Each name that a recipe here has, with the constraints on it that no recipe here meets.
fn unmet_constraints(all: &[FoundRecipe]) -> BTreeMap<String, Vec<Constraint>> {
    let recipes = || all.iter().filter_map(|found| found.converted.as_ref().ok());
    let mut versions = BTreeMap::<&str, Vec<&Version>>::new();
    recipes().for_each(|recipe| versions.entry(&recipe.name).or_default().push(&recipe.version));
    let mut unmet = BTreeMap::<_, Vec<_>>::new();
    for (name, text) in BTreeSet::from_iter(recipes().flat_map(|recipe| &recipe.needs)) {
        let (Some(versions), Ok(constraint)) = (versions.get(&**name), text.parse::<Constraint>()) else { continue };
        if !versions.iter().any(|version| constraint.allows(version)) {
            unmet.entry(name.clone()).or_default().push(constraint);
        }
    }
    unmet
}

/// Adds to `all`, which starts with an item for each of `files`.
pub(super) fn add_older_versions(
    all: &mut Vec<FoundRecipe>,
    files: &[(PathBuf, JuliaFile)],
    importer: &Importer<'_>,
) -> Result<()> {
    let mut histories = BTreeMap::<String, Option<ProjectHistory>>::new();
    loop {
        let scratch = tempfile::tempdir_in(importer.fetcher.cache.writable_path(CacheBucket::Work, "")?)?;
        let (count, mut wanted, mut old_files) = (all.len(), Vec::new(), Vec::new());
        for (name, constraints) in unmet_constraints(all) {
            let is_named = |it: &Result<ConvertedRecipe>| it.as_ref().is_ok_and(|recipe| *recipe.name == *name);
            let file = all.iter().zip(files).find(|(found, _)| is_named(&found.converted)).map(|(_, file)| file);
            let history =
                histories.entry(name.clone()).or_insert_with(|| file.and_then(|it| ProjectHistory::of(&it.0, &it.1)));
            let Some(history) = history else { continue };
            let fits = |revision: &EvaluatedRevision| constraints.iter().any(|it| it.allows(&revision.version));
            if let Some(place) = history.read.iter().position(fits) {
                let EvaluatedRevision { source, evaluated, number, .. } = history.read.remove(place);
                let converted = importer.convert(&evaluated, number);
                all.push(FoundRecipe { source, converted });
                continue;
            }
            let folder = scratch.path().join(&name);
            fs_err::create_dir(&folder)?;
            for (source, file) in history.next_files(&folder) {
                wanted.push((name.clone(), source));
                old_files.push(file);
            }
        }
        if old_files.is_empty() && all.len() == count {
            return Ok(());
        } else if old_files.is_empty() {
            continue;
        }
        let evaluated = importer.evaluate(&Vec::from_iter(&old_files))?;
        for (number, (name, source)) in wanted.into_iter().enumerate() {
            let calls = evaluated.calls(number).unwrap_or_default();
            let version = super::main_call(&calls).filter(|it| it.name == name).and_then(|it| it.version.parse().ok());
            if let (Some(version), Some(Some(history))) = (version, histories.get_mut(&name)) {
                history.read.push(EvaluatedRevision { source, version, evaluated: evaluated.clone(), number });
            }
        }
    }
}
