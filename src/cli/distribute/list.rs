//! `abismith list`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::distribute::install::{self, FileCheck, ListedPackage};

use crate::cli::output::{self, OutputFormat};

/// List the packages that are installed in a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  abismith list --prefix opt\n  abismith list lz4 --prefix opt --files")]
pub(in crate::cli) struct ListArguments {
    /// An installed package [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// The folder that was installed into
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,

    /// Show each package's files
    #[arg(long)]
    files: bool,

    /// Compare each file with its recorded hash, and exit with 1 if one is missing or edited
    #[arg(long)]
    check: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &ListArguments) -> Result<ExitCode> {
    let check = if arguments.check { FileCheck::Compare } else { FileCheck::Skip };
    let listing = install::list(&arguments.prefix, &super::parsed(&arguments.names)?, check)?;
    match arguments.format {
        OutputFormat::Json => output::json(&listing)?,
        OutputFormat::Text => listing.packages.iter().try_for_each(|package| show(package, arguments.files))?,
    }
    Ok(super::fail_if_any(&listing.packages, |package| package.changed.as_ref().is_some_and(|it| !it.is_empty())))
}

fn show(package: &ListedPackage, with_files: bool) -> Result<()> {
    let ListedPackage { name, version, platform, license, .. } = package;
    let reason = if package.requested { "" } else { ", as a dependency" };
    output::line(format!("{name} {version} for {platform} ({license}){reason}"))?;
    for file in package.files.iter().filter(|_| with_files) {
        output::line(format!("  {}", output::one_line(file)))?;
    }
    let mut changed = package.changed.iter().flatten();
    changed.try_for_each(|file| output::line(format!("  missing or edited: {}", output::one_line(file))))
}
