//! `abismith lint`

use std::path::PathBuf;
use std::process::ExitCode;

use abismith_abi::diagnose::Severity;
use abismith_common::{Error, Result};
use abismith_engine::author::{self, Problem};
use abismith_engine::build::Planners;
use abismith_engine::recipe::Recipe;
use serde_json::json;

use super::output::{self, OutputFormat};
use super::{selection, settings};

/// Check recipes on all their platforms, without downloading or building
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith lint recipes/* --strict")]
pub(super) struct LintArguments {
    /// A recipe's name, its folder or its recipe.toml
    #[arg(required = true, value_name = "RECIPE")]
    recipes: Vec<PathBuf>,

    /// Exit with 1 for warnings too
    #[arg(long)]
    strict: bool,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &LintArguments) -> Result<ExitCode> {
    let catalog = settings::catalog()?;
    let recipes: Vec<Result<Recipe>> = arguments.recipes.iter().map(|it| Recipe::find(&catalog, it)).collect();
    let cache = settings::cache_folder()?;
    let options = selection::options_for(recipes.iter().flatten(), &[settings::DEFAULT_OUT.as_ref(), &cache]);
    let (mut rows, mut status, mut planners) = (Vec::new(), 0, Planners::new(&options));
    let has_debian_mirror = !settings::debian_mirrors().is_ok_and(|mirrors| mirrors.is_empty());
    for (argument, recipe) in arguments.recipes.iter().zip(&recipes) {
        let (name, (problems, builds)) = match recipe {
            Ok(recipe) => {
                let planner = planners.for_catalog(&selection::catalog_of(recipe, &catalog))?;
                (recipe.location.to_string(), author::lint(recipe, planner, has_debian_mirror))
            }
            Err(error) => {
                status = 2;
                let problem = Problem { severity: Severity::Error, error: error.clone(), platforms: Vec::new() };
                (argument.display().to_string(), (vec![problem], 0))
            }
        };
        let count = |severity| problems.iter().filter(|problem| problem.severity == severity).count();
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        status = status.max(u8::from(errors > 0 || arguments.strict && warnings > 0));
        if arguments.format == OutputFormat::Text {
            problems.iter().for_each(|problem| show(&name, problem));
            output::line(format!("{name}: builds {builds}, errors {errors}, warnings {warnings}"))?;
        }
        rows.push(
            json!({ "recipe": name, "builds": builds, "problems": problems.iter().map(row).collect::<Vec<_>>() }),
        );
    }
    if arguments.format == OutputFormat::Json {
        output::json(&json!({ "recipes": rows }))?;
    }
    Ok(ExitCode::from(status))
}

fn show(recipe: &str, Problem { severity, error, platforms }: &Problem) {
    let listed: Vec<String> = platforms.iter().map(ToString::to_string).collect();
    let error: Error =
        error.clone().maybe_help((!listed.is_empty()).then(|| format!("this applies to {}", listed.join(", "))));
    let error = if error.excerpt.is_some() { error } else { error.context(recipe) };
    match severity {
        Severity::Error => output::error(&error),
        Severity::Warning => output::warning(&error),
        Severity::Note => output::note(&error),
    }
}

fn row(Problem { severity, error, platforms }: &Problem) -> serde_json::Value {
    let place = error.excerpt.as_ref();
    let line = place.and_then(|place| Some(place.text.get(..place.span.start)?.matches('\n').count() + 1));
    json!({
        "severity": severity, "message": error.message, "help": error.help,
        "file": place.map(|place| &place.path), "line": line, "platforms": platforms,
    })
}
