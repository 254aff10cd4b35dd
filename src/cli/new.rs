//! `abismith new`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use abismith_common::{Error, Result};
use abismith_engine::author::{self, Draft, DraftSource};
use abismith_engine::build::BuildCache;
use abismith_engine::fetch::{self, Fetcher};
use abismith_engine::recipe::Recipe;
use abismith_engine::util::files;

use super::selection::Selection;
use super::{output, settings};

/// Write a recipe for a download or a folder, or add its products after a first build
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith new https://example.org/one-1.0.tar.gz\n  abismith build one -p x86_64-linux-gnu\n  abismith new --products one"
)]
pub(super) struct NewArguments {
    /// An archive's URL or its path in Debian's pool, or a folder of sources; with --products, a recipe
    #[arg(value_name = "URL|DIR")]
    start: String,

    /// The package's name [default: detected]
    #[arg(long)]
    name: Option<String>,

    /// Its version [default: detected]
    #[arg(long, value_name = "VERSION")]
    set_version: Option<String>,

    /// The folder for a download's recipe [default: recipes/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Add the libraries, programs and headers found in the recipe's cached builds to the recipe
    #[arg(long, conflicts_with_all = ["name", "set_version", "out"])]
    products: bool,
}

pub(super) fn run(arguments: &NewArguments) -> Result<ExitCode> {
    let fetcher = settings::fetcher(fetch::FetchOptions::default())?;
    if arguments.products {
        add_products(Path::new(&arguments.start), &fetcher)
    } else {
        write_recipe(arguments, &fetcher)
    }?;
    Ok(ExitCode::SUCCESS)
}

fn write_recipe(arguments: &NewArguments, fetcher: &Fetcher) -> Result<()> {
    let typed = arguments.start.as_str();
    let start = match typed {
        _ if Path::new(typed).is_dir() && arguments.out.is_some() => {
            return Err(Error::input("a folder's recipe goes in that folder").help("omit --out"));
        }
        _ if Path::new(typed).is_dir() => DraftSource::Folder(Path::new(typed)),
        _ if typed.contains("://") => DraftSource::Url(typed.parse()?, typed),
        _ if typed.starts_with("pool/") => DraftSource::Debian(typed.parse()?),
        _ => {
            return Err(Error::input(format!("{typed} is not a folder, a URL or a path in Debian's pool"))
                .help("for an archive on this machine, unpack it and name its folder"));
        }
    };
    let name = arguments.name.as_deref().map(str::parse).transpose()?;
    let version = arguments.set_version.as_deref().map(str::parse).transpose()?;
    let _in_use = fetcher.cache.lock_against_pruning();
    let draft = Draft::new(&start, name, version, fetcher)?;
    let folder = match start {
        DraftSource::Folder(folder) => folder.to_owned(),
        _ => arguments.out.clone().unwrap_or_else(|| Path::new("recipes").join(&*draft.name)),
    };
    let path = folder.join("recipe.toml");
    if path.symlink_metadata().is_ok() {
        return Err(
            Error::input(format!("{} exists already", path.display())).help("remove it first, if it is not wanted")
        );
    }
    files::write_atomically(&path, |file| file.write_all(draft.text.as_bytes()))?;
    for gap in &draft.gaps {
        output::warning(
            &Error::input(format!("cannot detect {gap}")).help(format!("fill it in by hand in {}", path.display())),
        );
    }
    let recipe = abismith_engine::toolchain::quoted([folder.to_string_lossy()]);
    fetcher.progress.note(&format!(
        "check the licence, then run `abismith build {recipe} -p x86_64-linux-gnu` and `abismith new --products {recipe}`"
    ));
    output::line(path.display())
}

fn add_products(argument: &Path, fetcher: &Fetcher) -> Result<()> {
    let recipe = Recipe::find(&settings::catalog()?, argument)?;
    let cache = BuildCache::local(fetcher);
    let plans = Selection::for_recipe(argument).plannable(&[Path::new(settings::DEFAULT_OUT), fetcher.cache.root()])?;
    let own = plans.iter().filter(|plan| plan.recipe.package.name == recipe.package().name);
    let builds: Vec<_> =
        own.filter_map(|plan| Some((plan.recipe.platform.system(), cache.cached_files(plan)?))).collect();
    if builds.is_empty() {
        return Err(Error::input(format!("the cache has no build of {} as it is now", recipe.location))
            .help(format!("run `abismith build {} -p x86_64-linux-gnu` first", argument.display())));
    }
    output::line(author::add_products(&recipe.location, &builds)?.trim_end())
}
