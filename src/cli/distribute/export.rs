//! `abismith export`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::distribute::julia::{ArtifactHandling, Exporter, Naming, TARBALLS};
use abismith_engine::distribute::{Purpose, Repository};
use url::Url;

use crate::cli::keys::TrustArguments;
use crate::cli::output::{self, OutputFormat};
use crate::cli::settings;

/// Turn builds into packages for another package manager
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith export julia lz4 --url https://example.org/artifacts")]
pub(in crate::cli) struct ExportArguments {
    #[command(subcommand)]
    target: Ecosystem,
}

#[derive(clap::Subcommand)]
enum Ecosystem {
    Julia(JuliaArguments),
}

/// Write gzip tarballs, and a JLL package for each name and each recipe that it needs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith export julia lz4 --url https://example.org/artifacts")]
struct JuliaArguments {
    /// A package, as NAME or NAME@1.2
    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,

    /// The address at which you will serve the folder OUT/artifacts [default: its file:// address]
    #[arg(long, value_name = "URL")]
    url: Option<String>,

    /// Where the packages and the tarballs go
    #[arg(long, value_name = "DIR", default_value = "julia")]
    out: PathBuf,

    /// A build's output folder, or a location that packages were published to
    #[arg(long, value_name = "PLACE", default_value = settings::DEFAULT_OUT)]
    from: String,

    #[command(flatten)]
    trust: TrustArguments,

    /// A triple, or a selector such as `windows` [default: all]
    #[arg(short, long = "platform", value_name = "PLATFORM", value_delimiter = ',')]
    platforms: Vec<String>,

    /// Rename a recipe's JLL, or name the existing JLL that provides an artifact
    #[arg(long = "jll", value_name = "NAME=JLL")]
    jlls: Vec<String>,

    /// Put the artifacts that a package needs, such as Intel's runtime, into its JLL. Their licences must allow this
    #[arg(long)]
    repack_artifacts: bool,

    /// Write names and versions as Julia's General registry requires of authors other than BinaryBuilder
    #[arg(long)]
    for_general_registry: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

fn url(arguments: &JuliaArguments) -> Result<Url> {
    let Some(text) = &arguments.url else {
        let folder = std::path::absolute(arguments.out.join(TARBALLS))?;
        return Url::from_file_path(&folder).map_err(|()| Error::input(format!("{} has no URL", folder.display())));
    };
    match Url::parse(text).map_err(|error| Error::input(format!("--url is not a URL: {error}")))? {
        url if !matches!(url.scheme(), "https" | "http" | "file") => {
            Err(Error::input("--url must be https://, http:// or file://"))
        }
        url if url.password().is_some() || !url.username().is_empty() => {
            Err(Error::input("--url has credentials, which every user of the package would get"))
        }
        url => Ok(url),
    }
}

pub(super) fn run(ExportArguments { target: Ecosystem::Julia(arguments) }: &ExportArguments) -> Result<ExitCode> {
    let jlls = arguments.jlls.iter().map(|text| {
        let (name, jll) =
            text.split_once('=').ok_or_else(|| Error::input(format!("--jll takes NAME=JLL, not `{text}`")))?;
        Ok((name.parse()?, jll.parse()?))
    });
    let (fetcher, platforms) = (settings::fetcher(Default::default())?, super::selector(&arguments.platforms)?);
    let exporter = Exporter {
        repository: &Repository::open(&arguments.from, Purpose::Read(&arguments.trust.keys()?), &fetcher)?,
        platforms: platforms.as_ref(),
        out: &arguments.out,
        url: &url(arguments)?,
        jlls: jlls.collect::<Result<_>>()?,
        artifact_handling: if arguments.repack_artifacts {
            ArtifactHandling::Repack
        } else {
            ArtifactHandling::LeaveOut
        },
        naming: if arguments.for_general_registry { Naming::GeneralRegistry } else { Naming::BinaryBuilder },
        fetcher: &fetcher,
        catalog: &settings::catalog()?,
        repacked: Default::default(),
    };
    let _in_use = fetcher.cache.lock_against_pruning();
    let packages = exporter.run(&super::parsed(&arguments.names)?)?;
    for jll in &packages {
        for left_out in &jll.left_out {
            output::warning(&Error::failed(format!(
                "{} is not offered for {}: {}",
                jll.name, left_out.platform, left_out.reason
            )));
        }
        jll.warnings.iter().for_each(output::warning);
        let Some(folder) = &jll.folder else {
            output::error(&Error::failed(format!("Julia can use no build of {}", jll.recipe)));
            continue;
        };
        if arguments.format == OutputFormat::Text {
            output::line(format!("{} {}", folder.display(), jll.version))?;
            for artifact in &jll.artifacts {
                let mut downloads =
                    [&artifact.download].into_iter().chain(artifact.repacked.iter().map(|it| &it.download));
                downloads.try_for_each(|download| output::line(format!("  {}", download.tarball.display())))?;
            }
        }
    }
    if arguments.format == OutputFormat::Json {
        output::json(&serde_json::json!({ "packages": serde_json::to_value(&packages).map_err(Error::failed)? }))?;
    }
    Ok(super::fail_if_any(&packages, |jll| jll.folder.is_none()))
}
