//! The index that Cargo would use for this user, given their configuration and environment.

use std::collections::HashMap;
use std::path::PathBuf;

use abismith_common::{Error, Result};
use serde::Deserialize;

use super::Address;
use crate::util::catalog::Location;
use crate::util::environment::variable;

const SPARSE: &str = "sparse+";
const DEFAULT_SOURCE: &str = "crates-io";
const ADVICE: &str = "set ABISMITH_CARGO_MIRROR to the sparse index to use";

#[derive(Default, Deserialize)]
#[serde(default)]
struct CargoConfig {
    source: HashMap<String, CargoSource>,
    registries: HashMap<String, CargoSource>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct CargoSource {
    replace_with: Option<String>,
    #[serde(alias = "index")]
    registry: Option<String>,
}

pub fn cargo_index() -> Result<Address> {
    let files = configurations()?;
    let sources = |name: &str| -> Vec<&CargoSource> {
        files.iter().flat_map(|file| [&file.source, &file.registries]).filter_map(|table| table.get(name)).collect()
    };
    let mut chain = vec![DEFAULT_SOURCE];
    while let Some(next) = sources(chain[chain.len() - 1]).into_iter().find_map(|source| source.replace_with.as_deref())
    {
        if chain.contains(&next) {
            return Err(Error::input(format!("Cargo's configuration replaces `{next}` with itself")).help(ADVICE));
        }
        chain.push(next);
    }
    let [_, .., name] = chain[..] else { return default_address() };
    let from_variable = variable(&format!("CARGO_REGISTRIES_{}_INDEX", name.to_uppercase().replace('-', "_")));
    let index = from_variable.map(|index| index.to_string_lossy().into_owned());
    let index = index.or_else(|| sources(name).into_iter().find_map(|source| source.registry.clone()));
    match index.as_deref().and_then(|index| index.strip_prefix(SPARSE)) {
        Some(address) => address.parse().map_err(|error: Error| error.context(format!("Cargo's source `{name}`"))),
        None => Err(Error::input(format!("Cargo's source `{name}` is not a sparse index")).help(ADVICE)),
    }
}

fn default_address() -> Result<Address> {
    crates_index::sparse::URL.trim_start_matches(SPARSE).parse()
}

/// The nearest comes first, as in Cargo.
fn configurations() -> Result<Vec<CargoConfig>> {
    let home = variable("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let current = std::env::current_dir()?;
    let folders = current.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    let files = folders.flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)));
    files.filter(|file| file.is_file()).map(|file| Location::Disk(file).document()?.parse()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_is_a_sparse_index_over_https() {
        assert!(default_address().unwrap().to_string().starts_with("https://"));
    }
}
