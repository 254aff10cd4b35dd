//! A store in a bucket of S3, or of a server that speaks its protocol.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use abismith_common::{Error, Result};
use futures_util::stream::StreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential};
use object_store::path::Path;
use object_store::{
    BackoffConfig, ClientOptions, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, StaticCredentialProvider,
    UpdateVersion,
};
use tokio::runtime::Runtime;
use url::Url;

use super::{Consume, StoreBackend, UpdateObject, read_record};
use crate::fetch::http::{self, idle_timeout};

/// A part must upload within the read timeout, and S3 accepts at most 10,000 parts.
const PART_SIZE: u64 = 8 << 20;
const RETRIES: usize = 3;
const UPDATE_ATTEMPTS: u32 = 40;

pub(super) struct S3Bucket {
    client: AmazonS3,
    runtime: Runtime,
    name: String,
    prefix: String,
    is_signed: bool,
}

/// The first of these variables that is set and not empty. CI passes empty secrets to a pull request from a fork.
fn variable(names: &[&str]) -> Result<Option<String>> {
    for name in names {
        match std::env::var_os(name).unwrap_or_default().to_string_lossy().trim() {
            "" => {}
            value if value.chars().all(|c| c.is_ascii_graphic()) => return Ok(Some(value.to_owned())),
            _ => return Err(Error::input(format!("{name} has a space, or a character that is not plain ASCII"))),
        }
    }
    Ok(None)
}

fn credential() -> Result<Option<AwsCredential>> {
    match (variable(&["AWS_ACCESS_KEY_ID"])?, variable(&["AWS_SECRET_ACCESS_KEY"])?) {
        (Some(key_id), Some(secret_key)) => {
            Ok(Some(AwsCredential { key_id, secret_key, token: variable(&["AWS_SESSION_TOKEN"])? }))
        }
        (None, None) => Ok(None),
        _ => Err(Error::input("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")),
    }
}

fn endpoint() -> Result<Option<Url>> {
    let Some(text) = variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"])? else { return Ok(None) };
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !text.contains(['@', '?', '#']);
    Url::parse(&text).ok().filter(is_plain).map(Some).ok_or_else(|| {
        Error::input("AWS_ENDPOINT_URL is not a server's address").help("write it like https://s3.example:9000")
    })
}

impl S3Bucket {
    pub(super) fn open(name: &str, prefix: &str) -> Result<Self> {
        let (credential, endpoint) = (credential()?, endpoint()?);
        let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"])?.unwrap_or_else(|| "us-east-1".to_owned());
        if !region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err(Error::input("AWS_REGION is not a region's name"));
        }
        let is_signed = credential.is_some();
        // With no provider, object_store would ask the cloud's instance metadata service for a role.
        let credential =
            credential.unwrap_or(AwsCredential { key_id: String::new(), secret_key: String::new(), token: None });
        let options = ClientOptions::new()
            .with_allow_http(endpoint.as_ref().is_some_and(|url| url.scheme() == "http"))
            .with_timeout_disabled()
            .with_read_timeout(idle_timeout());
        let backoff = BackoffConfig { init_backoff: Duration::from_millis(200), ..BackoffConfig::default() };
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(name)
            .with_region(region)
            .with_credentials(Arc::new(StaticCredentialProvider::new(credential)))
            .with_skip_signature(!is_signed)
            .with_client_options(options)
            .with_retry(RetryConfig { backoff, max_retries: RETRIES, retry_timeout: idle_timeout() });
        if let Some(endpoint) = endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        http::choose_cryptography();
        let client = builder.build().map_err(|error| Error::failed(cause(&error)))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client, runtime, name: name.to_owned(), prefix: prefix.to_owned(), is_signed })
    }

    fn path(&self, key: &str) -> Result<Path> {
        Path::parse(format!("{}{key}", self.prefix)).map_err(Error::input)
    }

    fn object_url(&self, key: &str) -> String {
        format!("s3://{}/{}{key}", self.name, self.prefix)
    }

    fn failure(&self, key: &str, error: &object_store::Error) -> Error {
        let cause = cause(error);
        let advice = (cause.contains(" 403 ") || cause.contains(" 401 ")).then_some(if self.is_signed {
            "check the AWS_* variables, and that they may list the bucket as well as read or write it"
        } else {
            "the request was not signed: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        });
        Error::failed(cause).context(self.object_url(key)).maybe_help(advice.map(str::to_owned))
    }

    fn wait<T>(&self, key: &str, request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        self.runtime.block_on(request).map_err(|error| self.failure(key, &error))
    }

    fn if_there<T>(&self, key: &str, request: impl Future<Output = object_store::Result<T>>) -> Result<Option<T>> {
        match self.runtime.block_on(request) {
            Err(error @ object_store::Error::NotFound { .. }) if !cause(&error).contains("NoSuchBucket") => Ok(None),
            other => other.map(Some).map_err(|error| self.failure(key, &error)),
        }
    }

    /// Returns the version that was read.
    fn stream(&self, key: &str, consume: Consume<'_>) -> Result<Option<UpdateVersion>> {
        let Some(found) = self.if_there(key, self.client.get(&self.path(key)?))? else { return Ok(None) };
        let version = UpdateVersion { e_tag: found.meta.e_tag.clone(), version: found.meta.version.clone() };
        let mut pieces = found.into_stream();
        let next = || self.runtime.block_on(pieces.next()).transpose().map_err(|error| io::Error::other(cause(&error)));
        consume(&mut ChunkReader { next, current: io::Cursor::default() })
            .map_err(|error| Error::from(error).context(self.object_url(key)))?;
        Ok(Some(version))
    }
}

/// Only the status and the error code are reported, because the rest of a response may quote the credentials.
fn cause(error: &object_store::Error) -> String {
    let text = error.to_string();
    let between = |start: &str, end: char| text.split_once(start)?.1.split(end).next();
    let code = between("<Code>", '<').filter(|code| code.chars().all(|c| c.is_ascii_alphabetic()));
    let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
    match between("status code: ", ':') {
        Some(status) => format!("the server answered {status}{code}"),
        None if text.contains("error response") => format!("the server answered with an error{code}"),
        None => {
            let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
            causes.last().map(ToString::to_string).unwrap_or_default()
        }
    }
}

struct ChunkReader<Next, Piece> {
    next: Next,
    current: io::Cursor<Piece>,
}

impl<Next: FnMut() -> io::Result<Option<Piece>>, Piece: AsRef<[u8]>> Read for ChunkReader<Next, Piece> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().as_ref().len() as u64 {
            let Some(piece) = (self.next)()? else { return Ok(0) };
            self.current = io::Cursor::new(piece);
        }
        self.current.read(buffer)
    }
}

impl StoreBackend for S3Bucket {
    fn exists(&self, key: &str) -> Result<bool> {
        Ok(self.if_there(key, self.client.head(&self.path(key)?))?.is_some())
    }

    fn get(&self, key: &str, consume: Consume<'_>) -> Result<bool> {
        Ok(self.stream(key, consume)?.is_some())
    }

    fn put(&self, key: &str, content: &mut dyn Read) -> Result<()> {
        let mut next_part = || -> Result<Vec<u8>> {
            let mut part = Vec::new();
            (&mut *content).take(PART_SIZE).read_to_end(&mut part)?;
            Ok(part)
        };
        let (path, mut part) = (self.path(key)?, next_part()?);
        if (part.len() as u64) < PART_SIZE {
            return self.wait(key, self.client.put(&path, part.into())).map(drop);
        }
        let mut upload = self.wait(key, self.client.put_multipart(&path))?;
        let mut send = || {
            while !part.is_empty() {
                self.wait(key, upload.put_part(std::mem::take(&mut part).into()))?;
                part = next_part()?;
            }
            self.wait(key, upload.complete()).map(drop)
        };
        // The parts of an upload that is left open are kept, and paid for.
        send().inspect_err(|_| _ = self.runtime.block_on(upload.abort()))
    }

    fn update(&self, key: &str, change: UpdateObject<'_>) -> Result<bool> {
        let path = self.path(key)?;
        for attempt in 1..=UPDATE_ATTEMPTS {
            let mut old = None;
            let version = self.stream(key, &mut |from| read_record(from).map(|bytes| old = Some(bytes)))?;
            let Some(new) = change(old.as_deref())? else { return Ok(false) };
            let mode = version.map_or(PutMode::Create, PutMode::Update);
            match self.runtime.block_on(self.client.put_opts(&path, new.into(), mode.into())) {
                Ok(_) => return Ok(true),
                Err(object_store::Error::AlreadyExists { .. } | object_store::Error::Precondition { .. }) => {
                    // Random jitter keeps conflicting writers from retrying at the same time.
                    let jitter = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), attempt);
                    std::thread::sleep(Duration::from_millis(jitter % 50) * attempt);
                }
                Err(error) => return Err(self.failure(key, &error)),
            }
        }
        Err(Error::failed(format!("other writers changed it {UPDATE_ATTEMPTS} times in a row"))
            .context(self.object_url(key)))
    }
}
