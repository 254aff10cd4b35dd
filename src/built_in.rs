//! The recipes, artifacts and platforms that are embedded in the program.

use abismith_engine::util::catalog;
use include_dir::{Dir, DirEntry, include_dir};

static FOLDERS: [(&str, Dir<'_>); 3] = [
    ("artifacts", include_dir!("$CARGO_MANIFEST_DIR/artifacts")),
    ("platforms", include_dir!("$CARGO_MANIFEST_DIR/platforms")),
    ("recipes", include_dir!("$CARGO_MANIFEST_DIR/recipes")),
];

/// Hands the embedded files to the engine.
pub(crate) fn register() {
    let mut files = Vec::new();
    let mut pending: Vec<_> = FOLDERS.iter().map(|(name, folder)| (*name, folder)).collect();
    while let Some((top, folder)) = pending.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => pending.push((top, inner)),
                DirEntry::File(file) => files.push((format!("/{top}/{}", file.path().display()), file.contents())),
            }
        }
    }
    catalog::set_built_in(files);
}
