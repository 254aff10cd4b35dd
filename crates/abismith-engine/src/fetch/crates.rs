//! Cargo's registry: the pins in a `Cargo.lock`, and where a sparse index keeps a crate.

use abismith_common::{Error, Result};
use serde::Deserialize;
use toml::Spanned;

use super::http::Client;
use super::{Address, Origin, Pin};
use crate::util::digest::Sha256;
use crate::util::document::Document;
use crate::util::names::Name;

/// The end of the default registry's id in a `Cargo.lock`. It is the same whichever mirror was used.
const DEFAULT_REGISTRY: &str = "/rust-lang/crates.io-index";

#[derive(Deserialize)]
struct CargoLock {
    #[serde(default)]
    package: Vec<LockedCrate>,
}

#[derive(Deserialize)]
struct LockedCrate {
    name: Name,
    version: Name,
    /// A crate of the source tree has none.
    source: Option<Spanned<String>>,
    checksum: Option<Sha256>,
}

pub fn pins(lock: &Document) -> Result<Vec<Pin>> {
    let mut pins = Vec::new();
    for LockedCrate { name, version, source, checksum } in lock.parse::<CargoLock>()?.package {
        let Some(source) = source else { continue };
        let refuse =
            |why: &str, advice| lock.error_at(source.span(), Error::input(format!("{name} {why}")).help(advice));
        if !source.get_ref().ends_with(DEFAULT_REGISTRY) {
            let advice = "add it as a [[source]] of the recipe, and patch Cargo.toml and Cargo.lock to use it by path";
            return Err(refuse("does not come from Cargo's default registry", advice));
        }
        let advice = "write the lock again with a Cargo newer than 1.41";
        let sha256 = checksum.ok_or_else(|| refuse("has no checksum", advice))?;
        pins.push(Pin::upstream(Origin::Crate { name, version }, sha256));
    }
    Ok(pins)
}

/// The index's pattern for the addresses of crates.
pub(super) fn download_pattern(http: &Client, index: &Address) -> Result<String> {
    #[derive(Deserialize)]
    struct Configuration {
        dl: String,
    }
    let (address, body) = http.page(&index.join("config.json")?, "application/json")?;
    let configuration: Configuration = serde_json::from_slice(&body).map_err(|error| {
        Error::failed(format!("{address} is not the configuration of a sparse Cargo index: {error}"))
    })?;
    Ok(configuration.dl)
}

pub(super) fn locate(index: &Address, pattern: &str, name: &Name, version: &Name, sha256: Sha256) -> Result<Address> {
    let prefix = match name.len() {
        length @ (1 | 2) => length.to_string(),
        3 => format!("3/{}", &name[..1]),
        _ => format!("{}/{}", &name[..2], &name[2..4]),
    };
    let pattern = match pattern.contains('{') {
        true => pattern.to_owned(),
        false => format!("{}/{{crate}}/{{version}}/download", pattern.trim_end_matches('/')),
    };
    let markers = [
        ("{crate}", name.to_string()),
        ("{version}", version.to_string()),
        ("{lowerprefix}", prefix.to_lowercase()),
        ("{prefix}", prefix),
        ("{sha256-checksum}", sha256.to_string()),
    ];
    index.follow(&markers.iter().fold(pattern, |link, (marker, value)| link.replace(marker, value)))
}
