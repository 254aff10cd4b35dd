//! SHA-256 digests, for pins and cache keys.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::Path;
use std::str::FromStr;

use serde::Serialize;
use sha2::Digest as _;

use crate::error::Error;
use crate::string_form::serde_as_string;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Sha256([u8; 32]);

impl Sha256 {
    pub(crate) fn of_bytes(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    pub(crate) fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_copy(fs_err::File::open(path)?, io::sink())
    }

    /// Copies `from` to `to`, and gives the digest of what passed.
    pub(crate) fn of_copy(mut from: impl Read, mut to: impl Write) -> io::Result<Self> {
        let mut hasher = sha2::Sha256::new();
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match from.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                count => {
                    hasher.update(&buffer[..count]);
                    to.write_all(&buffer[..count])?;
                }
            }
        }
    }

    /// A cache key. JSON keeps the fields apart, so that no two sets of inputs give the same bytes.
    pub(crate) fn of_inputs(inputs: &impl Serialize) -> Self {
        Self::of_bytes(&serde_json::to_vec(inputs).expect("cache inputs are strings, numbers and lists"))
    }

    /// Enough of the digest to tell folders apart by eye and in practice.
    pub(crate) fn short(&self) -> String {
        hex::encode(&self.0[..16])
    }
}

impl FromStr for Sha256 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text.trim(), &mut bytes).map_err(|_| {
            Error::input(format!("`{text}` is not a SHA-256"))
                .help("write the 64 hexadecimal digits that `sha256sum` prints")
        })?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        formatter.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

serde_as_string!(Sha256);
