//! HTTP requests with retries, and addresses that never print their passwords.

use std::fmt;
use std::io::Read;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use abismith_common::{Error, Result, with_causes};
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::{StatusCode, header};
use url::Url;

use crate::util::progress::Progress;
use crate::util::string_types::string_type;

pub const USER_AGENT: &str = concat!("abismith/", env!("CARGO_PKG_VERSION"));
const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// How long a server may stay silent. A download that keeps moving has no time limit.
pub static IDLE_TIMEOUT: OnceLock<Duration> = OnceLock::new();
const LARGEST_INDEX: u64 = 1 << 30;

pub fn idle_timeout() -> Duration {
    IDLE_TIMEOUT.get().copied().unwrap_or(Duration::from_secs(60))
}

/// `None` for a URL that can have no path.
pub fn url_below(folder: &Url, path: &str) -> Option<Url> {
    let mut url = folder.clone();
    url.path_segments_mut().ok()?.pop_if_empty().extend(path.split('/'));
    // S3 reads a `+` in a path as a space. Every server reads `%2B` as `+`.
    url.set_path(&url.path().replace('+', "%2B"));
    Some(url)
}

/// An HTTP or HTTPS URL. It prints without its user name and password.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Address(Url);

impl Address {
    /// `path` below this address.
    pub fn join(&self, path: &str) -> Result<Self> {
        url_below(&self.0, path).map(Self).ok_or_else(|| Error::input(format!("{self} cannot have a path")))
    }

    /// Where a link on the page at this address leads. Credentials go along only to the same server.
    pub(super) fn follow(&self, link: &str) -> Result<Self> {
        let url = self.0.join(link).map_err(|error| Error::failed(format!("{self} has a bad link: {error}")))?;
        Ok(self.share_credentials(url))
    }

    pub(super) fn share_credentials(&self, mut url: Url) -> Self {
        if url.origin() == self.0.origin() && url.username().is_empty() {
            // These fail only for a URL with no host.
            let _ = url.set_username(self.0.username()).and_then(|()| url.set_password(self.0.password()));
        }
        Self(url)
    }

    /// This address with its prefix `start` replaced by `mirror`, or `None` if it does not have that prefix.
    pub(super) fn moved(&self, start: &Self, mirror: &Self) -> Option<Self> {
        let rest = self.0.as_str().strip_prefix(start.0.as_str().trim_end_matches('/'))?.strip_prefix('/')?;
        format!("{}/{rest}", mirror.0.as_str().trim_end_matches('/')).parse().ok()
    }

    /// For a program that makes the request itself.
    pub(super) fn with_password(&self) -> &str {
        self.0.as_str()
    }

    pub(super) fn file_name(&self) -> String {
        let last = self.0.path().rsplit('/').find(|part| !part.is_empty()).unwrap_or("download");
        percent_encoding::percent_decode_str(last).decode_utf8_lossy().replace(['/', '\\'], "_")
    }
}

impl From<Url> for Address {
    fn from(url: Url) -> Self {
        Self(url)
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let advice = "write the whole address, starting with https:// or http://";
        match Url::parse(text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            Ok(url) => Err(Error::input(format!("cannot download over `{}:`", url.scheme())).help(advice)),
            Err(error) => Err(Error::input(format!("this is not a URL: {error}")).help(advice)),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}", self.0.scheme(), &self.0[url::Position::BeforeHost..url::Position::AfterQuery])
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

string_type!(Address);

#[must_use]
pub enum ObjectPresence {
    Found,
    Missing,
    /// The server answered 403. S3 does that for a missing object too, unless the caller may list the bucket.
    Forbidden(Error),
}

impl ObjectPresence {
    /// A refusal is an error.
    pub fn strictly(self) -> Result<bool> {
        match self {
            Self::Found => Ok(true),
            Self::Missing => Ok(false),
            Self::Forbidden(error) => Err(error),
        }
    }
}

/// Why an attempt did not succeed.
pub(super) enum AttemptError {
    /// A failure that is worth retrying, after at least this long.
    Transient(String, Duration),
    Fatal(Error),
}

impl AttemptError {
    pub(super) fn interrupted(error: &std::io::Error) -> Self {
        // The wrapped errors quote the URL, which may hold a password.
        let root = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source()).last();
        Self::Transient(root.map(ToString::to_string).unwrap_or_default(), Duration::ZERO)
    }
}

impl From<std::io::Error> for AttemptError {
    fn from(error: std::io::Error) -> Self {
        Self::Fatal(error.into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NetworkAccess {
    Online,
    Offline,
}

impl NetworkAccess {
    pub fn from_offline_flag(offline: bool) -> Self {
        if offline { Self::Offline } else { Self::Online }
    }
}

pub struct Client {
    network: NetworkAccess,
    attempts: u32,
    pub(super) progress: Arc<dyn Progress>,
    /// Made on first use, as loading the system's certificates would slow a cached build.
    inner: OnceLock<Result<reqwest::blocking::Client>>,
}

impl Client {
    pub fn new(network: NetworkAccess, progress: Arc<dyn Progress>) -> Self {
        Self { network, attempts: ATTEMPTS, progress, inner: OnceLock::new() }
    }

    /// A client for optional requests, which the command can do without.
    pub(super) fn without_retries(&self) -> Self {
        Self { attempts: 1, progress: self.progress.clone(), inner: self.inner.clone(), ..*self }
    }

    pub(super) fn network(&self) -> NetworkAccess {
        self.network
    }

    pub(super) fn is_offline(&self) -> bool {
        self.network == NetworkAccess::Offline
    }

    /// Sends a GET. Status 416 is left to the caller, since only a range request can get it.
    pub(super) fn send(
        &self,
        address: &Address,
        prepare: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, AttemptError> {
        check_status(self.request(address, prepare)?)
    }

    fn request(
        &self,
        address: &Address,
        prepare: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, AttemptError> {
        let client = self.inner.get_or_init(connect).as_ref().map_err(|error| AttemptError::Fatal(error.clone()))?;
        prepare(client.get(address.0.clone())).send().map_err(|error| {
            let is_fatal = error.is_redirect() || error.is_builder();
            let reason = with_causes(&error.without_url());
            if is_fatal {
                AttemptError::Fatal(Error::failed(reason))
            } else {
                AttemptError::Transient(reason, Duration::ZERO)
            }
        })
    }

    pub(super) fn retrying<T>(
        &self,
        address: &Address,
        mut attempt: impl FnMut() -> Result<T, AttemptError>,
    ) -> Result<T> {
        for number in 1.. {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(AttemptError::Fatal(error)) => return Err(error.context(address)),
                Err(AttemptError::Transient(reason, _)) if number == self.attempts => {
                    return Err(Error::failed(format!("{address}: {reason} ({number} attempts)")));
                }
                Err(AttemptError::Transient(reason, retry_after)) => {
                    self.progress.step("Retrying", &format!("{}: {reason}", address.file_name()));
                    std::thread::sleep((FIRST_PAUSE * 2u32.pow(number - 1)).max(retry_after).min(LONGEST_PAUSE));
                }
            }
        }
        unreachable!("the last attempt returns")
    }

    /// Passes a file to `consume`, from the start again after each interruption.
    pub fn read_if_there(
        &self,
        address: &Address,
        consume: &mut dyn FnMut(&mut dyn Read) -> std::io::Result<()>,
    ) -> Result<ObjectPresence> {
        self.retrying(address, || {
            let response = self.request(address, |request| request)?;
            match response.status() {
                StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(ObjectPresence::Missing),
                status @ StatusCode::FORBIDDEN => {
                    return Ok(ObjectPresence::Forbidden(Error::failed(format!(
                        "{address}: the server answered {status}"
                    ))));
                }
                _ => {}
            }
            consume(&mut check_status(response)?).map(|()| ObjectPresence::Found).map_err(|error| match error.kind() {
                std::io::ErrorKind::FileTooLarge | std::io::ErrorKind::StorageFull => error.into(),
                _ => AttemptError::interrupted(&error),
            })
        })
    }

    /// Reads an index into memory, and also returns its address after redirects.
    pub(super) fn page(&self, address: &Address, accept: &str) -> Result<(Address, Vec<u8>)> {
        self.retrying(address, || {
            let response = self.send(address, |request| request.header(header::ACCEPT, accept))?;
            let landed = address.share_credentials(response.url().clone());
            let mut body = Vec::new();
            response.take(LARGEST_INDEX).read_to_end(&mut body).map_err(|error| AttemptError::interrupted(&error))?;
            if body.len() as u64 == LARGEST_INDEX {
                return Err(AttemptError::Fatal(Error::failed("the index is larger than the limit of 1 GiB")));
            }
            Ok((landed, body))
        })
    }
}

fn check_status(response: Response) -> Result<Response, AttemptError> {
    let status = response.status();
    let reason = format!("the server answered {status}");
    if status.is_success() || status == StatusCode::RANGE_NOT_SATISFIABLE {
        Ok(response)
    } else if status.is_server_error() || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
    {
        let retry_after =
            response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Err(AttemptError::Transient(reason, Duration::from_secs(retry_after.unwrap_or(0))))
    } else {
        Err(AttemptError::Fatal(Error::failed(reason)))
    }
}

/// Must be called before any reqwest client is created.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but downloads are public and it compiles minutes faster"
)]
pub fn choose_cryptography() {
    // This fails only if a provider is there already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Proxies and certificates come from the system, through reqwest's defaults.
fn connect() -> Result<reqwest::blocking::Client> {
    choose_cryptography();
    reqwest::blocking::Client::builder()
        .user_agent(USER_AGENT)
        .timeout(idle_timeout())
        .build()
        .map_err(|error| Error::failed(with_causes(&error)).context("cannot set up HTTPS"))
}
