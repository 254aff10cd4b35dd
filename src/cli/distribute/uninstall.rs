//! `abismith uninstall`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::distribute::install::Uninstaller;

use crate::cli::output::{self, OutputFormat};
use crate::cli::progress::{BuildOutput, TerminalProgress};

/// Remove packages from a folder, with the dependencies that nothing else needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith uninstall lz4 --prefix opt")]
pub(in crate::cli) struct UninstallArguments {
    /// An installed package
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,

    /// The folder that it was installed into
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,

    /// Remove only the named packages
    #[arg(long)]
    keep_dependencies: bool,

    /// Replace the activation script even if it was edited
    #[arg(long)]
    overwrite: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &UninstallArguments) -> Result<ExitCode> {
    let uninstaller = Uninstaller {
        prefix: &super::absolute_prefix(&arguments.prefix)?,
        keeps_dependencies: arguments.keep_dependencies,
        overwrite: arguments.overwrite,
        progress: &TerminalProgress::new(BuildOutput::LogOnly),
    };
    let report = uninstaller.run(&super::parsed(&arguments.names)?)?;
    report.warnings.iter().for_each(output::warning);
    match arguments.format {
        OutputFormat::Json => output::json(&report)?,
        OutputFormat::Text => (report.packages.iter())
            .try_for_each(|row| output::line(format!("{} {} {}", row.status, row.name, row.version)))?,
    }
    Ok(ExitCode::SUCCESS)
}
