//! SHA-256 digests, for pins and cache keys.

use std::fmt;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::str::FromStr;

use abismith_common::Error;
use serde::Serialize;
use sha2::Digest as _;

use crate::util::string_types::string_type;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sha256([u8; 32]);

impl Sha256 {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_copy(fs_err::File::open(path)?, io::sink())
    }

    /// Copies `from` to `to`, and returns the digest of the copied bytes.
    pub fn of_copy(from: impl Read, to: impl Write) -> io::Result<Self> {
        let mut to = Hashed::new(to);
        io::copy(&mut BufReader::with_capacity(64 * 1024, from), &mut to)?;
        Ok(to.finish().0)
    }

    /// A cache key. JSON keeps the fields apart, so that no two sets of inputs give the same bytes.
    pub fn of_inputs(inputs: &impl Serialize) -> Self {
        Self::of_bytes(&serde_json::to_vec(inputs).expect("cache inputs are strings, numbers and lists"))
    }

    /// Enough of the digest to tell folders apart by eye and in practice.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn short(&self) -> String {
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

string_type!(Sha256);

/// A reader or a writer that hashes and counts what passes through it.
pub struct Hashed<T> {
    inner: T,
    hasher: sha2::Sha256,
    size: u64,
}

impl<T> Hashed<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, hasher: sha2::Sha256::new(), size: 0 }
    }

    pub fn finish(self) -> (Sha256, u64) {
        (Sha256(self.hasher.finalize().into()), self.size)
    }

    fn pass(&mut self, bytes: &[u8]) -> usize {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        bytes.len()
    }
}

impl<T: Read> Read for Hashed<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        Ok(self.pass(&buffer[..count]))
    }
}

impl<T: Write> Write for Hashed<T> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(buffer)?;
        Ok(self.pass(&buffer[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
