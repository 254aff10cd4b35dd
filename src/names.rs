//! Names, versions and paths as users write them, checked so that they are safe in file names and commands.

use std::fmt;
use std::str::FromStr;

use rattler_conda_types::{ParseStrictness, VersionSpec};

use crate::error::{Error, Result};
use crate::string_form::{checked_string, serde_as_string};

const LONGEST_NAME: usize = 64;

checked_string!(
    /// The name of a package, a product or a tool.
    Name,
    |text| word(text, "name", "-_.+")
);

checked_string!(
    /// A package's version. Conda's ordering applies, as it copes with the likes of `1.1.1w` and `2024a`.
    Version,
    |text| word(text, "version", "-_.").and_then(|text| match text.parse::<rattler_conda_types::Version>() {
        Ok(_) => Ok(text),
        Err(error) => Err(Error::input(format!("`{text}` is not a version: {}", error.kind)).help("write it like \"1.2.3\"")),
    })
);

checked_string!(
    /// The versions that a dependency may have.
    Constraint,
    |text: &str| match version_spec(text) {
        Some(_) => Ok(text.to_owned()),
        None => Err(Error::input(format!("`{text}` is not a version constraint"))
            .help("write it like \">=1.2,<2\", \"1.2.*\", \"==1.2.3\" or \"*\"")),
    }
);

checked_string!(
    /// The name of an environment variable.
    Variable,
    |text| word(text, "variable name", "_")
);

checked_string!(
    /// A path that stays inside the folder it starts from, with `/` between its parts. The folder itself is `.`.
    InnerPath,
    inner_path
);

fn word(text: &str, kind: &str, punctuation: &str) -> Result<String> {
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    if starts_well
        && text.len() <= LONGEST_NAME
        && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
    {
        return Ok(text.to_owned());
    }
    Err(Error::input(format!("`{text}` is not a valid {kind}"))
        .help(format!("use up to {LONGEST_NAME} letters, digits and `{punctuation}`, starting with a letter or digit")))
}

fn inner_path(text: &str) -> Result<String> {
    let parts: Vec<&str> = text.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_drive = parts.first().is_some_and(|first| first.get(1..2) == Some(":"));
    if text.starts_with(['/', '\\']) || has_drive || parts.contains(&"..") || text.contains('\0') {
        return Err(Error::input(format!("the path `{text}` leads outside its folder"))
            .help("use a relative path with no `..`"));
    }
    Ok(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
}

/// A bare version means exactly that one.
fn version_spec(text: &str) -> Option<VersionSpec> {
    let parse = |text: &str| VersionSpec::from_str(text, ParseStrictness::Strict).ok();
    parse(text).or_else(|| parse(&format!("=={text}")))
}

impl Constraint {
    pub(crate) fn allows(&self, version: &Version) -> bool {
        let parsed = version_spec(self).zip(version.parse().ok());
        parsed.is_some_and(|(constraint, version)| constraint.matches(&version))
    }
}

impl InnerPath {
    pub(crate) fn here() -> Self {
        Self(".".to_owned())
    }

    pub(crate) fn file_name(&self) -> &str {
        self.rsplit('/').next().unwrap_or_default()
    }
}

/// `*` stays within one part of a path, and `**` crosses parts.
#[derive(Clone)]
pub(crate) struct Glob(glob::Pattern);

impl Glob {
    pub(crate) fn matches(&self, path: &str) -> bool {
        self.0.matches_with(path, glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() })
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_compare_versions_part_by_part() {
        for (constraint, version, allowed) in [
            (">=1.9,<2", "1.10", true),
            (">=1.9,<2", "2.0", false),
            ("2025.3.*", "2025.3.1", true),
            ("2025.3.*", "2025.30", false),
            ("1.2", "1.2.1", false),
            (">1.1.1v", "1.1.1w", true),
            ("*", "2024a", true),
        ] {
            let constraint: Constraint = constraint.parse().unwrap();
            assert_eq!(constraint.allows(&version.parse().unwrap()), allowed, "{constraint} and {version}");
        }
    }

    #[test]
    fn inner_paths_are_normalised_and_cannot_escape() {
        assert_eq!(&*r"./a\b//c/".parse::<InnerPath>().unwrap(), "a/b/c");
        for path in ["/etc", "a/../../b", r"..\b", r"C:\b", "./C:"] {
            assert!(path.parse::<InnerPath>().is_err(), "{path}");
        }
    }
}
