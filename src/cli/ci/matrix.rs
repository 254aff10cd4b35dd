//! `abismith matrix`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_engine::ci::MatrixRequest;
use abismith_engine::ci::batches::{self, Limits};
use abismith_engine::ci::pipelines::{self, DEFAULT_MAX_PIPELINE_JOBS, MAX_GITHUB_MATRIX_JOBS};
use abismith_engine::fetch;
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::fetch::remote::SharedCache;

use super::SharedCacheArguments;
use crate::cli::settings;
use crate::cli::{output, selection};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum MatrixFormat {
    #[default]
    Json,
    /// A matrix for each stage of a GitHub Actions workflow
    Github,
    /// A child pipeline
    Gitlab,
    /// A pipeline to upload
    Buildkite,
}

/// List the builds of recipes as jobs for a CI system, without building or downloading
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith matrix --changed-since main --format gitlab")]
pub(in crate::cli) struct MatrixArguments {
    /// A recipe's name, its folder or its recipe.toml [default: all in this repository's recipes/]
    #[arg(value_name = "RECIPE")]
    recipes: Vec<PathBuf>,

    /// A triple, a selector such as `windows`, or `all` for all of each recipe's platforms
    #[arg(short, long = "platform", value_name = "PLATFORM", value_delimiter = ',', default_value = "all")]
    platforms: Vec<String>,

    /// Keep the jobs whose inputs differ from those at this Git commit
    #[arg(long, value_name = "REV")]
    changed_since: Option<String>,

    /// Drop the jobs whose results are already in the shared cache
    #[arg(long)]
    skip_cached: bool,

    #[command(flatten)]
    cache_arguments: SharedCacheArguments,

    /// The maximum number of stages. Jobs past the last stage share a machine with the jobs that they depend on
    #[arg(long, value_name = "N")]
    stages: Option<NonZeroUsize>,

    /// Group builds into this many CI jobs at most [default: 256 a stage for GitHub, 500 in all for the others]
    #[arg(long, value_name = "N")]
    max_jobs: Option<NonZeroUsize>,

    /// For GitLab: give each job the file .abismith/bin/abismith of this job of the pipeline $PARENT_PIPELINE_ID
    #[arg(long, value_name = "JOB")]
    binary_from: Option<String>,

    #[command(flatten)]
    sdks: selection::Sdks,

    #[arg(long, value_enum, default_value_t)]
    format: MatrixFormat,
}

impl MatrixArguments {
    fn limits(&self) -> Limits {
        let (stages, most) = (self.stages.map_or(usize::MAX, usize::from), self.max_jobs.map(usize::from));
        match self.format {
            MatrixFormat::Github => {
                Limits { stages, per_stage: MAX_GITHUB_MATRIX_JOBS, total: most.unwrap_or(usize::MAX) }
            }
            _ => {
                let total = most.unwrap_or(DEFAULT_MAX_PIPELINE_JOBS) - usize::from(self.binary_from.is_some());
                Limits { stages, per_stage: usize::MAX, total: total.max(1) }
            }
        }
    }

    /// The flags to pass to each `build`. The shared cache's address is left out, because it may contain a password.
    fn build_flags(&self) -> Result<Vec<String>> {
        let read_only = self.cache_arguments.shared_cache_read_only.then(|| "--shared-cache-read-only".to_owned());
        Ok(self.sdks.flags().chain(read_only).chain(self.cache_arguments.trust_flags()?).collect())
    }
}

pub(super) fn run(arguments: &MatrixArguments) -> Result<()> {
    if arguments.binary_from.is_some() && arguments.format != MatrixFormat::Gitlab {
        return Err(Error::input("--binary-from is only for --format gitlab"));
    }
    let fetcher = settings::fetcher(fetch::FetchOptions { offline: true, sources_dir: None })?;
    let shared = arguments.cache_arguments.open(&fetcher, NetworkAccess::Online)?;
    if arguments.skip_cached && shared.is_none() {
        return Err(
            Error::input("--skip-cached needs a shared cache").help("set ABISMITH_SHARED_CACHE, or --shared-cache")
        );
    }
    let written = [Path::new(settings::DEFAULT_OUT), Path::new(batches::RESULTS), fetcher.cache.root()];
    let signing_key = arguments.cache_arguments.signing_key_path();
    let others = [shared.as_ref().and_then(SharedCache::folder), signing_key.as_deref()];
    let excluded_from_sources: Vec<_> = written.into_iter().chain(others.into_iter().flatten()).collect();
    let options = arguments.sdks.added_to(selection::options_for([], &excluded_from_sources));
    let here = std::env::current_dir()?;
    let request = MatrixRequest::new(&here, &arguments.recipes, options, settings::cores())?;

    let mut graph = request.graph(&arguments.platforms)?;
    if let Some(revision) = &arguments.changed_since {
        graph = request.changed_since(graph, revision)?;
    }
    if let Some(cache) = shared.filter(|_| arguments.skip_cached) {
        let all = graph.count();
        graph = request.missing_from(graph, &cache)?;
        fetcher.progress.note(&format!("the shared cache has {} of {all} jobs", all - graph.count()));
    }
    let (batches, flags) = (|| batches::pack(&graph, arguments.limits()), arguments.build_flags()?);
    match arguments.format {
        MatrixFormat::Json => output::json(&graph),
        MatrixFormat::Github => output::json(&pipelines::github(&batches(), &flags)),
        MatrixFormat::Gitlab => output::line(pipelines::gitlab(&batches(), &flags, arguments.binary_from.as_deref())?),
        MatrixFormat::Buildkite => output::line(pipelines::buildkite(&batches(), &flags)?),
    }
}
