//! `abismith fetch`

use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::build;
use abismith_engine::util::files::Bucket;

use super::output::{self, Format};
use super::selection::Selection;
use super::settings;

/// Download all that building and testing recipes needs, so that `build --offline` works
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith fetch oneapi-support && abismith build oneapi-support --offline")]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,

    /// Download nothing: check the store, and fill it from --sources-dir
    #[arg(long)]
    offline: bool,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let fetcher = settings::fetcher(arguments.selection.fetch_options(arguments.offline))?;
    let plans = arguments.selection.plans(&[fetcher.cache.root()])?;
    let _in_use = fetcher.cache.hold();
    let files = build::fetch(&fetcher, &plans)?;
    let store = fetcher.cache.path(Bucket::Store, "").display().to_string();
    match arguments.format {
        Format::Json => output::json(&serde_json::json!({ "files": files, "store": store }))?,
        Format::Text => output::line(format!("{files} files are in {store}"))?,
    }
    Ok(ExitCode::SUCCESS)
}
