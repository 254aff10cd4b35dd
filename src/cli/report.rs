//! `abismith report`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::ci::report::{self, LogSelection, Logs, Results};
use abismith_engine::util::files::{self, CacheBucket};

use super::{output, settings};

/// Write the results of builds as one HTML page
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith build lz4 --format json | abismith report -\n  abismith report results --out site/index.html"
)]
pub(super) struct ReportArguments {
    /// The output of `build --format json`, a folder of such files, or - for stdin. Later results replace earlier ones
    /// for the same build
    #[arg(value_name = "FILE|DIR", required = true)]
    results: Vec<PathBuf>,

    /// Where the page goes, or - for stdout
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,

    /// The page's heading
    #[arg(long, value_name = "TEXT", default_value = "Builds")]
    title: String,

    /// Which logs to put in the page
    #[arg(long, value_enum, value_name = "WHICH", default_value_t)]
    logs: LogSelection,
}

pub(super) fn run(arguments: &ReportArguments) -> Result<ExitCode> {
    let is_stream = |path: &Path| path == "-";
    let out = &arguments.out;
    if !is_stream(out) {
        check_replaceable(out, &arguments.results)?;
    }
    let mut results = Results::default();
    for path in &arguments.results {
        if is_stream(path) { results.add_stream("stdin", std::io::stdin()) } else { results.add_path(path) }?;
    }
    let cached_logs = settings::cache_folder().ok().map(|cache| cache.join(CacheBucket::Logs.folder()));
    let logs = Logs::gather(&results, arguments.logs, cached_logs.as_deref());
    logs.warning().iter().for_each(output::warning);

    let page = report::page(&arguments.title, &results, &logs);
    if is_stream(out) {
        output::line(page)?;
    } else {
        files::write_atomically(out, |file| writeln!(file, "{page}"))?;
        output::line(out.display())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn check_replaceable(out: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(found) = out.symlink_metadata() else { return Ok(()) };
    let is_input = inputs.iter().any(|input| input.canonicalize().ok() == out.canonicalize().ok());
    let problem = match found.is_file() {
        false => "is not a plain file",
        true if is_input || out.extension().is_some_and(|extension| extension == "json") => "may hold results",
        true => return Ok(()),
    };
    Err(Error::input(format!("{} {problem}, and is not replaced", out.display()))
        .help("give --out the name of an HTML file, or - for stdout"))
}
