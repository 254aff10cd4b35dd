//! The commands that take finished builds to their users.

mod export;
mod install;
mod publish;
mod verify;

use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::distribute::PackageRequest;
use abismith_platform::Selector;
use clap::Subcommand;

#[derive(Subcommand)]
pub(super) enum DistributeCommand {
    Install(install::InstallArguments),
    Publish(publish::PublishArguments),
    Verify(verify::VerifyArguments),
    Export(export::ExportArguments),
}

pub(super) fn run(command: DistributeCommand) -> Result<ExitCode> {
    match command {
        DistributeCommand::Install(arguments) => install::run(&arguments),
        DistributeCommand::Publish(arguments) => publish::run(&arguments),
        DistributeCommand::Verify(arguments) => verify::run(&arguments),
        DistributeCommand::Export(arguments) => export::run(&arguments),
    }
}

fn requests(names: &[String]) -> Result<Vec<PackageRequest>> {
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
