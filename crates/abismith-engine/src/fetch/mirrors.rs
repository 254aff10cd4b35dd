//! The registries' addresses, as supplied by the caller.

use std::sync::{Arc, LazyLock};

use abismith_common::{Error, Result};

use super::Address;

type Deferred<T> = Arc<LazyLock<T, Box<dyn FnOnce() -> T + Send>>>;

/// Asking pip, Cargo or apt for an address is slow, so it is deferred until a file is needed from that registry.
#[derive(Clone)]
pub struct Mirrors {
    conda: Vec<Address>,
    pypi: Deferred<Result<Vec<Address>>>,
    cargo: Deferred<Result<Vec<Address>>>,
    debian: Deferred<Vec<Address>>,
    /// `None` leaves the choice to Go's own default.
    go: Result<Option<Vec<Address>>>,
    /// The start of an upstream address, and what to try in its place.
    replacements: Vec<(Address, Address)>,
}

impl Mirrors {
    pub fn new(
        conda: Vec<Address>,
        pypi: impl FnOnce() -> Result<Vec<Address>> + Send + 'static,
        debian: impl FnOnce() -> Vec<Address> + Send + 'static,
        replacements: Vec<(Address, Address)>,
    ) -> Self {
        Self {
            conda,
            pypi: Arc::new(LazyLock::new(Box::new(pypi))),
            cargo: Arc::new(LazyLock::new(Box::new(|| Err(Error::failed("no index of crates is known"))))),
            debian: Arc::new(LazyLock::new(Box::new(debian))),
            go: Ok(None),
            replacements,
        }
    }

    pub fn with_cargo(self, indexes: impl FnOnce() -> Result<Vec<Address>> + Send + 'static) -> Self {
        Self { cargo: Arc::new(LazyLock::new(Box::new(indexes))), ..self }
    }

    /// An error is reported only if a module is needed.
    pub fn with_go(self, proxies: Result<Option<Vec<Address>>>) -> Self {
        Self { go: proxies, ..self }
    }

    pub(super) fn go(&self) -> Result<&Option<Vec<Address>>> {
        self.go.as_ref().map_err(Error::clone)
    }

    pub(super) fn cargo(&self) -> Result<&[Address]> {
        self.cargo.as_deref().map_err(Error::clone)
    }

    pub(super) fn conda(&self) -> &[Address] {
        &self.conda
    }

    pub(super) fn pypi(&self) -> Result<&[Address]> {
        self.pypi.as_deref().map_err(Error::clone)
    }

    pub(super) fn debian(&self) -> &[Address] {
        &self.debian
    }

    /// The mirrors of an upstream address, then the address itself.
    pub(super) fn with_replacements(&self, address: &Address) -> Vec<Address> {
        let mirrored = self.replacements.iter().filter_map(|(start, mirror)| address.moved(start, mirror));
        mirrored.chain([address.clone()]).collect()
    }
}
