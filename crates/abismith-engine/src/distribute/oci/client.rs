//! Blocking requests to a registry, with retries after transient failures.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use abismith_common::{Error, Result, with_causes};
use futures_util::TryStreamExt;
use oci_client::client::{BlobResponse, ClientConfig, ClientProtocol};
use oci_client::errors::{OciDistributionError as Failure, OciErrorCode as Code};
use oci_client::manifest::{OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use regex::Regex;
use reqwest::header::HeaderValue;
use tokio::runtime::Runtime;

use super::login::{self, Login};
use crate::fetch::http::{self, USER_AGENT, idle_timeout};
use crate::fetch::remote::Download;
use crate::util::digest::Sha256;
use crate::util::names::Name;

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LARGEST_BLOB: u64 = 16 << 30;

/// A part of a repository's name, by the distribution specification.
static PART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*$").expect("the pattern is well formed"));

pub(in crate::distribute) struct Registry {
    scheme: String,
    host: String,
    /// Empty, or with a `/` at its end.
    path: String,
    login: Login,
    client: Client,
    /// For a public package, if Docker's login is refused.
    anonymous: Option<Client>,
    is_anonymous: Cell<bool>,
    /// This client has no read timeout, because a server sends nothing while a blob is uploaded.
    uploader: Client,
    /// For lists of tags, with the last token for each repository. A registry may use no tokens.
    pub(super) http: reqwest::Client,
    pub(super) tokens: RefCell<HashMap<String, Option<String>>>,
    asked_to_push: RefCell<HashSet<Name>>,
    runtime: Runtime,
}

impl Registry {
    /// Returns `None` if the address is not an OCI address.
    pub(in crate::distribute) fn open(address: &str) -> Result<Option<Self>> {
        let Some((scheme @ ("oci" | "oci+http"), rest)) = address.split_once("://") else { return Ok(None) };
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let parts = path.split('/').filter(|part| !part.is_empty());
        let is_host = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-:[]".contains(c));
        if !is_host || !parts.clone().all(|part| PART.is_match(part)) {
            return Err(Error::input(
                "a registry's address is oci://HOST/PATH, in lower case, with no tag or password",
            )
            .help(format!("credentials go in {}", login::VARIABLES.join(" and "))));
        }
        let reference = Reference::with_tag(host.to_owned(), String::new(), String::new());
        let login = Login::find(host, reference.resolve_registry())?;
        http::choose_cryptography();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let connect = |read_timeout, auth: &RegistryAuth| -> Result<Client> {
            let config = ClientConfig {
                protocol: if scheme == "oci" { ClientProtocol::Https } else { ClientProtocol::Http },
                use_monolithic_push: true,
                read_timeout,
                connect_timeout: Some(idle_timeout()),
                user_agent: USER_AGENT,
                ..ClientConfig::default()
            };
            let client = Client::try_from(config).map_err(|error| Error::failed(with_causes(&error)))?;
            runtime.block_on(client.store_auth_if_needed(reference.resolve_registry(), auth));
            Ok(client)
        };
        let (client, uploader) = (connect(Some(idle_timeout()), &login.auth)?, connect(None, &login.auth)?);
        let anonymous =
            login.is_dockers.then(|| connect(Some(idle_timeout()), &RegistryAuth::Anonymous)).transpose()?;
        let path = parts.map(|part| format!("{part}/")).collect();
        let http = reqwest::Client::builder().user_agent(USER_AGENT).timeout(idle_timeout()).build();
        let http = http.map_err(|error| Error::failed(with_causes(&error)))?;
        let (scheme, host, (tokens, asked_to_push, is_anonymous)) =
            (scheme.to_owned(), host.to_owned(), Default::default());
        Ok(Some(Self {
            scheme,
            host,
            path,
            login,
            client,
            anonymous,
            is_anonymous,
            uploader,
            http,
            tokens,
            asked_to_push,
            runtime,
        }))
    }

    pub(super) fn client(&self) -> &Client {
        self.anonymous.as_ref().filter(|_| self.is_anonymous.get()).unwrap_or(&self.client)
    }

    pub(super) fn auth(&self) -> &RegistryAuth {
        if self.is_anonymous.get() { &RegistryAuth::Anonymous } else { &self.login.auth }
    }

    pub(super) fn protocol(&self) -> &'static str {
        if self.scheme == "oci" { "https" } else { "http" }
    }

    /// A name that OCI does not allow, such as `SDL2`, gets a hash to distinguish it from `sdl2`.
    pub(super) fn reference(&self, name: &Name, tag: &str) -> Reference {
        let mut part = name.to_string();
        if !PART.is_match(name) {
            part.retain(|c| c.is_ascii_alphanumeric());
            part = format!("{}-{}", part.to_lowercase(), &Sha256::of_bytes(name.as_bytes()).short()[..8]);
        }
        Reference::with_tag(self.host.clone(), format!("{}{}", self.path, part.trim_start_matches('-')), tag.to_owned())
    }

    /// Returns `None` if the registry answers that the object does not exist.
    pub(super) fn request<T>(&self, attempt: impl AsyncFn() -> Result<T, Failure>) -> Result<Option<T>> {
        let mut pauses = (0..ATTEMPTS - 1).map(|number| FIRST_PAUSE * 2u32.pow(number));
        loop {
            let failure = match self.runtime.block_on(attempt()) {
                Ok(value) => return Ok(Some(value)),
                Err(failure) => failure,
            };
            let error = match status_of(&failure) {
                Some(404) => return Ok(None),
                Some(401 | 403) => {
                    self.is_anonymous.set(self.anonymous.is_some() && !self.is_anonymous.get());
                    if self.is_anonymous.get() {
                        continue;
                    }
                    return Err(Error::failed(format!("{self} refuses access"))
                        .help(&self.login.advice)
                        .help("some registries answer so for a package that was never published"));
                }
                _ => Error::failed(match failure {
                    // The address of an upload or a redirect may hold a token.
                    Failure::RequestError(error) => with_causes(&error.without_url()),
                    // A proxy's answer may quote the request, so only a registry's own code is shown.
                    Failure::ServerError { code, message, .. } => {
                        let body: serde_json::Value = serde_json::from_str(&message).unwrap_or_default();
                        let is_code = |text: &&str| text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
                        let reason = body["errors"][0]["code"].as_str().filter(is_code).unwrap_or_default();
                        format!("the server answered {code} {reason}").trim_end().to_owned()
                    }
                    other => with_causes(&other),
                }),
            };
            std::thread::sleep(pauses.next().ok_or_else(|| error.context(self))?);
        }
    }

    fn write<T>(&self, attempt: impl AsyncFn() -> Result<T, Failure>) -> Result<()> {
        let missing =
            || Error::failed(format!("{self} has no such repository")).help("some registries need it made first");
        self.request(attempt)?.map(drop).ok_or_else(missing)
    }

    /// Quay makes a repository when a token asks to push to it, and refuses every read until then.
    pub(in crate::distribute) fn ask_to_push(&self, name: &Name) {
        if self.asked_to_push.borrow_mut().insert(name.clone()) {
            let reference = self.reference(name, "latest");
            // If this fails, so does the next request, which says why.
            let _ = self.runtime.block_on(self.client().auth(&reference, self.auth(), RegistryOperation::Push));
        }
    }

    pub(super) fn manifest(&self, name: &Name, tag: &str) -> Result<Option<Vec<u8>>> {
        let (reference, kinds) = (self.reference(name, tag), [OCI_IMAGE_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE]);
        self.request(async || Ok(self.client().pull_manifest_raw(&reference, self.auth(), &kinds).await?.0.to_vec()))
    }

    pub(super) fn put_manifest(&self, name: &Name, tag: &str, bytes: &[u8], kind: &'static str) -> Result<()> {
        let reference = self.reference(name, tag);
        self.write(async || {
            self.client().push_manifest_raw(&reference, bytes.to_vec(), HeaderValue::from_static(kind)).await
        })
    }

    /// Returns the file's digest and size.
    pub(in crate::distribute) fn put_blob(&self, name: &Name, path: &Path) -> Result<(String, u64)> {
        let (digest, size) = (format!("sha256:{}", Sha256::of_file(path)?), fs_err::metadata(path)?.len());
        let reference = self.reference(name, "latest");
        self.write(async || {
            if self.client().blob_exists(&reference, &digest).await? {
                return Ok(());
            }
            let mut file = fs_err::File::open(path)?;
            let pieces = futures_util::stream::iter(std::iter::from_fn(move || {
                let mut piece = Vec::new();
                match Read::take(&mut file, 1 << 20).read_to_end(&mut piece) {
                    Ok(0) => None,
                    read => Some(read.map(|_| piece.into()).map_err(Failure::from)),
                }
            }));
            self.uploader.push_blob_stream(&reference, pieces, &digest, Some(size)).await.map(drop)
        })?;
        Ok((digest, size))
    }

    pub(in crate::distribute) fn download(&self, name: &Name, sha256: Sha256, to: &Path) -> Result<Download> {
        let (reference, digest) = (self.reference(name, "latest"), format!("sha256:{sha256}"));
        let fetched = self.request(async || {
            let (mut file, mut size) = (fs_err::File::create(to)?, 0);
            // This call does not check the hash, so we can tell wrong bytes from a broken connection.
            let (BlobResponse::Full(mut blob) | BlobResponse::Partial(mut blob)) =
                self.client().pull_blob_stream_partial(&reference, &*digest, 0, None).await?;
            while let Some(piece) = blob.try_next().await?.filter(|_| size < LARGEST_BLOB) {
                file.write_all(&piece)?;
                size += piece.len() as u64;
            }
            Ok(())
        })?;
        Ok(match fetched {
            None => Download::Missing,
            Some(()) if Sha256::of_file(to)? == sha256 => Download::Done,
            Some(()) => Download::Damaged,
        })
    }
}

fn status_of(failure: &Failure) -> Option<u16> {
    match failure {
        Failure::UnauthorizedError { .. } | Failure::AuthenticationFailure(_) => Some(401),
        Failure::ImageManifestNotFoundError(_) => Some(404),
        Failure::ServerError { code, .. } => Some(*code),
        Failure::RequestError(error) => error.status().map(|status| status.as_u16()),
        Failure::RegistryError { envelope, .. } => envelope.errors.iter().find_map(|error| match error.code {
            Code::BlobUnknown | Code::ManifestUnknown | Code::NameUnknown | Code::NotFound => Some(404),
            Code::Unauthorized | Code::Denied => Some(403),
            _ => None,
        }),
        _ => None,
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}/{}", self.scheme, self.host, self.path)
    }
}
