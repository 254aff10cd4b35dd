//! The index that Cargo would use for this user, given their configuration and environment.

use std::collections::HashMap;
use std::path::PathBuf;

use abismith_common::{Error, Result};
use abismith_engine::fetch::{Address, Fetcher, artifact};
use abismith_engine::toolchain;
use abismith_engine::util::catalog::{Catalog, Location};
use serde::Deserialize;

use super::settings::variable;

const SPARSE: &str = "sparse+";
const DEFAULT_SOURCE: &str = "crates-io";
const ADVICE: &str = "set ABISMITH_CARGO_MIRROR to the sparse index to use";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    source: HashMap<String, Source>,
    registries: HashMap<String, Source>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Source {
    replace_with: Option<String>,
    #[serde(alias = "index")]
    registry: Option<String>,
}

pub(super) fn find(fetcher: &Fetcher) -> Result<Address> {
    let files = configurations()?;
    let sources = |name: &str| -> Vec<&Source> {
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
    let [_, .., name] = chain[..] else { return built_in(fetcher) };
    let from_variable = variable(&format!("CARGO_REGISTRIES_{}_INDEX", name.to_uppercase().replace('-', "_")));
    let index = from_variable.map(|index| index.to_string_lossy().into_owned());
    let index = index.or_else(|| sources(name).into_iter().find_map(|source| source.registry.clone()));
    match index.as_deref().and_then(|index| index.strip_prefix(SPARSE)) {
        Some(address) => address.parse().map_err(|error: Error| error.context(format!("Cargo's source `{name}`"))),
        None => Err(Error::input(format!("Cargo's source `{name}` is not a sparse index")).help(ADVICE)),
    }
}

/// The nearest comes first, as in Cargo.
fn configurations() -> Result<Vec<Configuration>> {
    let home = variable("CARGO_HOME").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".cargo")));
    let current = std::env::current_dir()?;
    let folders = current.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    let files = folders.flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)));
    files.filter(|file| file.is_file()).map(|file| Location::Disk(file).document()?.parse()).collect()
}

/// Cargo has no command that prints its default. Its version is locked, and that is the one sparse address in it.
fn built_in(fetcher: &Fetcher) -> Result<Address> {
    let rust = toolchain::host_package(&Catalog::built_in(), "rust", None)?;
    artifact::install(fetcher, &[&rust], &[]).map_err(|error| error.help(ADVICE))?;
    let program = fs_err::read(rust.unpacked(fetcher)?.join("bin/cargo"))?;
    let pattern = regex::bytes::Regex::new(r"sparse\+(https://[a-z.]+/)").map_err(Error::failed)?;
    let found = pattern.captures(&program).and_then(|found| String::from_utf8_lossy(&found[1]).parse().ok());
    found.ok_or_else(|| Error::failed("the locked Cargo names no default index").help(ADVICE))
}
