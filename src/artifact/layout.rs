//! Which files of a package are unpacked, and where to.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::names::InnerPath;
use crate::string_form::serde_as_string;

/// `*` stays within one part of a path, and `**` crosses parts.
#[derive(Clone)]
pub(super) struct Glob(glob::Pattern);

impl FromStr for Glob {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |error: glob::PatternError| Error::input(format!("`{text}` is not a pattern: {}", error.msg));
        text.parse().map(Self).map_err(|error| bad(error).help("write it like \"lib/*.so\" or \"share/**\""))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

serde_as_string!(Glob);

#[derive(Clone, Serialize)]
pub(super) struct Layout {
    pub(super) only: Vec<Glob>,
    pub(super) exclude: Vec<Glob>,
    pub(super) moves: Vec<(InnerPath, InnerPath)>,
    pub(super) links: Vec<(InnerPath, String)>,
}

impl Layout {
    pub(super) fn place(&self, path: &str) -> Option<String> {
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let any = |globs: &[Glob]| globs.iter().any(|glob| glob.0.matches_with(path, options));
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
