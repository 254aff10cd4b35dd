//! `abismith publish`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::build::package::AcceptedChanges;
use abismith_engine::distribute::publish::{PublishOutcome, PublishStatus, Publisher};
use abismith_engine::distribute::{Identity, Purpose, Repository};
use abismith_engine::util::digest::Sha256;
use serde::Serialize;
use url::Url;

use crate::cli::keys::{self, TrustArguments};
use crate::cli::output::{self, OutputFormat};
use crate::cli::settings;

/// Put builds in a folder, an S3 bucket or an OCI registry, with an index, an SBOM and provenance
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith publish --to s3://bucket/packages\n  abismith publish libvorbis -p linux --to oci://registry.example/team"
)]
pub(in crate::cli) struct PublishArguments {
    /// A package, as NAME or NAME@1.2. Its dependencies are published with it [default: every build]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// A folder, s3://BUCKET/PREFIX, oci://HOST/PATH, or oci+http://HOST/PATH for a registry with no TLS
    #[arg(long, value_name = "PLACE")]
    to: String,

    /// The output folder of `build`, or a location to copy the named packages from
    #[arg(long, value_name = "PLACE", default_value = settings::DEFAULT_OUT)]
    from: PathBuf,

    /// A triple, or a selector such as `windows` [default: all]
    #[arg(short, long = "platform", value_name = "PLATFORM", value_delimiter = ',')]
    platforms: Vec<String>,

    /// Sign each build with this minisign secret key [its password: ABISMITH_SIGN_KEY_PASSWORD]
    #[arg(long, value_name = "FILE")]
    sign_key: Option<PathBuf>,

    #[command(flatten)]
    trust: TrustArguments,

    /// Who ran the builds, for their provenance, such as the address of a CI workflow
    #[arg(long, value_name = "URI", default_value = "urn:abismith:builder:unknown")]
    builder_id: Url,

    /// Refuse a build that breaks the previous release's ABI under the same SONAME or DLL name
    #[arg(long)]
    check_abi: bool,

    /// A TOML file of breaking changes to accept, with reasons
    #[arg(long, value_name = "FILE", requires = "check_abi")]
    accept: Option<PathBuf>,

    /// Say what would be published or refused, and write nothing
    #[arg(long)]
    dry_run: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct PublishRow<'a> {
    #[serde(flatten)]
    identity: &'a Identity,
    sha256: Sha256,
    status: PublishStatus,
    message: Option<&'a str>,
}

fn row(PublishOutcome { identity, sha256, result }: &PublishOutcome) -> PublishRow<'_> {
    let (status, message) =
        (*result.as_ref().unwrap_or(&PublishStatus::Failed), result.as_ref().err().map(|it| &*it.message));
    PublishRow { identity, sha256: *sha256, status, message }
}

pub(super) fn run(arguments: &PublishArguments) -> Result<ExitCode> {
    let fetcher = settings::fetcher(Default::default())?;
    let accepted = arguments.accept.as_deref().map(AcceptedChanges::read).transpose()?.unwrap_or_default();
    let signing_key = arguments.sign_key.as_deref().map(keys::signing).transpose()?;
    let publisher = Publisher {
        // A folder most often holds the user's own builds, which the keys of the configuration have not signed.
        from: &match arguments.from.to_str().filter(|from| from.contains("://")) {
            Some(address) => Repository::open(address, Purpose::Read(&arguments.trust.keys()?), &fetcher)?,
            None => Repository::of_folder(&arguments.from, Purpose::Read(&arguments.trust.named_keys()?), &fetcher)?,
        },
        to: &Repository::open(&arguments.to, Purpose::Publish, &fetcher)?,
        signing_key: signing_key.as_ref(),
        signs_unchecked: arguments.trust.ignore_signatures,
        builder: &arguments.builder_id,
        accepted_breaks: arguments.check_abi.then_some(&accepted),
        is_dry_run: arguments.dry_run,
        progress: &*fetcher.progress,
    };
    let _in_use = fetcher.cache.lock_against_pruning();
    let outcomes = publisher.run(&super::parsed(&arguments.names)?, super::selector(&arguments.platforms)?.as_ref())?;
    outcomes.iter().filter_map(|outcome| outcome.result.as_ref().err()).for_each(output::error);
    let rows: Vec<_> = outcomes.iter().map(row).collect();
    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({ "packages": rows }))?,
        OutputFormat::Text => rows.iter().try_for_each(|row| {
            let status = match row.status {
                PublishStatus::Published => "published",
                PublishStatus::Unchanged => "unchanged",
                PublishStatus::New => "new",
                PublishStatus::Failed => "failed",
            };
            output::line(format!("{status:9} {}", row.identity))
        })?,
    }
    Ok(super::fail_if_any(&rows, |row| row.status == PublishStatus::Failed))
}
