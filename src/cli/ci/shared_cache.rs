//! The flags and variables that name a shared cache.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_engine::build;
use abismith_engine::fetch::Fetcher;
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::fetch::remote::{CacheAccess, CacheKeys, OnRefusal, RemoteStore, SharedCache, StoreAddress};
use abismith_engine::util::environment;

use crate::cli::{keys, output, settings};

const ADDRESS: &str = "ABISMITH_SHARED_CACHE";
const READ_ONLY: &str = "ABISMITH_SHARED_CACHE_READ_ONLY";
const TRUSTED_KEYS: &str = "ABISMITH_SHARED_CACHE_TRUSTED_KEYS";
pub(in crate::cli) const SIGN_KEY: &str = "ABISMITH_SHARED_CACHE_SIGN_KEY";

#[derive(clap::Args)]
pub(in crate::cli) struct SharedCacheArguments {
    /// A cache that machines share: a folder, s3://BUCKET/PREFIX, or an https:// address [env: ABISMITH_SHARED_CACHE]
    #[arg(long, value_name = "ADDRESS")]
    shared_cache: Option<String>,

    /// Do not write to the shared cache [env: ABISMITH_SHARED_CACHE_READ_ONLY]
    #[arg(long)]
    pub(super) shared_cache_read_only: bool,

    /// Take from the shared cache only what this minisign public key has signed. May be repeated [env:
    /// ABISMITH_SHARED_CACHE_TRUSTED_KEYS]
    #[arg(long = "trusted-key", value_name = "FILE")]
    trusted_keys: Vec<PathBuf>,

    /// Sign what is written to the shared cache with this minisign secret key [env: ABISMITH_SHARED_CACHE_SIGN_KEY]
    #[arg(long, value_name = "FILE")]
    sign_key: Option<PathBuf>,
}

impl SharedCacheArguments {
    pub(in crate::cli) fn open(&self, fetcher: &Fetcher, network: NetworkAccess) -> Result<Option<SharedCache>> {
        let address = self.shared_cache.clone().or_else(|| environment::trimmed(ADDRESS));
        let Some(address) = address.filter(|it| !it.is_empty()) else {
            return Ok(None);
        };
        let address: StoreAddress = address.parse().map_err(|error: Error| error.context("the shared cache"))?;
        let is_read_only = environment::is_on(READ_ONLY)? || self.shared_cache_read_only;
        if network == NetworkAccess::Offline && !matches!(address, StoreAddress::Folder(_)) {
            fetcher.progress.note(&format!("the shared cache at {address} is not used offline"));
            return Ok(None);
        }
        let access = if is_read_only { CacheAccess::ReadOnly } else { CacheAccess::ReadWrite };
        let store = RemoteStore::open(&address, OnRefusal::TakeAsMissing, fetcher.progress.clone())?;
        Ok(Some(SharedCache::new(store, access, self.keys()?, output::warning)))
    }

    pub(in crate::cli) fn signing_key_path(&self) -> Option<PathBuf> {
        self.sign_key.clone().or_else(|| environment::variable(SIGN_KEY).map(PathBuf::from))
    }

    /// The keys of the flags, as flags for a job on another machine.
    pub(super) fn trust_flags(&self) -> Result<Vec<String>> {
        Ok(keys::of_flag(&self.trusted_keys)?.texts().map(|key| format!("--trusted-key={key}")).collect())
    }

    fn keys(&self) -> Result<CacheKeys> {
        let (mut trusted, listed) =
            (keys::of_flag(&self.trusted_keys)?, environment::variable(TRUSTED_KEYS).unwrap_or_default());
        let listed: Vec<String> = listed.to_string_lossy().split_whitespace().map(str::to_owned).collect();
        trusted.extend(keys::trusted(&listed, Path::new("")).map_err(|error| error.context(TRUSTED_KEYS))?);
        trusted.extend(settings::shared_cache_keys()?);
        let path = self.signing_key_path();
        if let Some(path) = path.as_ref().filter(|path| build::is_visible_to_tests(path)) {
            return Err(Error::input(format!("a recipe's tests could read {}", path.display()))
                .help("keep the signing key outside the system's folders, which qemu and wine need"));
        }
        Ok(CacheKeys { signing: path.as_deref().map(keys::signing).transpose()?, trusted })
    }
}
