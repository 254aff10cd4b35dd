//! The region, endpoint and credentials for S3, from where AWS's own tools keep them.

mod process;
mod profile;

use std::sync::Arc;

use abismith_common::{Error, Result};
use object_store::StaticCredentialProvider;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key, AwsCredential};
use url::Url;

use crate::util::environment;
use process::CredentialProcess;
use profile::AwsProfile;

const INSTANCE_ROLE: &str = "ABISMITH_AWS_INSTANCE_ROLE";

pub(super) struct AwsSettings {
    pub(super) region: String,
    pub(super) endpoint: Option<Url>,
    pub(super) credentials: AwsCredentials,
}

pub(super) struct AwsCredentials {
    kind: CredentialKind,
    /// For an error: where they come from, or why there are none.
    source: String,
}

enum CredentialKind {
    Anonymous,
    Keys(AwsCredential),
    Process(CredentialProcess),
    /// object_store gets and renews these itself, given the settings.
    Temporary(Vec<(Key, String)>),
}

/// The first of these variables that is set.
fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| environment::trimmed(name))
}

impl AwsSettings {
    pub(super) fn of_user() -> Result<Self> {
        let profile = AwsProfile::chosen()?;
        let region = variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]).or_else(|| profile.get("region"));
        let region = region.unwrap_or_else(|| "us-east-1".to_owned());
        if !region.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
            return Err(Error::input("AWS_REGION, or the profile's `region`, is not a region's name"));
        }
        let endpoint = variable(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]);
        let endpoint = endpoint.or_else(|| profile.s3_endpoint()).as_deref().map(server).transpose()?;
        Ok(Self { region, endpoint, credentials: AwsCredentials::find(&profile)? })
    }
}

fn server(text: &str) -> Result<Url> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !text.contains(['@', '?', '#', ' ']);
    Url::parse(text).ok().filter(is_plain).ok_or_else(|| {
        Error::input("AWS_ENDPOINT_URL is not a server's address")
            .help("write it, or a profile's `endpoint_url`, like https://s3.example:9000")
    })
}

/// `get` takes a setting's name as a profile spells it, and `spell` gives the name that the user wrote.
fn keys(get: impl Fn(&str) -> Option<String>, spell: impl Fn(&str) -> String) -> Result<Option<CredentialKind>> {
    let names = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
    let is_plain = |value: String| value.chars().all(|c| c.is_ascii_graphic());
    if let Some(name) = names.into_iter().find(|name| !get(name).is_none_or(is_plain)) {
        return Err(Error::input(format!("{} has a space, or a character that is not plain ASCII", spell(name))));
    }
    match names.map(get) {
        [Some(key_id), Some(secret_key), token] => {
            Ok(Some(CredentialKind::Keys(AwsCredential { key_id, secret_key, token })))
        }
        [None, None, _] => Ok(None),
        _ => Err(Error::input(format!("only one of {} and {} is set", spell(names[0]), spell(names[1])))),
    }
}

fn web_identity(token_file: Option<String>, role: Option<String>, session: Option<String>) -> Option<CredentialKind> {
    let mut settings = vec![(Key::WebIdentityTokenFile, token_file?), (Key::RoleArn, role?)];
    settings.push((Key::RoleSessionName, session.unwrap_or_else(|| "abismith".to_owned())));
    settings.extend(variable(&["AWS_ENDPOINT_URL_STS"]).map(|url| (Key::StsEndpoint, url)));
    Some(CredentialKind::Temporary(settings))
}

/// The role of a container or, with none of its variables, of the instance.
fn instance_role() -> CredentialKind {
    let names = [
        (Key::ContainerCredentialsRelativeUri, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
        (Key::ContainerCredentialsFullUri, "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
        (Key::ContainerAuthorizationTokenFile, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        (Key::MetadataEndpoint, "AWS_EC2_METADATA_SERVICE_ENDPOINT"),
    ];
    let setting = |(key, name)| Some((key, variable(&[name])?.trim_end_matches('/').to_owned()));
    CredentialKind::Temporary(names.into_iter().filter_map(setting).collect())
}

impl AwsCredentials {
    fn find(profile: &AwsProfile) -> Result<Self> {
        let found = |kind, source: &str| Ok(Self { kind, source: source.to_owned() });
        let uses_instance_role = environment::is_on(INSTANCE_ROLE)?;
        if let Some(kind) = keys(|name| variable(&[&name.to_uppercase()]), str::to_uppercase)? {
            return found(kind, "the AWS_* variables");
        }
        let [token_file, role, session] =
            ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME"].map(|name| variable(&[name]));
        if let Some(kind) = web_identity(token_file, role, session) {
            return found(kind, "the role in AWS_ROLE_ARN");
        }
        let source = format!("the AWS profile `{}`", profile.name);
        let in_profile = Self::in_profile(profile, uses_instance_role).and_then(|kind| match &kind {
            Some(CredentialKind::Process(process)) => process.current().map(|_| kind),
            _ => Ok(kind),
        });
        match in_profile.map_err(|error| error.context(&source)) {
            Ok(Some(kind)) => return found(kind, &source),
            Ok(None) => {}
            Err(error) if profile.is_named => return Err(error),
            // A public bucket needs no login, so a default one that has expired matters only if access is refused.
            Err(error) => return found(CredentialKind::Anonymous, &format!("{error}, so ")),
        }
        if uses_instance_role {
            found(instance_role(), "the instance's role")
        } else {
            found(CredentialKind::Anonymous, "")
        }
    }

    fn in_profile(profile: &AwsProfile, uses_instance_role: bool) -> Result<Option<CredentialKind>> {
        let [token_file, role, session] =
            ["web_identity_token_file", "role_arn", "role_session_name"].map(|name| profile.get(name));
        if let Some(kind) = web_identity(token_file, role, session) {
            return Ok(Some(kind));
        }
        if !uses_instance_role && profile.get("credential_source").is_some_and(|source| source != "Environment") {
            return Err(Error::input("its `credential_source` is the instance's metadata")
                .help(format!("to allow that, set {INSTANCE_ROLE}=true")));
        }
        // AWS's own program holds the sessions of these.
        if ["role_arn", "sso_session", "sso_start_url", "login_session"].iter().any(|it| profile.get(it).is_some()) {
            return Ok(Some(CredentialKind::Process(CredentialProcess::of_aws_cli(&profile.name, uses_instance_role))));
        }
        if let Some(kind) = keys(|name| profile.get(name), str::to_owned)? {
            return Ok(Some(kind));
        }
        let process = profile.get("credential_process").map(|line| CredentialProcess::parse(&line, uses_instance_role));
        Ok(process.transpose()?.map(CredentialKind::Process))
    }

    pub(super) fn advice(&self) -> String {
        match self.kind {
            CredentialKind::Anonymous => format!(
                "{}the request was not signed: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, \
                 or {INSTANCE_ROLE}=true",
                self.source
            ),
            _ => format!("check {}, and the right to list the bucket as well as to read or write it", self.source),
        }
    }

    pub(super) fn configure(self, builder: AmazonS3Builder) -> AmazonS3Builder {
        let fixed = |keys| Arc::new(StaticCredentialProvider::new(keys));
        match self.kind {
            // With no provider, object_store would ask the cloud's instance metadata service for a role.
            CredentialKind::Anonymous => builder
                .with_credentials(fixed(AwsCredential {
                    key_id: String::new(),
                    secret_key: String::new(),
                    token: None,
                }))
                .with_skip_signature(true),
            CredentialKind::Keys(keys) => builder.with_credentials(fixed(keys)),
            CredentialKind::Process(process) => builder.with_credentials(Arc::new(process)),
            CredentialKind::Temporary(settings) => {
                settings.into_iter().fold(builder, |builder, (key, value)| builder.with_config(key, value))
            }
        }
    }
}
