use std::process::ExitCode;

use clap::Subcommand;

use crate::error::Result;

#[derive(Subcommand)]
pub(super) enum Command {}

pub(super) fn run(command: Command) -> Result<ExitCode> {
    match command {}
}
