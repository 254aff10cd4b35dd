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

/// One selector that matches every platform that any of the arguments matches.
fn selector(platforms: &[String]) -> Result<Option<Selector>> {
    let each =
        platforms.iter().map(|text| Ok(format!("({})", text.parse::<Selector>()?))).collect::<Result<Vec<_>>>()?;
    Ok(if let [only] = platforms {
        Some(only.parse()?)
    } else {
        (!each.is_empty()).then(|| each.join(" || ").parse()).transpose()?
    })
}

fn fail_if_any<T>(results: &[T], is_failure: impl Fn(&T) -> bool) -> ExitCode {
    if results.iter().any(is_failure) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
