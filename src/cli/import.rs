//! `abismith import`

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use abismith_common::Result;
use abismith_engine::author::{self, ImportStatus};
use abismith_engine::fetch;

use super::output::{self, OutputFormat};
use super::settings;

/// Write recipes from BinaryBuilder's build_tarballs.jl files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith import Yggdrasil/Z/Zlib Yggdrasil/L/libpng")]
pub(super) struct ImportArguments {
    /// A build_tarballs.jl, or a folder to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Where to write a folder for each recipe
    #[arg(long, value_name = "DIR", default_value = "recipes")]
    out: PathBuf,

    /// How long Julia may take to evaluate one file
    #[arg(long, value_name = "SECONDS", default_value = "30")]
    timeout: NonZeroU32,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &ImportArguments) -> Result<ExitCode> {
    let fetcher = settings::fetcher(fetch::FetchOptions::default())?;
    let _in_use = fetcher.cache.lock_against_pruning();
    let time_limit = Duration::from_secs(arguments.timeout.get().into());
    let recipes = author::import(&arguments.paths, &arguments.out, time_limit, &settings::catalog()?, &fetcher)?;
    let count = |status| recipes.iter().filter(|recipe| recipe.status == status).count();
    let [imported, partial, failed] = [ImportStatus::Imported, ImportStatus::Partial, ImportStatus::Failed].map(count);
    if arguments.format == OutputFormat::Json {
        output::json(&serde_json::json!({ "recipes": recipes }))?;
    } else {
        for recipe in &recipes {
            let folder = recipe.folder.as_ref().map(|folder| format!(" -> {folder}")).unwrap_or_default();
            output::line(format!("{:8} {}{folder}", recipe.status, recipe.source))?;
            recipe.notes.iter().try_for_each(|note| output::line(format!("         {note}")))?;
        }
        output::line(format!("imported {imported}, partial {partial}, failed {failed}"))?;
    }
    Ok(if failed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
