//! The flags and settings that name minisign keys.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_engine::util::signing::{SigningKey, TrustedKeys};

use super::settings;

const PASSWORD: &str = "ABISMITH_SIGN_KEY_PASSWORD";

#[derive(clap::Args)]
pub(super) struct TrustArguments {
    /// Take only packages that this minisign public key has signed, or one in the configuration. May be repeated
    #[arg(long = "trusted-key", value_name = "FILE")]
    trusted_keys: Vec<PathBuf>,

    /// Do not require a signature by the keys in the configuration
    #[arg(long, conflicts_with = "trusted_keys")]
    pub(super) ignore_signatures: bool,
}

impl TrustArguments {
    pub(super) fn named_keys(&self) -> Result<TrustedKeys> {
        of_flag(&self.trusted_keys)
    }

    pub(super) fn keys(&self) -> Result<TrustedKeys> {
        let mut keys = self.named_keys()?;
        if !self.ignore_signatures {
            keys.extend(settings::package_keys()?);
        }
        Ok(keys)
    }
}

/// Each key is given as its text, or as its file's path from `folder`.
pub(super) fn trusted(keys: &[impl AsRef<Path>], folder: &Path) -> Result<TrustedKeys> {
    let mut all = TrustedKeys::default();
    keys.iter().try_for_each(|key| all.add(key.as_ref(), folder))?;
    Ok(all)
}

/// The values of `--trusted-key`.
pub(super) fn of_flag(keys: &[PathBuf]) -> Result<TrustedKeys> {
    trusted(keys, Path::new("")).map_err(|error| error.context("--trusted-key"))
}

pub(super) fn signing(path: &Path) -> Result<SigningKey> {
    // minisign allows an empty password.
    let password = || {
        std::env::var(PASSWORD)
            .map_err(|_| Error::input("it is encrypted").help(format!("set {PASSWORD} to its password")))
    };
    SigningKey::read(path, password).map_err(|error| error.context("the signing key"))
}
