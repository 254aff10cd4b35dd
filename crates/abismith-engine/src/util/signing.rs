//! Keys and detached signatures in minisign's format. No error quotes a key's file, which may be a secret.

use std::fmt;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minisign::{PublicKey, SecretKey, SignatureBox};

use super::catalog::Location;

pub const SIGNATURE_ENDING: &str = ".minisig";
/// No path that a person types is as long as the text of a secret key.
const SECRET_KEY_LENGTH: usize = 212;

/// It prints as minisign prints it.
#[derive(Clone, PartialEq, Eq)]
pub struct KeyId(Vec<u8>);

impl fmt::Display for KeyId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().rev().try_for_each(|byte| write!(formatter, "{byte:02X}"))
    }
}

/// The line of a key's file that holds the key.
fn key_line(path: &Path) -> Result<String> {
    if !path.exists() && path.as_os_str().len() >= SECRET_KEY_LENGTH {
        return Err(Error::input("there is no file of that name, which is not shown as it may be a secret key")
            .help("save the key in a file, and give the file's path"));
    }
    let document = Location::Disk(path.to_owned()).secret_document()?;
    let mut lines = document.text().lines().map(str::trim).filter(|line| !line.is_empty());
    Ok(lines.next_back().unwrap_or_default().to_owned())
}

pub struct SigningKey {
    secret: SecretKey,
    public: PublicKey,
}

impl SigningKey {
    /// `password` is asked for only if the key is encrypted.
    pub fn read(path: &Path, password: impl FnOnce() -> Result<String>) -> Result<Self> {
        let unusable = |cause: &str| Error::input(format!("{} {cause}", path.display()));
        let not_a_key = || unusable("is not a minisign secret key").help("`minisign -G` makes one");
        let line = key_line(path)?;
        let boxed = || format!("untrusted comment:\n{line}\n").into();
        let stored = STANDARD.decode(&line).ok().and_then(|bytes| SecretKey::from_bytes(&bytes).ok());
        let secret = if stored.ok_or_else(not_a_key)?.is_encrypted() {
            SecretKey::from_box(boxed(), Some(password().map_err(|error| error.context(path.display()))?))
                .map_err(|_| unusable("cannot be decrypted with that password"))?
        } else {
            SecretKey::from_unencrypted_box(boxed()).map_err(|_| unusable("is damaged"))?
        };
        let public = PublicKey::from_secret_key(&secret).map_err(|_| not_a_key())?;
        Ok(Self { secret, public })
    }

    pub fn id(&self) -> KeyId {
        KeyId(self.public.keynum().to_vec())
    }

    pub fn public(&self) -> TrustedKeys {
        TrustedKeys(vec![self.public.clone()])
    }

    /// The text of a `.minisig` file. `comment` is signed too.
    pub fn sign(&self, content: impl Read, comment: &str) -> Result<Vec<u8>> {
        let signed = minisign::sign(Some(&self.public), &self.secret, content, Some(comment), None);
        Ok(signed.map_err(|error| Error::failed(error).context("cannot sign"))?.to_bytes())
    }
}

/// What a signature shows about some bytes.
#[derive(PartialEq, Eq)]
pub enum SignatureCheck {
    Valid,
    /// It names a trusted key, but was not made for these bytes.
    Mismatch(KeyId),
    Untrusted(KeyId),
    Unreadable,
}

#[derive(Clone, Default)]
pub struct TrustedKeys(Vec<PublicKey>);

impl TrustedKeys {
    /// `key` is a public key's own text, or the path of its file from `folder`.
    pub fn add(&mut self, key: &Path, folder: &Path) -> Result<()> {
        let from_file = |path: PathBuf| {
            PublicKey::from_base64(&key_line(&path)?)
                .map_err(|_| Error::input(format!("{} is not a minisign public key", path.display())))
        };
        let inline = key.to_str().and_then(|text| PublicKey::from_base64(text.trim()).ok());
        self.extend(Self(vec![inline.map_or_else(|| from_file(folder.join(key)), Ok)?]));
        Ok(())
    }

    pub fn extend(&mut self, more: Self) {
        for key in more.0 {
            if !self.0.contains(&key) {
                self.0.push(key);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = KeyId> {
        self.0.iter().map(|key| KeyId(key.keynum().to_vec()))
    }

    /// Each key as one word, which [`Self::add`] takes.
    pub fn texts(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(PublicKey::to_base64)
    }

    pub fn check(&self, signature: &[u8], mut content: impl Read + std::io::Seek) -> SignatureCheck {
        let Ok(signature) = SignatureBox::from_string(&String::from_utf8_lossy(signature)) else {
            return SignatureCheck::Unreadable;
        };
        let id = KeyId(signature.keynum().to_vec());
        let mut named = self.0.iter().filter(|key| key.keynum() == id.0).peekable();
        if named.peek().is_none() {
            return SignatureCheck::Untrusted(id);
        }
        let (is_quiet, is_printed, allows_legacy) = (true, false, true);
        let is_valid = named.any(|key| {
            content.rewind().is_ok()
                && minisign::verify(key, &signature, &mut content, is_quiet, is_printed, allows_legacy).is_ok()
        });
        if is_valid { SignatureCheck::Valid } else { SignatureCheck::Mismatch(id) }
    }

    pub fn check_bytes(&self, signature: &[u8], content: &[u8]) -> SignatureCheck {
        self.check(signature, Cursor::new(content))
    }
}
