//! The flags and variables that name a shared cache.

use abismith_common::{Error, Result};
use abismith_engine::fetch::Fetcher;
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::fetch::remote::{CacheAccess, RemoteStore, SharedCache, StoreAddress};

use crate::cli::output;
use crate::cli::settings;

const ADDRESS: &str = "ABISMITH_SHARED_CACHE";
const READ_ONLY: &str = "ABISMITH_SHARED_CACHE_READ_ONLY";

#[derive(clap::Args)]
pub(in crate::cli) struct SharedCacheArguments {
    /// A cache that machines share: a folder, s3://BUCKET/PREFIX, or an https:// address [env: ABISMITH_SHARED_CACHE]
    #[arg(long, value_name = "ADDRESS")]
    shared_cache: Option<String>,

    /// Do not write to the shared cache [env: ABISMITH_SHARED_CACHE_READ_ONLY]
    #[arg(long)]
    pub(super) shared_cache_read_only: bool,
}

impl SharedCacheArguments {
    pub(in crate::cli) fn open(&self, fetcher: &Fetcher, network: NetworkAccess) -> Result<Option<SharedCache>> {
        let text = |name| settings::variable(name).map(|value| value.to_string_lossy().trim().to_owned());
        let Some(address) = self.shared_cache.clone().or_else(|| text(ADDRESS)).filter(|it| !it.is_empty()) else {
            return Ok(None);
        };
        let address: StoreAddress = address.parse().map_err(|error: Error| error.context("the shared cache"))?;
        let is_read_only = match text(READ_ONLY).unwrap_or_default().to_lowercase().as_str() {
            "1" | "true" => true,
            "" | "0" | "false" => self.shared_cache_read_only,
            _ => return Err(Error::input(format!("{READ_ONLY} is neither true nor false"))),
        };
        if network == NetworkAccess::Offline && !matches!(address, StoreAddress::Folder(_)) {
            fetcher.progress.note(&format!("the shared cache at {address} is not used offline"));
            return Ok(None);
        }
        let access = if is_read_only { CacheAccess::ReadOnly } else { CacheAccess::ReadWrite };
        Ok(Some(SharedCache::new(RemoteStore::open(&address, fetcher.progress.clone())?, access, output::warning)))
    }
}
