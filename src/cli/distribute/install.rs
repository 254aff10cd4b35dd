//! `abismith install`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::distribute::install::{Installer, Runtimes};
use abismith_engine::distribute::{Purpose, Repository};
use abismith_engine::fetch;
use abismith_engine::toolchain::{Definitions, quoted};

use crate::cli::keys::TrustArguments;
use crate::cli::output::{self, OutputFormat};
use crate::cli::settings;

/// Install packages into a folder, with everything that they need to run
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith install oneapi-support --prefix sycl\n  abismith install lz4@1.9.4 --from s3://bucket/packages --prefix ~/opt/lz4"
)]
pub(in crate::cli) struct InstallArguments {
    /// A package or an artifact, as NAME, NAME@1.2 or 'NAME@>=1.2'
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,

    /// The folder to install into
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,

    /// A build's output folder, or a folder, s3://, https:// or oci:// address that was published to
    #[arg(long, value_name = "PLACE", default_value = settings::DEFAULT_OUT)]
    from: String,

    #[command(flatten)]
    trust: TrustArguments,

    /// The triple to install for [default: the prefix's platform, or else this machine's]
    #[arg(short, long, value_name = "PLATFORM")]
    platform: Option<String>,

    /// Which outputs of split builds to install: `all`, `none`, or comma-separated names [default: all but debug
    /// information]
    #[arg(long, value_name = "OUTPUTS")]
    outputs: Option<String>,

    /// Which of the compiler's libraries, such as libstdc++, to add [default: as before, or `missing`]
    #[arg(long, value_enum)]
    runtimes: Option<Runtimes>,

    /// Leave out the drivers that a package's tests ran on, such as Intel's for the CPU
    #[arg(long)]
    no_drivers: bool,

    /// Replace files that were edited or belong to no package. If two packages conflict, take the first one's file
    #[arg(long)]
    overwrite: bool,

    /// Do not download artifacts or toolchains
    #[arg(long)]
    offline: bool,

    /// Look for each file in this folder, by hash, before downloading it
    #[arg(long, value_name = "DIR")]
    sources_dir: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &InstallArguments) -> Result<ExitCode> {
    if arguments.prefix.exists() && !arguments.prefix.is_dir() {
        return Err(Error::input(format!("--prefix: {} is not a folder", arguments.prefix.display())));
    }
    let options = fetch::FetchOptions { offline: arguments.offline, sources_dir: arguments.sources_dir.clone() };
    let (fetcher, catalog) = (settings::fetcher(options)?, settings::catalog()?);
    let installer = Installer {
        repository: &Repository::open(&arguments.from, Purpose::Read(&arguments.trust.keys()?), &fetcher)?,
        fetcher: &fetcher,
        catalog: &catalog,
        definitions: &Definitions::load(&catalog)?,
        prefix: &super::absolute_prefix(&arguments.prefix)?,
        platform: arguments.platform.as_deref().map(str::parse).transpose()?,
        outputs: arguments.outputs.as_deref().map(str::parse).transpose()?.unwrap_or_default(),
        runtimes: arguments.runtimes,
        with_drivers: !arguments.no_drivers,
        overwrite: arguments.overwrite,
    };
    let _in_use = fetcher.cache.lock_against_pruning();
    let report = installer.run(&super::parsed(&arguments.names)?)?;
    report.warnings.iter().for_each(output::warning);
    if arguments.format == OutputFormat::Json {
        return output::json(&report).map(|()| ExitCode::SUCCESS);
    }
    for row in &report.packages {
        output::line(format!("{:9} {} {} ({})", row.status, row.name, row.version, row.license))?;
    }
    report.runtimes.iter().try_for_each(|path| output::line(format!("{:9} {path}", "runtime")))?;
    fetcher.progress.note(&match report.platform.system().is_windows() {
        true => format!("to use it, run {} in a command prompt", report.activate.display()),
        false => format!("to use it, run: . {}", quoted([report.activate.to_string_lossy()])),
    });
    Ok(ExitCode::SUCCESS)
}
