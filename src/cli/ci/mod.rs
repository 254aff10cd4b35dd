//! The commands for CI, and what other commands do there.

pub(super) mod github;
mod init;
mod matrix;
mod shared_cache;

use std::process::ExitCode;

use abismith_common::Result;
use clap::Subcommand;

pub(super) use shared_cache::{SIGN_KEY, SharedCacheArguments};

#[derive(Subcommand)]
pub(super) enum CiCommand {
    Matrix(matrix::MatrixArguments),
    /// Set up a CI system to build a repository of recipes
    #[command(subcommand, after_help = "Example:\n  abismith ci init")]
    Ci(CiSubcommand),
}

#[derive(Subcommand)]
pub(super) enum CiSubcommand {
    Init(init::InitArguments),
}

pub(super) fn run(command: CiCommand) -> Result<ExitCode> {
    match command {
        CiCommand::Matrix(arguments) => matrix::run(&arguments),
        CiCommand::Ci(CiSubcommand::Init(arguments)) => init::run(&arguments),
    }
    .map(|()| ExitCode::SUCCESS)
}
