//! Converts package names and versions to the forms that Julia accepts.

use abismith_common::{Error, Result};
use sha1::{Digest, Sha1};

use crate::distribute::Identity;
use crate::util::names::{Name, Version};
use crate::util::string_types::checked_string;

/// The namespace from which BinaryBuilder derives the UUID of each JLL package.
const NAMESPACE: u128 = 0xcfb74b52_ec16_5bb7_a574_95d9e393895e;

checked_string!(
    /// The name of a JLL package, without `_jll`.
    JllName,
    |text: &str| match text.strip_suffix("_jll").unwrap_or(text) {
        name if !name.is_empty() && name == identifier(name) => Ok(name.to_owned()),
        _ => Err(Error::input(format!("`{text}` cannot name a Julia package"))
            .help("use letters, digits and `_`, starting with a letter")),
    }
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// As BinaryBuilder names packages and versions.
    BinaryBuilder,
    /// As Julia's General registry requires of other authors: a capital letter first, and a version of three numbers.
    GeneralRegistry,
}

impl Naming {
    pub(super) fn version(self, build: &Identity) -> Result<String> {
        let full = version(&build.version, build.revision);
        match (self, full.strip_suffix("+0").filter(|plain| !plain.contains('-'))) {
            (Self::BinaryBuilder, _) => Ok(full),
            (Self::GeneralRegistry, Some(plain)) => Ok(plain.to_owned()),
            (Self::GeneralRegistry, None) => Err(Error::input(format!(
                "{} would have the version {full}, but the General registry takes only three numbers",
                build.name
            ))
            .help("give the recipe a version such as 1.2.3, with no revision")),
        }
    }
}

impl JllName {
    pub(super) fn of(name: &Name, naming: Naming) -> Self {
        let mut name = identifier(name);
        if naming == Naming::GeneralRegistry {
            name[..1].make_ascii_uppercase();
        }
        Self(name)
    }

    pub(super) fn uuid(&self) -> String {
        let hash = Sha1::new_with_prefix(NAMESPACE.to_le_bytes()).chain_update(format!("{self}_jll_jll")).finalize();
        let number = hash[..16].iter().rev().fold(0, |number, byte| number << 8 | u128::from(*byte));
        let (version_5, variant) = (5 << 76, 2 << 62);
        let text = format!("{:032x}", number & !(0xf << 76 | 3 << 62) | version_5 | variant);
        [&text[..8], &text[8..12], &text[12..16], &text[16..20], &text[20..]].join("-")
    }
}

pub(super) fn identifier(text: &str) -> String {
    let plain = text.replace('+', "x").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if plain.starts_with(|c: char| c.is_ascii_alphabetic()) { plain } else { format!("x{plain}") }
}

/// A Julia version has three numbers. The rest of a version such as `1.1.1w` goes before the revision, so it still
/// affects the order.
fn version(version: &Version, revision: u32) -> String {
    let (mut numbers, mut rest) = (Vec::<u32>::new(), &**version);
    while numbers.len() < 3 {
        let digits = if numbers.is_empty() { rest } else { rest.strip_prefix(['.', '_', '-']).unwrap_or_default() };
        let (number, after) = digits.split_at(digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len()));
        let Ok(number) = number.parse() else { break };
        numbers.push(number);
        rest = after;
    }
    numbers.resize(3, 0);
    let mut parts: Vec<_> = rest.split(['.', '_', '-']).filter(|part| !part.is_empty()).collect();
    let is_prerelease = |first: &&str| {
        let is_numbered =
            first.strip_prefix(['a', 'b']).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        is_numbered || ["alpha", "beta", "dev", "pre", "rc"].iter().any(|word| first.starts_with(word))
    };
    let prerelease =
        parts.first().is_some_and(is_prerelease).then(|| format!("-{}", std::mem::take(&mut parts).join(".")));
    let build: String = parts.iter().map(|part| format!("{part}.")).collect();
    format!("{}.{}.{}{}+{build}{revision}", numbers[0], numbers[1], numbers[2], prerelease.unwrap_or_default())
}

/// A Julia string literal.
pub(super) fn string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '$' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uuids_match_the_julia_registry() {
        let uuid = |name: &str| name.parse::<JllName>().unwrap().uuid();
        assert_eq!(uuid("Zlib_jll"), "83775a58-1f1d-513f-b197-d71354ab007a");
        assert_eq!(uuid("oneAPI_Support"), "b049733a-a71d-5ed3-8eba-7d323ac00b36");
    }

    #[test]
    fn a_version_has_three_numbers() {
        for (ours, expected) in [
            ("1.9.4", "1.9.4+2"),
            ("7", "7.0.0+2"),
            ("1.1.1w", "1.1.1+w.2"),
            ("2.0rc1", "2.0.0-rc1+2"),
            ("2.0b1", "2.0.0-b1+2"),
            ("2024a", "2024.0.0+a.2"),
            ("1.02.3.4", "1.2.3+4.2"),
            ("20240102030405", "0.0.0+20240102030405.2"),
        ] {
            assert_eq!(version(&ours.parse().unwrap(), 2), expected);
        }
    }
}
