//! `abismith fetch`

use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::build;
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::util::files::CacheBucket;

use super::output::{self, OutputFormat};
use super::selection::Selection;
use super::settings;

/// Download everything needed to build and test recipes, so that `build --offline` works
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith fetch oneapi-support && abismith build oneapi-support --offline")]
pub(super) struct FetchArguments {
    #[command(flatten)]
    selection: Selection,

    /// Download nothing: check the store, and fill it from --sources-dir
    #[arg(long)]
    offline: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &FetchArguments) -> Result<ExitCode> {
    let network = NetworkAccess::from_offline_flag(arguments.offline);
    let fetcher = settings::fetcher(arguments.selection.fetch_options(network))?;
    let plans = arguments.selection.plans(&[fetcher.cache.root()])?;
    let _in_use = fetcher.cache.lock_against_pruning();
    let files = build::fetch(&fetcher, &plans)?;
    let store = fetcher.cache.path(CacheBucket::Store, "").display().to_string();
    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({ "files": files, "store": store }))?,
        OutputFormat::Text => output::line(format!("{files} files are in {store}"))?,
    }
    Ok(ExitCode::SUCCESS)
}
