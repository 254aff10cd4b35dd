//! A file that is known by its hash, and where to get it.

use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::Address;
use crate::util::digest::Sha256;
use crate::util::names::{InnerPath, Name};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pin {
    #[serde(flatten)]
    pub origin: Origin,
    pub sha256: Sha256,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
}

impl Pin {
    /// A pin that no registry has described.
    pub fn upstream(origin: Origin, sha256: Sha256) -> Self {
        Self { origin, sha256, size: None, license: None }
    }
}

/// A registry is identified by name and never by address, so that one lock works behind any mirror.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "registry", rename_all = "lowercase")]
pub enum Origin {
    #[serde(rename = "conda-forge")]
    Conda {
        /// The file name, with its subdir in front.
        file: InnerPath,
    },
    Pypi {
        project: Name,
        file: InnerPath,
    },
    /// From Cargo's default registry.
    Crate {
        name: Name,
        version: Name,
    },
    Upstream {
        url: Addresses,
        #[serde(skip_serializing_if = "Option::is_none")]
        debian: Option<InnerPath>,
    },
}

impl Origin {
    /// The pool path and the URLs of an upstream file, without passwords.
    pub fn upstream_addresses(&self) -> Vec<String> {
        let Self::Upstream { url, debian } = self else { return Vec::new() };
        debian.iter().map(ToString::to_string).chain(url.0.iter().map(ToString::to_string)).collect()
    }

    pub fn is_only_in_pool(&self) -> bool {
        matches!(self, Self::Upstream { url, debian: Some(_) } if url.0.is_empty())
    }

    pub fn file_name(&self) -> String {
        match self {
            Self::Conda { file } | Self::Pypi { file, .. } | Self::Upstream { debian: Some(file), .. } => {
                file.file_name().to_owned()
            }
            Self::Crate { name, version } => format!("{name}-{version}.crate"),
            Self::Upstream { url, debian: None } => url.0.first().map(Address::file_name).unwrap_or_default(),
        }
    }
}

/// One address, or a list to try in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Addresses(pub Vec<Address>);

impl<'de> Deserialize<'de> for Addresses {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;
        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Vec<Address>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("a URL in quotes, or a list of them")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Address::deserialize(de::value::StrDeserializer::new(text)).map(|address| vec![address])
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
            }
        }
        deserializer.deserialize_any(OneOrMany).map(Self)
    }
}
