//! The commands that take finished builds to their users.

mod export;
mod install;
mod publish;
mod verify;

use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::distribute::Request;
use abismith_platform::Selector;
use clap::Subcommand;

#[derive(Subcommand)]
pub(super) enum Command {
    Install(install::Arguments),
    Publish(publish::Arguments),
    Verify(verify::Arguments),
    Export(export::Arguments),
}

pub(super) fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Install(arguments) => install::run(&arguments),
        Command::Publish(arguments) => publish::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
    }
}

fn requests(names: &[String]) -> Result<Vec<Request>> {
    names.iter().map(|name| name.parse()).collect()
}

/// Selects what any of the arguments does.
fn selector(platforms: &[String]) -> Result<Option<Selector>> {
    let each =
        platforms.iter().map(|text| Ok(format!("({})", text.parse::<Selector>()?))).collect::<Result<Vec<_>>>()?;
    Ok(if let [only] = platforms {
        Some(only.parse()?)
    } else {
        (!each.is_empty()).then(|| each.join(" || ").parse()).transpose()?
    })
}

fn status(is_failed: bool) -> ExitCode {
    if is_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
