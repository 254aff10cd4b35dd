//! Which files of a package are unpacked, and where to.

use std::io::Write;
use std::path::Path;

use abismith_abi::implib;
use abismith_common::Result;
use serde::{Deserialize, Serialize};

use crate::util::files::{self, FileMode};
use crate::util::names::{Glob, InnerPath};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Layout {
    pub(super) only: Vec<Glob>,
    pub(super) exclude: Vec<Glob>,
    pub(super) moves: Vec<(InnerPath, InnerPath)>,
    pub(super) links: Vec<(InnerPath, String)>,
    /// Omitted when empty, so that the cache keys of artifacts without import libraries stay stable.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) import_libraries: Vec<(InnerPath, InnerPath)>,
}

impl Layout {
    pub(super) fn place(&self, path: &str) -> Option<String> {
        let any = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(path));
        if any(&self.exclude) || !self.only.is_empty() && !any(&self.only) {
            return None;
        }
        let moved = self.moves.iter().find_map(|(from, to)| match &**from {
            "." => Some(format!("{to}/{path}")),
            from => path
                .strip_prefix(from)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))
                .map(|rest| format!("{to}{rest}")),
        });
        let placed = moved.unwrap_or_else(|| path.to_owned());
        Some(placed.trim_start_matches("./").to_owned()).filter(|placed| placed != ".")
    }

    /// Adds the files that no package has.
    pub(super) fn complete(&self, root: &Path) -> Result<()> {
        for (link, target) in &self.links {
            files::symlink(target, &files::prepare_path(root, link)?)?;
        }
        for (library, dll) in &self.import_libraries {
            let made = files::resolve_inside(root, &root.join(&**dll)).and_then(|dll| implib::from_dll(&dll));
            let [(_, bytes), ..] =
                made.map_err(|error| error.context(format!("cannot make {library} from {dll}")))?.files;
            files::create_file(&files::prepare_path(root, library)?, FileMode::Plain, |to| to.write_all(&bytes))?;
        }
        Ok(())
    }
}
