//! Which files of a package are unpacked, and where to.

use serde::Serialize;

use crate::names::{Glob, InnerPath};

#[derive(Clone, Serialize)]
pub(super) struct Layout {
    pub(super) only: Vec<Glob>,
    pub(super) exclude: Vec<Glob>,
    pub(super) moves: Vec<(InnerPath, InnerPath)>,
    pub(super) links: Vec<(InnerPath, String)>,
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
}
