//! `abismith lock`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::author::{self, LockMode, LockStatus};
use abismith_engine::fetch;

use super::output::{self, OutputFormat};
use super::settings;

/// Pin the packages of artifacts and toolchains, and the downloads and tools of recipes, by SHA-256
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith lock --update intel-sycl-rt")]
pub(super) struct LockArguments {
    /// A recipe with its dependencies, an artifact, its file NAME@LABEL, or a toolchain package [default: all in this
    /// repository]
    #[arg(value_name = "NAME")]
    names: Vec<PathBuf>,

    /// Make an artifact of a JLL package, given its folder or its Git address with any #REVISION
    #[arg(long, value_name = "DIR|URL", conflicts_with_all = ["names", "update", "check"])]
    jll: Vec<String>,

    /// Resolve again even where the lock is current, to take newer packages, and hash a download again if its address
    /// has changed
    #[arg(long)]
    update: bool,

    /// Change nothing, and exit with 1 if anything is not locked
    #[arg(long, conflicts_with = "update")]
    check: bool,

    /// With --check, also ask whether each pinned file is still offered. Nothing is downloaded
    #[arg(long, requires = "check")]
    online: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &LockArguments) -> Result<ExitCode> {
    let catalog = settings::catalog()?;
    let fetcher = settings::fetcher(fetch::FetchOptions::default())?;
    let _in_use = (!arguments.check).then(|| fetcher.cache.lock_against_pruning());
    let mode = match arguments {
        LockArguments { online: true, .. } => LockMode::CheckOnline,
        LockArguments { check: true, .. } => LockMode::Check,
        LockArguments { update: true, .. } => LockMode::Update,
        _ => LockMode::Missing,
    };
    let rows = match &arguments.jll[..] {
        [] => author::lock(&catalog, &arguments.names, mode, &fetcher)?,
        sources => author::lock_jlls(&catalog, sources, &fetcher)?,
    };
    if rows.is_empty() {
        let note = "there is no recipes/, artifacts/ or platforms/ here, and the built-in ones are locked already";
        fetcher.progress.note(note);
    }
    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({ "locks": rows }))?,
        OutputFormat::Text => rows.iter().try_for_each(|row| {
            output::line(format!("{:7} {}", row.status, row.path))?;
            row.problems.iter().flat_map(|it| it.lines()).try_for_each(|line| output::line(format!("  {line}")))
        })?,
    }
    let is_fine = rows.iter().all(|row| matches!(row.status, LockStatus::Current | LockStatus::Locked));
    Ok(if is_fine { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
