//! A read-only store on any web server.

use std::io::Read;
use std::sync::Arc;

use abismith_common::{Error, Result};

use super::{Consume, StoreBackend, UpdateObject};
use crate::fetch::http::{Address, Client, NetworkAccess, ObjectPresence};
use crate::util::progress::Progress;

pub(super) struct Site {
    root: Address,
    http: Client,
}

impl Site {
    pub(super) fn new(root: &Address, progress: Arc<dyn Progress>) -> Self {
        Self { root: root.clone(), http: Client::new(NetworkAccess::Online, progress) }
    }

    fn read_only_error(&self) -> Error {
        Error::input(format!("{} can only be read", self.root)).help("write to the folder or bucket that it serves")
    }
}

impl StoreBackend for Site {
    fn exists(&self, key: &str) -> Result<ObjectPresence> {
        self.get(key, &mut |_| Ok(()))
    }

    fn get(&self, key: &str, consume: Consume<'_>) -> Result<ObjectPresence> {
        self.http.read_if_there(&self.root.join(key)?, consume)
    }

    fn put(&self, _: &str, _: &mut dyn Read) -> Result<()> {
        Err(self.read_only_error())
    }

    fn update(&self, _: &str, _: UpdateObject<'_>) -> Result<bool> {
        Err(self.read_only_error())
    }
}
