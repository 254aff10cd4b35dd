//! `abismith platform`

use std::process::ExitCode;

use super::output;
use crate::error::Result;
use crate::platform::Platform;

/// Show a triple's canonical form
#[derive(clap::Args)]
pub(super) struct Arguments {
    triple: String,
}

pub(super) fn run(arguments: &Arguments) -> Result<ExitCode> {
    output::line(arguments.triple.parse::<Platform>()?)?;
    Ok(ExitCode::SUCCESS)
}
