//! `abismith doctor`

use std::process::ExitCode;

use abismith_common::string_enum;
use abismith_common::{Error, Result};
use abismith_engine::build;
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::fetch::remote::SharedCache;
use abismith_engine::fetch::{self, Fetcher};
use abismith_engine::toolchain::{self, Definitions};
use abismith_engine::util::files::CacheBucket;
use serde::Serialize;

use super::ci::SharedCacheArguments;
use super::output::{self, OutputFormat};
use super::settings;

/// Check that this machine can build, and say which tests it can run
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith doctor")]
pub(super) struct DoctorArguments {
    /// Do not download bubblewrap to try the sandbox
    #[arg(long)]
    offline: bool,

    #[command(flatten)]
    cache_arguments: SharedCacheArguments,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

string_enum! {
    enum CheckStatus {
        Ok = "ok",
        /// Something is absent that only some builds need.
        Missing = "missing",
        Failed = "failed",
    }
}

#[derive(Serialize)]
struct DoctorCheck {
    name: &'static str,
    status: CheckStatus,
    message: String,
    help: Vec<String>,
}

fn check(name: &'static str, status_on_error: CheckStatus, result: Result<String>) -> DoctorCheck {
    match result {
        Ok(message) => DoctorCheck { name, status: CheckStatus::Ok, message, help: Vec::new() },
        Err(Error { message, help, excerpt, .. }) => {
            let place = excerpt.map(|excerpt| format!("{}: ", excerpt.path)).unwrap_or_default();
            DoctorCheck { name, status: status_on_error, message: place + &message, help }
        }
    }
}

pub(super) fn run(arguments: &DoctorArguments) -> Result<ExitCode> {
    let fetcher = settings::fetcher(fetch::FetchOptions { offline: arguments.offline, sources_dir: None });
    let platforms = settings::catalog().and_then(|catalog| Definitions::load(&catalog));
    let mut checks = vec![
        check("settings", CheckStatus::Failed, fetcher.as_ref().map(|_| "read".to_owned()).map_err(Error::clone)),
        check(
            "platforms",
            CheckStatus::Failed,
            platforms.map(|all| format!("{} have a toolchain", all.platforms().count())),
        ),
    ];
    if let Ok(fetcher) = &fetcher {
        checks.push(check("cache", CheckStatus::Failed, writable_cache(fetcher)));
        let shared =
            arguments.cache_arguments.open(fetcher, NetworkAccess::from_offline_flag(arguments.offline)).transpose();
        checks.extend(
            shared.map(|shared| check("shared", CheckStatus::Failed, shared.and_then(|it| usable_shared_cache(&it)))),
        );
        checks.push(check("debian", CheckStatus::Missing, debian_mirror()));
        let _in_use = fetcher.cache.lock_against_pruning();
        checks.push(check(
            "sandbox",
            CheckStatus::Failed,
            toolchain::start_sandbox(fetcher).map(|_| "bubblewrap runs".to_owned()),
        ));
    }
    checks.extend(build::host_programs().into_iter().map(|(name, found)| check(name, CheckStatus::Missing, found)));

    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({ "checks": checks }))?,
        OutputFormat::Text => checks.iter().try_for_each(|DoctorCheck { name, status, message, help }| {
            output::line(
                help.iter()
                    .fold(format!("{status:7} {name:9} {message}"), |text, it| format!("{text}\n{:18}help: {it}", "")),
            )
        })?,
    }
    Ok(ExitCode::from(u8::from(checks.iter().any(|check| check.status == CheckStatus::Failed))))
}

fn usable_shared_cache(cache: &SharedCache) -> Result<String> {
    cache.probe()?;
    Ok(format!("{} can be read{}", cache.address(), if cache.is_writable() { " and written" } else { "" }))
}

fn debian_mirror() -> Result<String> {
    let lacking = "no mirror is known, so some Linux tests will not run, and GCC 12 and some recipes cannot be fetched";
    let mirrors = settings::debian_mirrors()?;
    let first = mirrors.first().ok_or_else(|| Error::failed(lacking).help(fetch::NAME_A_MIRROR))?;
    Ok(format!("the mirror is {first}"))
}

fn writable_cache(fetcher: &Fetcher) -> Result<String> {
    let folder = fetcher.cache.writable_path(CacheBucket::Work, "")?;
    tempfile::tempfile_in(&folder).map_err(|error| {
        Error::from(error)
            .context(format!("cannot write in {}", folder.display()))
            .help("ABISMITH_CACHE moves the cache")
    })?;
    Ok(fetcher.cache.root().display().to_string())
}
