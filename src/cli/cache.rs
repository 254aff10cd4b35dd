//! `abismith cache`

use std::process::ExitCode;
use std::time::Duration;

use abismith_common::Result;
use abismith_engine::util::files::{Cache, CacheBucket};
use abismith_engine::{build, fetch};
use indexmap::IndexMap;
use indicatif::DecimalBytes;
use serde_json::json;

use super::output::{self, OutputFormat};
use super::settings;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Measure, check or empty the cache
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith cache prune --older-than 30")]
pub(super) struct CacheArguments {
    #[command(subcommand)]
    action: Action,

    #[arg(long, value_enum, default_value_t, global = true)]
    format: OutputFormat,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show where the cache is, and the size of each part
    #[command(after_help = "Example:\n  abismith cache size --format json")]
    Size,
    /// Remove failed builds' folders, logs and unfinished entries
    #[command(after_help = "Example:\n  abismith cache prune --older-than 30")]
    Prune {
        /// Also remove the builds, toolchains and downloads that no build has used for this many days
        #[arg(long, value_name = "DAYS")]
        older_than: Option<u32>,
        /// Remove everything
        #[arg(long, conflicts_with = "older_than")]
        all: bool,
    },
    /// Check downloads and built tarballs against their hashes, and exit with 1 if one is damaged
    #[command(after_help = "Example:\n  abismith cache verify --remove")]
    Verify {
        /// Remove damaged files, so that they are fetched or built again
        #[arg(long)]
        remove: bool,
    },
}

pub(super) fn run(arguments: &CacheArguments) -> Result<ExitCode> {
    let cache = settings::fetcher(fetch::FetchOptions::default())?.cache;
    let show = |json: serde_json::Value, text: String| match arguments.format {
        OutputFormat::Json => output::json(&json),
        OutputFormat::Text => output::line(text),
    };
    match arguments.action {
        Action::Size => size(&cache, show)?,
        Action::Prune { older_than, all } => {
            let removed = cache.prune(older_than.or(all.then_some(0)).map(|days| DAY * days))?;
            let text = format!("removed {} entries, {}", removed.entries, DecimalBytes(removed.bytes));
            show(json!({ "removed": removed }), text)?;
        }
        Action::Verify { remove } => {
            let _in_use = cache.lock_against_pruning();
            let ((mut damaged, downloads), (tarballs, builds)) =
                (cache.corrupt_downloads(), build::corrupt_builds(&cache));
            damaged.extend(tarballs);
            damaged.iter().filter(|file| remove && file.exists()).try_for_each(fs_err::remove_file)?;
            let damaged: Vec<String> = damaged.iter().map(|file| file.display().to_string()).collect();
            let verb = if remove { "removed" } else { "damaged" };
            let lines: String = damaged.iter().map(|file| format!("{verb} {file}\n")).collect();
            let text = format!("{lines}checked {downloads} downloads and {builds} builds: {} damaged", damaged.len());
            show(json!({ "downloads": downloads, "builds": builds, "damaged": damaged }), text)?;
            return Ok(ExitCode::from(u8::from(!damaged.is_empty() && !remove)));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn size(cache: &Cache, show: impl Fn(serde_json::Value, String) -> Result<()>) -> Result<()> {
    let parts: IndexMap<_, _> =
        CacheBucket::ALL.into_iter().map(|bucket| (bucket.folder(), cache.size(bucket))).collect();
    let (root, bytes) = (cache.root().display().to_string(), parts.values().map(|part| part.bytes).sum::<u64>());
    let row = |name: &str, bytes: u64| format!("{:>10}  {name}", DecimalBytes(bytes).to_string());
    let rows: Vec<String> = parts.iter().map(|(name, part)| row(name, part.bytes)).chain([row(&root, bytes)]).collect();
    show(json!({ "path": root, "bytes": bytes, "parts": parts }), rows.join("\n"))
}
