//! The commands that take finished builds to their users.

mod export;
mod install;
mod list;
mod publish;
mod uninstall;
mod verify;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;

use abismith_common::{Error, Result};
use abismith_platform::Selector;
use clap::Subcommand;

#[derive(Subcommand)]
pub(super) enum DistributeCommand {
    Install(install::InstallArguments),
    Uninstall(uninstall::UninstallArguments),
    List(list::ListArguments),
    Publish(publish::PublishArguments),
    Verify(verify::VerifyArguments),
    Export(export::ExportArguments),
}

pub(super) fn run(command: DistributeCommand) -> Result<ExitCode> {
    match command {
        DistributeCommand::Install(arguments) => install::run(&arguments),
        DistributeCommand::Uninstall(arguments) => uninstall::run(&arguments),
        DistributeCommand::List(arguments) => list::run(&arguments),
        DistributeCommand::Publish(arguments) => publish::run(&arguments),
        DistributeCommand::Verify(arguments) => verify::run(&arguments),
        DistributeCommand::Export(arguments) => export::run(&arguments),
    }
}

fn parsed<T: FromStr<Err = Error>>(names: &[String]) -> Result<Vec<T>> {
    names.iter().map(|name| name.parse()).collect()
}

fn absolute_prefix(prefix: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(prefix)?.components().collect())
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
