//! `abismith verify`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::build::InputChange;
use abismith_engine::distribute::Identity;
use abismith_engine::distribute::verify::{self, TarballComparison, Verifier, VerifyStatus};
use abismith_engine::fetch;
use abismith_engine::recipe::Recipe;
use serde::Serialize;

use crate::cli::keys::TrustArguments;
use crate::cli::output::{self, OutputFormat};
use crate::cli::selection::{Sdks, options_for};
use crate::cli::{findings, settings};

/// Rebuild a package, and list the files and inputs that differ from its manifest
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith verify dist/lz4.v1.9.4.x86_64-linux-gnu.json\n  abismith verify lz4 --from s3://bucket/packages -p linux"
)]
pub(in crate::cli) struct VerifyArguments {
    /// A manifest, the tarball beside one, or a package as NAME or NAME@1.2
    #[arg(required = true, value_name = "MANIFEST|NAME")]
    packages: Vec<PathBuf>,

    /// Where to look for named packages: a build's output folder, or a location that they were published to
    #[arg(long, value_name = "PLACE", default_value = settings::DEFAULT_OUT)]
    from: String,

    #[command(flatten)]
    trust: TrustArguments,

    /// Which builds of a named package to verify: a triple, or a selector such as `windows` [default: all]
    #[arg(short, long = "platform", value_name = "PLATFORM", value_delimiter = ',')]
    platforms: Vec<String>,

    /// The folder or the file of a recipe that is not found by its name
    #[arg(long = "recipe", value_name = "RECIPE")]
    recipes: Vec<PathBuf>,

    /// Keep the rebuilt tarballs here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Do not download sources or tools
    #[arg(long)]
    offline: bool,

    /// Look for each file in this folder, by hash, before downloading it
    #[arg(long, value_name = "DIR")]
    sources_dir: Option<PathBuf>,

    #[command(flatten)]
    sdks: Sdks,

    /// How many processes a build may run [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

#[derive(Serialize)]
struct VerifyRow<'a> {
    #[serde(flatten)]
    identity: &'a Identity,
    status: VerifyStatus,
    inputs: Vec<InputChange>,
    tarballs: Vec<TarballComparison>,
    message: Option<String>,
}

pub(super) fn run(arguments: &VerifyArguments) -> Result<ExitCode> {
    let options = fetch::FetchOptions { offline: arguments.offline, sources_dir: arguments.sources_dir.clone() };
    let (fetcher, catalog) = (settings::fetcher(options)?, settings::catalog()?);
    let _in_use = fetcher.cache.lock_against_pruning();
    let platforms = super::selector(&arguments.platforms)?;
    let keys = arguments.trust.keys()?;
    let candidates = verify::candidates(&arguments.packages, &arguments.from, platforms.as_ref(), &keys, &fetcher)?;
    let named: Vec<Recipe> = arguments.recipes.iter().map(|it| Recipe::find(&catalog, it)).collect::<Result<_>>()?;
    let out = arguments.out.as_deref();
    if out.is_some_and(|out| candidates.iter().any(|candidate| candidate.is_in(out))) {
        return Err(Error::input("--out holds the tarballs that are being verified, or a copy of them")
            .help("name another folder for --out"));
    }
    let folders = candidates.iter().filter_map(|candidate| candidate.repository.folder());
    let excluded_from_sources: Vec<&Path> =
        folders.chain(out).chain([settings::DEFAULT_OUT.as_ref(), fetcher.cache.root()]).collect();
    let options = arguments.sdks.added_to(options_for(&named, &excluded_from_sources));
    let plans = candidates.iter().map(|it| it.plan(&catalog, &named, &options)).collect::<Result<Vec<_>>>()?;

    let jobs = arguments.jobs.map_or_else(settings::cores, usize::from);
    let verifier = Verifier { fetcher: &fetcher, jobs, out, report: &crate::cli::build::announce };
    let mut rows = Vec::new();
    for (candidate, plan) in candidates.iter().zip(&plans) {
        let verification = verifier.verify(candidate, plan);
        verification.findings.iter().for_each(findings::announce);
        let row = VerifyRow {
            identity: &candidate.package.identity,
            status: verification.status(),
            message: verification
                .tarballs
                .as_ref()
                .inspect_err(|error| output::error(error))
                .err()
                .map(Error::to_string),
            inputs: verification.inputs,
            tarballs: verification.tarballs.unwrap_or_default(),
        };
        if arguments.format == OutputFormat::Text {
            output::line(summary(&row))?;
        }
        rows.push(row);
    }
    if arguments.format == OutputFormat::Json {
        output::json(&serde_json::json!({ "packages": rows }))?;
    }
    Ok(super::fail_if_any(&rows, |row| row.status != VerifyStatus::Same))
}

fn summary(row: &VerifyRow<'_>) -> String {
    let mut lines = vec![format!("{:7} {}", row.status, row.identity)];
    lines.extend(row.inputs.iter().map(|it| format!("  input {}: {}", it.change, it.input)));
    for tarball in row.tarballs.iter().filter(|it| it.recorded != it.rebuilt) {
        let place = tarball.output.as_ref().map(|output| format!(" (in {output})")).unwrap_or_default();
        lines.extend(tarball.files.iter().map(|file| format!("  file {}: {}{place}", file.change, file.path)));
        if tarball.files.is_empty() {
            lines.push(format!("  the files are the same, but the tarball's bytes differ{place}"));
        }
    }
    if row.status == VerifyStatus::Differs && row.inputs.is_empty() {
        lines.push(
            "  the inputs are the same: the build is not reproducible, or the package was not made from them"
                .to_owned(),
        );
    }
    lines.join("\n")
}
