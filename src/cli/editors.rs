//! `abismith schema` and `abismith completions`, which tell editors and shells what they may offer.

use std::process::ExitCode;

use abismith_common::Result;
use clap::CommandFactory;

use super::output;

/// Print the JSON Schema of recipe.toml, for an editor's completion and checks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith schema > recipe.schema.json")]
pub(super) struct Schema {}

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(abismith completions bash)")]
pub(super) struct Completions {
    shell: clap_complete::Shell,
}

pub(super) fn schema() -> Result<ExitCode> {
    output::bare_json(&abismith_engine::recipe::schema()).map(|()| ExitCode::SUCCESS)
}

pub(super) fn completions(arguments: &Completions) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), env!("CARGO_PKG_NAME"), &mut script);
    output::line(String::from_utf8_lossy(&script).trim_end()).map(|()| ExitCode::SUCCESS)
}
