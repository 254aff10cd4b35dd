//! Names, versions and paths as users write them, checked so that they are safe in file names and commands.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use abismith_common::{Error, Result};
use rattler_conda_types::{ParseStrictness, VersionSpec};
use regex::{Captures, Regex};

use crate::util::string_types::{checked_string, string_type};

const LONGEST_NAME: usize = 64;

checked_string!(
    /// The name of a package, a product or a tool.
    Name,
    |text| word(text, "name", "-_.+")
);

checked_string!(
    /// A package's version. [`Version::order`] compares two.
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

/// Conda treats any letters after a number as a pre-release. This rewrites the suffixes that mark a later release, in a
/// version or a constraint: a lone letter as in `1.1.1w`, OpenSSL's `za` that follows `z`, and a patch level as in
/// `9.8p1`.
fn to_conda_spelling(text: &str) -> Cow<'_, str> {
    static LATER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?<digit>\d)(?:(?<letters>z?[a-z])|p(?<level>\d+))(?<end>$|\.?\*|[,|) ])")
            .expect("it is well formed")
    });
    if !text.contains(char::is_alphabetic) {
        return text.into();
    }
    LATER.replace_all(text, |found: &Captures<'_>| {
        let suffix = match found.name("letters") {
            Some(letters) => {
                let place = |letter: u8| letter.to_ascii_lowercase() - b'a' + 1;
                format!("post0post{}", letters.as_str().bytes().map(place).sum::<u8>())
            }
            None => format!("post{}", &found["level"]),
        };
        format!("{}{suffix}{}", &found["digit"], &found["end"])
    })
}

/// A bare version means exactly that one.
fn version_spec(text: &str) -> Option<VersionSpec> {
    let parse = |text: &str| VersionSpec::from_str(text, ParseStrictness::Strict).ok();
    let text = to_conda_spelling(text);
    parse(&text).or_else(|| parse(&format!("=={text}")))
}

impl Version {
    /// A sort key that is greater for a later release.
    pub fn order(&self) -> Option<rattler_conda_types::Version> {
        to_conda_spelling(self).parse().ok()
    }
}

impl Constraint {
    pub fn allows(&self, version: &Version) -> bool {
        version_spec(self).zip(version.order()).is_some_and(|(constraint, version)| constraint.matches(&version))
    }
}

impl InnerPath {
    pub fn here() -> Self {
        Self(".".to_owned())
    }

    pub fn file_name(&self) -> &str {
        self.rsplit('/').next().unwrap_or_default()
    }
}

/// `*` stays within one part of a path, and `**` crosses parts.
#[derive(Clone)]
pub struct Glob(glob::Pattern);

impl Glob {
    pub fn matches(&self, path: &str) -> bool {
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

string_type!(Glob);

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
            (">=1.1.1", "1.1.1w", true),
            ("<1.1.1", "1.1.1w", false),
            ("1.1.1.*", "1.1.1w", true),
            ("1.1.*", "1.1.1w", true),
            ("1.1.1w", "1.1.1w", true),
            ("1.1.1w.*", "1.1.1w", true),
            ("1.1.1p", "1.1.1p16", false),
            (">=1.1.1k,<1.1.1x", "1.1.1w", true),
            ("==1.1.1k|==1.1.1w", "1.1.1w", true),
            (">=1.1.1", "1.1.1rc1", false),
            (">=1.2,<2.0a0", "2.0a1", false),
        ] {
            let constraint: Constraint = constraint.parse().unwrap();
            assert_eq!(constraint.allows(&version.parse().unwrap()), allowed, "{constraint} and {version}");
        }
    }

    #[test]
    fn a_letter_or_a_patch_level_is_a_later_release_and_a_numbered_letter_an_earlier_one() {
        let ascending = "1.0.2a1 1.0.2b2 1.0.2rc1 1.0.2 1.0.2a 1.0.2B 1.0.2z 1.0.2za 1.0.2zb 1.0.3 9.8 9.8p1 9.8p2 9.8p10 \
                         9.9-beta 9.9-rc1 9.9 2024 2024a 2024b 2025";
        let versions: Vec<Version> = ascending.split(' ').map(|text| text.parse().unwrap()).collect();
        for pair in versions.windows(2) {
            assert!(pair[0].order().unwrap() < pair[1].order().unwrap(), "{pair:?}");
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
