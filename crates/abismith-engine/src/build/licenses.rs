//! Packs the licence files that a recipe names.

use std::path::Path;

use abismith_abi::file_names::file_name;
use abismith_common::{Error, Result, suggest};

use super::plan::Plan;
use crate::util::catalog::Location;
use crate::util::files::{self, FileMode, Node, Tree};
use crate::util::names::{Glob, InnerPath};

/// The pattern that an entry of `license-files` is, if it is one.
pub(super) fn pattern(entry: &InnerPath) -> Option<Glob> {
    entry.contains(['*', '?']).then(|| entry.parse().ok())?
}

/// Read before the build starts, which could otherwise change them or link them to a file of the host.
pub(super) fn read(plan: &Plan, sources: &Path) -> Result<Tree> {
    let (package, mut paths) = (&plan.recipe.package, Vec::new());
    for entry in &package.license_files {
        let mut found = match pattern(entry) {
            Some(pattern) => Tree::scan_all(sources)?.0.into_keys().filter(|path| pattern.matches(path)).collect(),
            None => vec![entry.to_string()],
        };
        found.retain(|path| sources.join(path).is_file());
        if found.is_empty() {
            let names = Location::Disk(sources.join(&**entry).parent().unwrap_or(sources).to_owned()).names();
            return Err(Error::failed(format!("the sources have no licence file {entry}"))
                .help(suggest::advice(entry.file_name(), names)));
        }
        paths.extend(found);
    }
    let mut tree = Tree::default();
    for path in &paths {
        let shares_its_name = paths.iter().any(|other| other != path && file_name(other) == file_name(path));
        let name = if shares_its_name { path } else { file_name(path) };
        let text = fs_err::read(files::resolve_inside(sources, &sources.join(path))?)?;
        tree.add_file(format!("share/licenses/{}/{name}", package.name), text, FileMode::Plain);
    }
    Ok(tree)
}

pub(super) fn add(installed: &mut Tree, licenses: Tree) -> Result<()> {
    for (path, license) in licenses.0 {
        let mut parents = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        if let Some(parent) =
            parents.find(|parent| matches!(installed.0.get(*parent), Some(Node::File { .. } | Node::Link(_))))
        {
            return Err(Error::failed(format!(
                "the licence cannot go in {parent}, which the build installed as a file or a link"
            )));
        }
        installed.0.insert(path, license);
    }
    Ok(())
}
