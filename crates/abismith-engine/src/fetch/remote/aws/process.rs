//! Credentials that a program prints, in the form of a profile's `credential_process`.

use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use abismith_common::{Error, Result};
use chrono::{DateTime, TimeDelta, Utc};
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use serde::Deserialize;

/// Credentials are renewed this long before they expire.
const MARGIN: TimeDelta = TimeDelta::minutes(2);

#[derive(Debug)]
pub(super) struct CredentialProcess {
    program: String,
    arguments: Vec<String>,
    may_ask_instance: bool,
    last: Mutex<Option<Lease>>,
}

#[derive(Debug)]
struct Lease {
    keys: Arc<AwsCredential>,
    end: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct PrintedCredentials {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<DateTime<Utc>>,
}

impl CredentialProcess {
    pub(super) fn parse(line: &str, may_ask_instance: bool) -> Result<Self> {
        let mut words = shlex::split(line).unwrap_or_default().into_iter();
        let program = words.next().ok_or_else(|| Error::input("`credential_process` is not a command"))?;
        Ok(Self { program, arguments: words.collect(), may_ask_instance, last: Mutex::default() })
    }

    pub(super) fn of_aws_cli(profile: &str, may_ask_instance: bool) -> Self {
        let arguments = ["configure", "export-credentials", "--format=process", &format!("--profile={profile}")];
        let arguments = arguments.map(str::to_owned).into();
        Self { program: "aws".to_owned(), arguments, may_ask_instance, last: Mutex::default() }
    }

    /// The program's stderr is the user's, as it may ask them to log in.
    fn run(&self) -> Result<PrintedCredentials> {
        let failed = |cause: &str| Error::failed(format!("`{}` gave no AWS credentials: {cause}", self.program));
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::inherit()).stderr(Stdio::inherit());
        if !self.may_ask_instance {
            command.env("AWS_EC2_METADATA_DISABLED", "true");
        }
        let output = command.output().map_err(|error| failed(&error.to_string()))?;
        if !output.status.success() {
            return Err(failed(&output.status.to_string()));
        }
        let is_plain = |printed: &PrintedCredentials| {
            let mut values = [&printed.access_key_id].into_iter().chain(&printed.session_token);
            values.all(|value| value.chars().all(|c| c.is_ascii_graphic()))
        };
        serde_json::from_slice(&output.stdout).ok().filter(is_plain).ok_or_else(|| failed("it printed something else"))
    }

    pub(super) fn current(&self) -> Result<Arc<AwsCredential>> {
        let mut last = self.last.lock().expect("no holder of this lock panics");
        if let Some(Lease { keys, .. }) = last.as_ref().filter(|it| it.end.is_none_or(|end| Utc::now() + MARGIN < end))
        {
            return Ok(keys.clone());
        }
        let PrintedCredentials { access_key_id: key_id, secret_access_key: secret_key, session_token, expiration } =
            self.run()?;
        let keys = Arc::new(AwsCredential { key_id, secret_key, token: session_token });
        Ok(last.insert(Lease { keys, end: expiration }).keys.clone())
    }
}

#[async_trait::async_trait]
impl CredentialProvider for CredentialProcess {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        self.current().map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })
    }
}
