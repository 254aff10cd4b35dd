//! The address of a store.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use abismith_common::{Error, Result};
use url::Url;

use crate::fetch::Address;
use crate::util::string_types::string_type;

/// It prints without credentials. Clap echoes a value that it cannot parse, so declare such an argument as a string.
#[derive(Debug, Clone)]
pub enum StoreAddress {
    Folder(PathBuf),
    S3 {
        bucket: String,
        /// Empty, or with a `/` at its end.
        prefix: String,
    },
    /// A read-only store on a web server.
    Web(Address),
}

impl FromStr for StoreAddress {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |cause: &str| {
            Error::input(cause).help("write a folder's path, s3://BUCKET/PREFIX, or an https:// address to read from")
        };
        match text.split_once("://") {
            None if text.is_empty() => Err(bad("the store's address is empty")),
            None if ["s3:", "oci:", "oci+http:", "http:", "https:"].iter().any(|start| text.starts_with(start)) => {
                Err(bad("an address has two slashes after its colon"))
            }
            None => Ok(Self::Folder(text.into())),
            // A query would be printed, and is most often a signature.
            Some(("http" | "https", rest)) if rest.contains('?') => Err(bad("a store's address cannot have a query")),
            Some(("http" | "https", _)) => text.parse().map(Self::Web),
            Some(("file", _)) => {
                let path = Url::parse(text).ok().and_then(|url| url.to_file_path().ok());
                path.map(Self::Folder).ok_or_else(|| bad("this file:// address names no folder of this machine"))
            }
            Some(("s3", rest)) if rest.contains(['@', ':', '?']) => {
                Err(Error::input("an s3:// address has only a bucket and a prefix")
                    .help("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and AWS_ENDPOINT_URL for your own server"))
            }
            Some(("s3", rest)) => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
                if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) || !bucket.chars().all(is_allowed) {
                    return Err(bad(&format!("`{bucket}` is not a bucket's name")));
                }
                let prefix = match prefix.trim_matches('/') {
                    "" => String::new(),
                    prefix => format!("{}/", super::checked_key(prefix)?),
                };
                Ok(Self::S3 { bucket: bucket.to_owned(), prefix })
            }
            Some(_) => Err(bad("a store cannot have this kind of address")),
        }
    }
}

impl fmt::Display for StoreAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(root) => root.display().fmt(formatter),
            Self::S3 { bucket, prefix } => write!(formatter, "s3://{bucket}/{prefix}"),
            Self::Web(root) => root.fmt(formatter),
        }
    }
}

string_type!(StoreAddress);

#[cfg(test)]
mod tests {
    use super::StoreAddress;

    #[test]
    fn neither_an_address_nor_its_refusal_shows_a_password() {
        let shown = |text: &str| text.parse::<StoreAddress>().map(|it| it.to_string()).map_err(|it| it.to_string());
        assert_eq!(shown("https://me:secret@host.example/a").unwrap(), "https://host.example/a");
        assert_eq!(shown("s3://bucket/a/b").unwrap(), "s3://bucket/a/b/");
        assert_eq!(shown("file:///a%20b").unwrap(), "/a b");
        for text in ["s3://me:se/secret@bucket", "ftp://me:secret@host", "https://me:secret@", "s3://", "s3://b/../c"] {
            assert!(!shown(text).unwrap_err().contains("secret"), "{text}");
        }
    }
}
