//! The commands for CI, and what other commands do there.

pub(super) mod github;
mod init;
mod matrix;
mod shared_cache;

use std::process::ExitCode;

use abismith_common::Result;
use clap::Subcommand;

pub(super) use shared_cache::Sharing;

#[derive(Subcommand)]
pub(super) enum Command {
    Matrix(matrix::Arguments),
    /// Set up a CI system to build a repository of recipes
    #[command(subcommand, after_help = "Example:\n  abismith ci init")]
    Ci(Ci),
}

#[derive(Subcommand)]
pub(super) enum Ci {
    Init(init::Arguments),
}

pub(super) fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Matrix(arguments) => matrix::run(&arguments),
        Command::Ci(Ci::Init(arguments)) => init::run(&arguments),
    }
    .map(|()| ExitCode::SUCCESS)
}
