//! `abismith update`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::fetch;
use abismith_engine::recipe::{Recipe, Update};

use super::output::{self, OutputFormat};
use super::settings;

/// Move a recipe to another upstream version, with its addresses, hashes and commits
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith update zlib 1.3.1")]
pub(super) struct UpdateArguments {
    /// A recipe's name, its folder or its recipe.toml
    recipe: PathBuf,

    /// The new version
    #[arg(value_name = "VERSION")]
    new_version: String,

    /// The commit for the recipe's only Git source [default: the commit of the new version's tag]
    #[arg(long, value_name = "HASH")]
    commit: Option<String>,

    /// Fetch the sources and print the changes, but leave the recipe as it is
    #[arg(long)]
    dry_run: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &UpdateArguments) -> Result<ExitCode> {
    let (version, commit) = (arguments.new_version.parse()?, arguments.commit.as_deref().map(str::parse).transpose()?);
    let recipe = Recipe::find(&settings::catalog()?, &arguments.recipe)?;
    let fetcher = settings::fetcher(fetch::FetchOptions::default())?;
    let _in_use = fetcher.cache.lock_against_pruning();
    let update = recipe.update(&version, commit.as_ref(), &fetcher)?;
    if !arguments.dry_run {
        update.save()?;
    }
    let Update { changes, warnings, .. } = &update;
    warnings.iter().for_each(output::warning);
    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({
            "recipe": recipe.package().name,
            "path": recipe.location.to_string(),
            "changes": changes,
            "warnings": Vec::from_iter(warnings.iter().map(|warning| &warning.message)),
        }))?,
        OutputFormat::Text => {
            changes.iter().try_for_each(|it| output::line(format!("{:8} {} -> {}", it.key, it.old, it.new)))?
        }
    }
    Ok(ExitCode::SUCCESS)
}
