//! What comes from the user's environment and configuration file: the cache, the mirrors, keys, the repository.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use abismith_common::{Error, Result};
use abismith_engine::fetch::{self, Address, Addresses, Fetcher, Mirrors, conda, go_modules};
use abismith_engine::toolchain;
use abismith_engine::util::catalog::{Catalog, Location};
use abismith_engine::util::document::FormatVersion;
use abismith_engine::util::environment::variable;
use abismith_engine::util::files::Cache;
use abismith_engine::util::progress::Progress;
use abismith_engine::util::signing::TrustedKeys;
use indexmap::IndexMap;
use serde::Deserialize;

use super::keys;
use super::progress::{BuildOutput, TerminalProgress};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    #[serde(rename = "format")]
    _format: FormatVersion,
    trusted_keys: Vec<PathBuf>,
    shared_cache: SharedCacheConfig,
    mirrors: MirrorConfig,
    /// The file's folder.
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct SharedCacheConfig {
    trusted_keys: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MirrorConfig {
    conda: Addresses,
    pypi: Addresses,
    cargo: Addresses,
    go: Addresses,
    debian: Addresses,
    urls: IndexMap<Address, Address>,
}

fn config() -> Result<Config> {
    let usual = || dirs::config_dir().map(|folder| folder.join("abismith/config.toml")).filter(|path| path.exists());
    match variable("ABISMITH_CONFIG").map(PathBuf::from).or_else(usual) {
        Some(path) => Ok(Config { folder: path.with_file_name(""), ..Location::Disk(path).document()?.parse()? }),
        None => Ok(Config::default()),
    }
}

pub(super) fn package_keys() -> Result<TrustedKeys> {
    let config = config()?;
    keys::trusted(&config.trusted_keys, &config.folder).map_err(|error| error.context("`trusted-keys`"))
}

pub(super) fn shared_cache_keys() -> Result<TrustedKeys> {
    let config = config()?;
    keys::trusted(&config.shared_cache.trusted_keys, &config.folder).map_err(|error| error.context("`trusted-keys`"))
}

/// The addresses in a variable, which spaces separate, with `ending` added to each.
fn addresses_in(name: &str, ending: &str) -> Result<Vec<Address>> {
    let text = variable(name).unwrap_or_default();
    let parse = |address: &str| format!("{}{ending}", address.trim_end_matches('/')).parse();
    text.to_string_lossy()
        .split_whitespace()
        .map(|address| parse(address).map_err(|error: Error| error.context(name)))
        .collect()
}

fn first_given<const N: usize>(choices: [Vec<Address>; N]) -> Option<Vec<Address>> {
    choices.into_iter().find(|addresses| !addresses.is_empty())
}

/// `GOPROXY`, from the environment or from the file that `go env -w` writes.
fn users_go_proxies() -> Result<Option<Vec<Address>>> {
    let file = || variable("GOENV").map(PathBuf::from).or_else(|| Some(dirs::config_dir()?.join("go/env")));
    let setting = variable("GOPROXY").map(|value| value.to_string_lossy().into_owned());
    let setting = setting.or_else(|| go_modules::proxy_setting(&file()?));
    setting.map(|setting| go_modules::proxies(&setting).map_err(|error| error.context("GOPROXY"))).transpose()
}

fn named_debian_mirrors(configured: Addresses) -> Result<Option<Vec<Address>>> {
    Ok(first_given([addresses_in("ABISMITH_DEBIAN_MIRROR", "")?, configured.0]))
}

pub(super) fn debian_mirrors() -> Result<Vec<Address>> {
    Ok(named_debian_mirrors(config()?.mirrors.debian)?.unwrap_or_else(fetch::apt_mirrors))
}

pub(super) const DEFAULT_OUT: &str = "dist";

pub(super) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub(super) fn cache_folder() -> Result<PathBuf> {
    let root = variable("ABISMITH_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("abismith")));
    root.ok_or_else(|| Error::input("there is no home folder for the cache").help("set ABISMITH_CACHE"))
}

pub(super) fn catalog() -> Result<Catalog> {
    Ok(Catalog::built_in().preferring(&std::env::current_dir()?))
}

pub(super) fn fetcher(options: fetch::FetchOptions) -> Result<Fetcher> {
    fetcher_with(options, BuildOutput::LogOnly)
}

pub(super) fn fetcher_with(options: fetch::FetchOptions, build_output: BuildOutput) -> Result<Fetcher> {
    if let Some(folder) = options.sources_dir.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(Error::input(format!("--sources-dir: there is no folder {}", folder.display())));
    }
    if let Some(text) = variable("ABISMITH_HTTP_TIMEOUT") {
        let seconds: NonZeroU32 = (text.to_string_lossy().trim().parse()).map_err(|_| {
            Error::input(format!("ABISMITH_HTTP_TIMEOUT: {text:?} is not a whole number of seconds above 0"))
        })?;
        fetch::http::IDLE_TIMEOUT.get_or_init(|| Duration::from_secs(seconds.get().into()));
    }
    let progress: Arc<dyn Progress> = Arc::new(TerminalProgress::new(build_output));
    let cache = Cache::new(&cache_folder()?, progress.clone())?;

    let configured = config()?.mirrors;
    let conda = [
        addresses_in("ABISMITH_CONDA_MIRROR", "")?,
        configured.conda.0,
        addresses_in("CONDA_CHANNEL_ALIAS", "/conda-forge")?,
    ];
    let conda = first_given(conda).unwrap_or_else(|| vec![conda::default_address()]);
    let pypi = first_given([addresses_in("ABISMITH_PYPI_MIRROR", "")?, configured.pypi.0]);
    let debian = named_debian_mirrors(configured.debian)?;
    let cargo = first_given([addresses_in("ABISMITH_CARGO_MIRROR", "")?, configured.cargo.0]);
    let go = first_given([addresses_in("ABISMITH_GO_MIRROR", "")?, configured.go.0]);

    // pip comes from conda-forge, so the fetcher that gets it needs no other registry.
    let conda_only = Mirrors::new(conda.clone(), || Ok(Vec::new()), Vec::new, Vec::new());
    let pip_fetcher = Fetcher::new(cache.clone(), progress.clone(), conda_only, options.clone());
    let as_pip_would = move || match addresses_in("PIP_INDEX_URL", "")? {
        given if given.is_empty() => Ok(vec![toolchain::pip_index(&pip_fetcher)?]),
        given => Ok(given),
    };
    let mirrors = Mirrors::new(
        conda,
        move || pypi.map_or_else(as_pip_would, Ok),
        move || debian.unwrap_or_else(fetch::apt_mirrors),
        configured.urls.into_iter().collect(),
    )
    .with_cargo(move || cargo.map_or_else(|| Ok(vec![fetch::cargo_index()?]), Ok))
    .with_go(go.map_or_else(users_go_proxies, |given| Ok(Some(given))));
    Ok(Fetcher::new(cache, progress, mirrors, options))
}
