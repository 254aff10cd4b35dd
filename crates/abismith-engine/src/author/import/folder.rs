//! Writes an imported recipe's folder, unless somebody has changed what is there.

use std::path::Path;

use abismith_common::{Error, Result};

use crate::recipe::FILE_NAME;
use crate::util::digest::Sha256;
use crate::util::files::{self, FileMode, Node, Tree};

const FIRST_LINE: &str =
    "# Written by `abismith import`, which keeps this folder as it is once you edit it. Checksum: ";
const LOCK: &str = "recipe.lock";

fn first_line(text: &str, bundled: &Tree) -> Result<String> {
    // Git does not keep empty folders.
    let files = bundled.0.iter().filter(|(_, node)| !matches!(node, Node::Folder));
    let files = Tree(files.map(|(path, node)| (path.clone(), node.clone())).collect());
    Ok(format!("{FIRST_LINE}{}", Sha256::of_inputs(&(text, files.digest()?)).short()))
}

/// The whole folder, with a first line that shows any later change.
pub(super) fn sealed(text: &str, mut bundled: Tree) -> Result<Tree> {
    let recipe = format!("{}\n{text}", first_line(text, &bundled)?);
    bundled.add_file(FILE_NAME, recipe.into_bytes(), FileMode::Plain);
    Ok(bundled)
}

fn is_unedited(folder: &Path) -> Result<bool> {
    let mut bundled = Tree::scan_all(folder)?;
    bundled.0.remove(LOCK);
    if bundled.0.remove(FILE_NAME).is_none() {
        return Ok(bundled.0.is_empty());
    }
    // Git may have given it Windows line endings.
    let recipe = String::from_utf8_lossy(&fs_err::read(folder.join(FILE_NAME))?).replace("\r\n", "\n");
    let (line, text) = recipe.split_once('\n').unwrap_or_default();
    Ok(line == first_line(text, &bundled)?)
}

/// Puts the folder `staged` in the place of `folder`. The tools keep the versions that were locked.
pub(super) fn replace(folder: &Path, staged: &Path) -> Result<()> {
    if folder.symlink_metadata().is_ok() {
        if !folder.is_dir() || !is_unedited(folder)? {
            let message = format!("{} is kept, as it has been edited or was not imported", folder.display());
            return Err(Error::failed(message).help("remove it to import the recipe again"));
        }
        if folder.join(LOCK).is_file() {
            fs_err::copy(folder.join(LOCK), staged.join(LOCK))?;
        }
        files::remove_folder(folder)?;
    }
    Ok(fs_err::rename(staged, folder)?)
}
