//! A store in a bucket of S3, or of a server that speaks its protocol.

use std::io::{self, Read};
use std::time::Duration;

use abismith_common::{Error, Result};
use futures_util::stream::StreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{
    BackoffConfig, ClientOptions, Error as Failure, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, UpdateVersion,
};
use tokio::runtime::Runtime;

use super::aws::AwsSettings;
use super::{Consume, StoreBackend, UpdateObject, read_record};
use crate::fetch::http::{self, ObjectPresence, idle_timeout};

/// A part must upload within the read timeout, and S3 accepts at most 10,000 parts.
const PART_SIZE: u64 = 8 << 20;
const RETRIES: usize = 3;
const UPDATE_ATTEMPTS: u32 = 40;

pub(super) struct S3Bucket {
    client: AmazonS3,
    runtime: Runtime,
    name: String,
    prefix: String,
    /// What to say when the server refuses a request.
    advice: String,
}

impl S3Bucket {
    pub(super) fn open(name: &str, prefix: &str) -> Result<Self> {
        let AwsSettings { region, endpoint, credentials } = AwsSettings::of_user()?;
        let options = ClientOptions::new()
            .with_allow_http(endpoint.as_ref().is_some_and(|url| url.scheme() == "http"))
            .with_timeout_disabled()
            .with_read_timeout(idle_timeout());
        let backoff = BackoffConfig { init_backoff: Duration::from_millis(200), ..BackoffConfig::default() };
        let mut builder = AmazonS3Builder::new()
            .with_bucket_name(name)
            .with_region(region)
            .with_client_options(options)
            .with_retry(RetryConfig { backoff, max_retries: RETRIES, retry_timeout: idle_timeout() });
        if let Some(endpoint) = endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        http::choose_cryptography();
        let advice = credentials.advice();
        let client = credentials.configure(builder).build().map_err(|error| Error::failed(cause(&error)))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { client, runtime, name: name.to_owned(), prefix: prefix.to_owned(), advice })
    }

    fn path(&self, key: &str) -> Result<Path> {
        Path::parse(format!("{}{key}", self.prefix)).map_err(Error::input)
    }

    fn object_url(&self, key: &str) -> String {
        format!("s3://{}/{}{key}", self.name, self.prefix)
    }

    fn failure(&self, key: &str, error: &Failure) -> Error {
        let is_refusal = matches!(error, Failure::PermissionDenied { .. } | Failure::Unauthenticated { .. });
        Error::failed(cause(error)).context(self.object_url(key)).maybe_help(is_refusal.then(|| self.advice.clone()))
    }

    fn wait<T>(&self, key: &str, request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        self.runtime.block_on(request).map_err(|error| self.failure(key, &error))
    }

    /// The inner error says why there is no object.
    fn if_there<T>(
        &self,
        key: &str,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<Result<T, ObjectPresence>> {
        let error = match self.runtime.block_on(request) {
            Ok(found) => return Ok(Ok(found)),
            Err(error) => error,
        };
        // The answer to a HEAD has no code. A wrong key or an expired token has a code of its own.
        match (&error, s3_code(&error).as_deref()) {
            (Failure::NotFound { .. }, code) if code != Some("NoSuchBucket") => Ok(Err(ObjectPresence::Missing)),
            (Failure::PermissionDenied { .. }, None | Some("AccessDenied")) => {
                Ok(Err(ObjectPresence::Forbidden(self.failure(key, &error))))
            }
            _ => Err(self.failure(key, &error)),
        }
    }

    /// Returns the version that was read.
    fn stream(&self, key: &str, consume: Consume<'_>) -> Result<Result<UpdateVersion, ObjectPresence>> {
        let found = match self.if_there(key, self.client.get(&self.path(key)?))? {
            Ok(found) => found,
            Err(absence) => return Ok(Err(absence)),
        };
        let version = UpdateVersion { e_tag: found.meta.e_tag.clone(), version: found.meta.version.clone() };
        let mut pieces = found.into_stream();
        let next = || self.runtime.block_on(pieces.next()).transpose().map_err(|error| io::Error::other(cause(&error)));
        consume(&mut ChunkReader { next, current: io::Cursor::default() })
            .map_err(|error| Error::from(error).context(self.object_url(key)))?;
        Ok(Ok(version))
    }
}

/// The code in the body of S3's answer, which object_store gives only as text.
fn s3_code(error: &Failure) -> Option<String> {
    let text = error.to_string();
    let code = text.split_once("<Code>")?.1.split('<').next()?;
    code.chars().all(|c| c.is_ascii_alphabetic()).then(|| code.to_owned())
}

/// Only the status and the error code are reported, because the rest of a response may quote the credentials.
fn cause(error: &Failure) -> String {
    let text = error.to_string();
    let code = s3_code(error).map(|code| format!(" ({code})")).unwrap_or_default();
    match text.split_once("status code: ").and_then(|(_, rest)| rest.split(':').next()) {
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
    fn exists(&self, key: &str) -> Result<ObjectPresence> {
        Ok(self.if_there(key, self.client.head(&self.path(key)?))?.err().unwrap_or(ObjectPresence::Found))
    }

    fn get(&self, key: &str, consume: Consume<'_>) -> Result<ObjectPresence> {
        Ok(self.stream(key, consume)?.err().unwrap_or(ObjectPresence::Found))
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
            let mode = match version {
                Ok(version) => PutMode::Update(version),
                Err(absence) => absence.strictly().map(|_| PutMode::Create)?,
            };
            let Some(new) = change(old.as_deref())? else { return Ok(false) };
            match self.runtime.block_on(self.client.put_opts(&path, new.into(), mode.into())) {
                Ok(_) => return Ok(true),
                Err(Failure::AlreadyExists { .. } | Failure::Precondition { .. }) => {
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
