//! Finds the files to import, and the folder that each may read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::evaluate::JuliaFile;
use crate::util::files::Tree;

pub(super) const FILE_NAME: &str = "build_tarballs.jl";
/// The top of a Git checkout, or of a copy of Yggdrasil, whose recipes include files from there.
const ROOT_MARKERS: [&str; 2] = [".git", "fancy_toys.jl"];

/// Each file once, with its path as the user would write it.
pub(super) fn find_files(paths: &[PathBuf]) -> Result<Vec<(PathBuf, JuliaFile)>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for path in paths {
        let whole = fs_err::canonicalize(path).map_err(Error::input)?;
        let start = if whole.is_dir() { &whole } else { whole.parent().unwrap_or(&whole) };
        let is_root = |folder: &&Path| ROOT_MARKERS.iter().any(|marker| folder.join(marker).exists());
        let root = start.ancestors().find(is_root).unwrap_or(start);
        let files = if whole.is_dir() { files_under(path)? } else { vec![path.clone()] };
        if files.is_empty() {
            return Err(Error::input(format!("there is no {FILE_NAME} in {}", path.display())));
        }
        for file in files {
            let within = file.strip_prefix(path).ok().filter(|it| !it.as_os_str().is_empty());
            let absolute = within.map_or(whole.clone(), |within| whole.join(within));
            let inner_path = absolute.strip_prefix(root).map_err(Error::failed)?.to_owned();
            found.extend(seen.insert(absolute).then(|| (file, JuliaFile { root: root.to_owned(), inner_path })));
        }
    }
    Ok(found)
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let tree = Tree::scan(folder, &|path| path.ends_with(".git") || !(path.ends_with(FILE_NAME) || path.is_dir()))?;
    Ok(tree.0.into_keys().map(|path| folder.join(path)).filter(|path| path.ends_with(FILE_NAME)).collect())
}
