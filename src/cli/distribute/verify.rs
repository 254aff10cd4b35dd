//! `abismith verify`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;
use std::sync::Arc;

use abismith_common::{Error, Result};
use abismith_engine::build::{self, Budget, Builder, Plan, PlanOptions, Planner};
use abismith_engine::distribute::verify::{self, Comparison, Input};
use abismith_engine::distribute::{Identity, Package, Repository};
use abismith_engine::fetch::{self, Fetcher};
use abismith_engine::recipe::Recipe;
use serde::Serialize;

use crate::cli::output::{self, Format};
use crate::cli::selection::{Sdks, catalog_of, options_for};
use crate::cli::{findings, settings};

/// Build a package again, and name the files and the inputs that differ from its manifest's
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  abismith verify dist/lz4.v1.9.4.x86_64-linux-gnu.json\n  abismith verify lz4 --from s3://bucket/packages -p linux"
)]
pub(in crate::cli) struct Arguments {
    /// A manifest, the tarball beside one, or a package's name, perhaps as NAME@1.2
    #[arg(required = true, value_name = "MANIFEST|NAME")]
    packages: Vec<PathBuf>,

    /// Where a name is looked for: a build's output folder, or a place that was published to
    #[arg(long, value_name = "PLACE", default_value = settings::DEFAULT_OUT)]
    from: String,

    /// Which builds of a name: a triple, or a selector such as `windows` [default: all]
    #[arg(short, long = "platform", value_name = "PLATFORM", value_delimiter = ',')]
    platforms: Vec<String>,

    /// The folder or the file of a recipe that is not found by its name
    #[arg(long = "recipe", value_name = "RECIPE")]
    recipes: Vec<PathBuf>,

    /// Keep the rebuilt tarballs here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Download no source or tool
    #[arg(long)]
    offline: bool,

    /// Look here, by hash, before downloading
    #[arg(long, value_name = "DIR")]
    sources_dir: Option<PathBuf>,

    #[command(flatten)]
    sdks: Sdks,

    /// How many processes a build may run [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    identity: &'a Identity,
    /// `same`, `differs` or `failed`.
    status: &'static str,
    inputs: Vec<Input>,
    tarballs: Vec<Comparison>,
    message: Option<String>,
}

/// Each package, with the place that has its tarballs.
fn packages(arguments: &Arguments, fetcher: &Fetcher) -> Result<Vec<(Package, Rc<Repository>)>> {
    let (mut found, platforms) = (Vec::new(), super::selector(&arguments.platforms)?);
    for argument in &arguments.packages {
        let text = argument.to_string_lossy();
        let (packages, repository) = match text.strip_suffix(".tar.zst").or(text.strip_suffix(".json")) {
            Some(stem) => {
                // Another output's tarball has its name after the manifest's.
                let has_manifest = |stem: &&str| Path::new(&format!("{stem}.json")).exists();
                let shorter = stem.rsplit_once('.').map(|(stem, _)| stem);
                let stem = [stem].into_iter().chain(shorter).find(has_manifest).unwrap_or(stem);
                let package = Package::read(Path::new(&format!("{stem}.json")))?;
                if !stem.ends_with(&package.identity.file("")) || !argument.is_file() {
                    return Err(Error::input(format!("{text} is missing, or is not named for {}", package.identity)));
                }
                (vec![package], Repository::of_folder(&std::path::absolute(argument)?.with_file_name(""), fetcher)?)
            }
            None => {
                let repository = Repository::open(&arguments.from, fetcher)?;
                (verify::packages(&repository, &text.parse()?, platforms.as_ref())?, repository)
            }
        };
        let repository = Rc::new(repository);
        found.extend(packages.into_iter().map(|package| (package, repository.clone())));
    }
    Ok(found)
}

fn plan(identity: &Identity, named: &[Recipe], options: &PlanOptions) -> Result<Arc<Plan>> {
    let catalog = settings::catalog()?;
    let recipe = match named.iter().find(|recipe| recipe.package().name == identity.name) {
        Some(recipe) => Recipe::load(recipe.location.clone())?,
        None => {
            Recipe::find(&catalog, Path::new(&*identity.name)).map_err(|it| it.help("--recipe names its folder"))?
        }
    };
    Planner::new(catalog_of(&recipe, &catalog), options)?.plan(&recipe, &identity.platform)
}

pub(super) fn run(arguments: &Arguments) -> Result<ExitCode> {
    let options = fetch::Options { offline: arguments.offline, sources_dir: arguments.sources_dir.clone() };
    let (fetcher, catalog) = (settings::fetcher(options)?, settings::catalog()?);
    let _in_use = fetcher.cache.hold();
    let packages = packages(arguments, &fetcher)?;
    let named: Vec<Recipe> = arguments.recipes.iter().map(|it| Recipe::find(&catalog, it)).collect::<Result<_>>()?;
    let folders = packages.iter().filter_map(|(_, repository)| repository.folder());
    let holds_one = |out: &Path| packages.iter().any(|(package, _)| out.join(package.identity.file(".json")).exists());
    if arguments.out.as_deref().is_some_and(|out| holds_one(out) || packages.iter().any(|(_, it)| it.is_in(out))) {
        return Err(Error::input("--out is the folder of the tarballs that are to be verified, or of a copy")
            .help("name another"));
    }
    let not_source: Vec<&Path> =
        folders.chain(arguments.out.as_deref()).chain([settings::DEFAULT_OUT.as_ref(), fetcher.cache.root()]).collect();
    let options = arguments.sdks.added_to(options_for(&named, &not_source));
    let plans =
        packages.iter().map(|(package, _)| plan(&package.identity, &named, &options)).collect::<Result<Vec<_>>>()?;

    let (mut rows, jobs) = (Vec::new(), arguments.jobs.map_or_else(settings::cores, usize::from));
    for ((package, repository), plan) in packages.iter().zip(plans) {
        let mut row = Row {
            identity: &package.identity,
            status: "failed",
            inputs: Vec::new(),
            tarballs: Vec::new(),
            message: None,
        };
        let mut attempt = || {
            let (recorded, scratch) = (verify::recorded(package, repository)?, repository.scratch()?);
            let (builder, mut needed) =
                (Builder::new(&fetcher, scratch.path(), false), build::in_order(std::slice::from_ref(&plan)));
            needed.pop();
            builder.run_all(&needed, Budget { jobs, is_one_at_a_time: false }, crate::cli::build::announce);
            row.inputs = verify::inputs(package, &plan, &builder)?;
            let (folder, mut causes) = (arguments.out.as_deref().unwrap_or(scratch.path()), Vec::new());
            let compared = verify::rebuild(&recorded, &plan, &builder.with_jobs(jobs), folder, &mut causes);
            causes.iter().for_each(findings::announce);
            compared
        };
        match attempt().map_err(|error| error.context(format!("cannot verify {}", package.identity))) {
            Ok(tarballs) => {
                row.status = if tarballs.iter().all(|it| it.recorded == it.rebuilt) { "same" } else { "differs" };
                row.tarballs = tarballs;
            }
            Err(error) => {
                output::error(&error);
                row.message = Some(error.message);
            }
        }
        if arguments.format == Format::Text {
            output::line(summary(&row))?;
        }
        rows.push(row);
    }
    if arguments.format == Format::Json {
        output::json(&serde_json::json!({ "packages": rows }))?;
    }
    Ok(super::status(rows.iter().any(|row| row.status != "same")))
}

fn summary(row: &Row<'_>) -> String {
    let mut lines = vec![format!("{:7} {}", row.status, row.identity)];
    lines.extend(row.inputs.iter().map(|it| format!("  input {}: {}", it.change, it.input)));
    for tarball in row.tarballs.iter().filter(|it| it.recorded != it.rebuilt) {
        let place = tarball.output.as_ref().map(|output| format!(" (in {output})")).unwrap_or_default();
        lines.extend(tarball.files.iter().map(|file| format!("  file {}: {}{place}", file.change, file.path)));
        if tarball.files.is_empty() {
            lines.push(format!("  the same files are packed into other bytes{place}"));
        }
    }
    if row.status == "differs" && row.inputs.is_empty() {
        lines.push(
            "  the inputs are the same: the build is not reproducible, or the package was not made from them"
                .to_owned(),
        );
    }
    lines.join("\n")
}
