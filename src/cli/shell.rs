//! `abismith shell`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::build::{self, BuildCache, BuildStatus, Builder, ShellOptions};
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::util::names::InnerPath;

use super::selection::Selection;
use super::settings;

/// Open a shell in a build's sandbox, in the failed build's tree if there is one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith shell lz4 -p x86_64-w64-mingw32 --save-patch recipes/lz4/mingw.patch")]
pub(super) struct ShellArguments {
    #[command(flatten)]
    selection: Selection,

    /// Run this command in place of an interactive shell
    #[arg(short, long)]
    command: Option<String>,

    /// Start from the recipe's sources, and drop what a failed build or an earlier shell left
    #[arg(long)]
    fresh: bool,

    /// On exit, write the edits to the sources as a patch
    #[arg(long, value_name = "FILE")]
    save_patch: Option<PathBuf>,

    /// A new file of the source tree to put in the patch
    #[arg(long, value_name = "PATH", requires = "save_patch")]
    add: Vec<String>,

    /// Download nothing
    #[arg(long)]
    offline: bool,
}

pub(super) fn run(arguments: &ShellArguments) -> Result<ExitCode> {
    let added: Vec<InnerPath> = arguments.add.iter().map(|path| path.parse()).collect::<Result<_>>()?;
    if let Some(path) = arguments.save_patch.as_ref().filter(|path| path.exists()) {
        return Err(Error::input(format!("{} exists already", path.display())).help("give the patch a new name"));
    }
    let network = NetworkAccess::from_offline_flag(arguments.offline);
    let fetcher = settings::fetcher(arguments.selection.fetch_options(network))?;
    let out = Path::new(settings::DEFAULT_OUT);
    let asked = arguments.selection.requested_plans(&[out, fetcher.cache.root()])?;
    let [plan] = &asked[..] else {
        return Err(Error::input(format!("a shell is for one build, and this names {}", asked.len()))
            .help(format!("give one recipe and one triple, as in `-p {}`", asked[0].recipe.platform)));
    };

    let _in_use = fetcher.cache.lock_against_pruning();
    let (builder, jobs) = (Builder::new(BuildCache::local(&fetcher), out), settings::cores());
    if builder.run_prerequisites(plan, jobs, super::build::announce).iter().any(|it| it.status == BuildStatus::Failed) {
        return Ok(ExitCode::FAILURE);
    }
    let options = ShellOptions {
        command: arguments.command.as_deref(),
        is_fresh: arguments.fresh,
        patch: arguments.save_patch.as_deref(),
        added: &added,
    };
    build::shell(&builder.worker(jobs), plan, &options).map(ExitCode::from)
}
