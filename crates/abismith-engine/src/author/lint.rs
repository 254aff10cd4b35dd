//! Checks a recipe on all its platforms, with no download and no build.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use abismith_abi::diagnose::Severity;
use abismith_common::Error;
use abismith_common::SharedCause;
use abismith_platform::Platform;
use indexmap::IndexMap;

use super::UNKNOWN_LICENSE;
use crate::build::{Plan, Planner, PoolNeeds, absent_from_binarybuilder_mode};
use crate::fetch::NAME_A_MIRROR;
use crate::recipe::{BuildMethod, Recipe, ResolvedRecipe, ScriptTool};

pub struct Problem {
    pub severity: Severity,
    pub error: Error,
    /// Empty if the problem occurs on all of the recipe's platforms.
    pub platforms: Vec<Platform>,
}

/// Errors from several platforms are reported as one problem if they have the same key.
#[derive(PartialEq, Eq, Hash)]
enum ProblemKey {
    Same(Error),
    Cause(SharedCause),
}

/// Returns the problems and the number of builds checked. An error that many platforms share is reported once.
pub fn lint(recipe: &Recipe, planner: &mut Planner<'_>, has_debian_mirror: bool) -> (Vec<Problem>, usize) {
    let general = |severity, error| Problem { severity, error, platforms: Vec::new() };
    let variants = planner.definitions.platforms().map(|platform| recipe.variants(platform, &planner.definitions));
    let mut platforms = match variants.collect::<Result<Vec<_>, _>>() {
        Ok(variants) => variants.concat(),
        Err(error) => return (vec![general(Severity::Error, error)], 0),
    };
    // A package for any platform has one build.
    platforms.dedup();

    let (mut problems, mut scripts) = (IndexMap::<ProblemKey, Problem>::new(), IndexMap::new());
    for platform in &platforms {
        let found = match planner.plan(recipe, platform) {
            Ok(plan) => {
                let note =
                    (!has_debian_mirror).then(|| mirror_note(&plan)).flatten().map(|note| (Severity::Note, note));
                check_plan(&plan, &mut scripts).into_iter().chain(note).collect()
            }
            Err(error) => vec![(Severity::Error, error)],
        };
        for (severity, error) in found {
            let cause = match &error.shared_cause {
                Some(cause) => ProblemKey::Cause((**cause).clone()),
                None => ProblemKey::Same(Error { help: Vec::new(), excerpt: None, ..error.clone() }),
            };
            problems.entry(cause).or_insert(general(severity, error)).platforms.push(platform.clone());
        }
    }
    let mut problems: Vec<Problem> = problems.into_values().collect();
    problems.iter_mut().filter(|it| it.platforms.len() == platforms.len()).for_each(|it| it.platforms.clear());

    if platforms.is_empty() {
        let error = Error::input("none of its platforms has a toolchain")
            .help("`abismith platform --list` shows those that do");
        problems.push(general(Severity::Error, error));
    }
    for selector in recipe.target_selectors().filter(|it| !platforms.iter().any(|platform| it.selects(platform))) {
        let error = Error::input(format!("[target] has `{selector}`, which selects none of the recipe's platforms"));
        problems.push(general(Severity::Warning, error.help("correct it, or remove its tables")));
    }
    problems.sort_by_key(|problem| problem.severity);
    (problems, platforms.len())
}

fn mirror_note(plan: &Arc<Plan>) -> Option<Error> {
    let consequence = match plan.pool_needs_with_dependencies() {
        PoolNeeds::Nothing => return None,
        PoolNeeds::Tests => "its tests will not run",
        PoolNeeds::Build => "it cannot be built",
    };
    Some(Error::input(format!("this machine has no Debian mirror, so {consequence} here")).help(NAME_A_MIRROR))
}

/// The recipe's `script`, if it has one in place of a build system.
fn own_script(recipe: &ResolvedRecipe) -> Option<&String> {
    if let BuildMethod::Script { script } = &recipe.method { Some(script) } else { None }
}

/// `scripts` caches each script's syntax error, because most scripts are the same on every platform.
fn check_plan(plan: &Plan, scripts: &mut IndexMap<String, Option<String>>) -> Vec<(Severity, Error)> {
    let (recipe, mut errors) = (&plan.recipe, plan.missing_from_local_sources());
    let own = own_script(recipe);
    for (key, script) in [("before", recipe.before.as_ref()), ("script", own), ("after", recipe.after.as_ref())] {
        let complaint = script.and_then(|it| scripts.entry(it.clone()).or_insert_with(|| syntax_error(it)).as_ref());
        errors.extend(complaint.map(|complaint| Error::input(format!("bash cannot read `{key}`: {complaint}"))));
    }
    for name in own
        .filter(|_| recipe.mode.is_some())
        .into_iter()
        .flat_map(|script| absent_from_binarybuilder_mode(script, recipe.uses.contains(&ScriptTool::Go)))
    {
        let error = Error::input(format!("the script uses `{name}`, which BinaryBuilder's mode does not have"));
        errors.push(error.help("list conda-forge packages in `tools` under [build], and take that line out"));
    }
    let settings = serde_json::json!([recipe.method, recipe.before, recipe.after, recipe.env]).to_string();
    // BinaryBuilder refuses these too, so its scripts name them only to take them out of a project's files.
    let is_passed = |flag: &&str| recipe.mode.is_none() && settings.contains(flag);
    for flag in ["-march=native", "-mcpu=native", "-mtune=native"].into_iter().filter(is_passed) {
        let error = Error::input(format!("[build] has {flag}, which the compilers refuse"));
        errors.push(error.help("list CPU levels in `march` under [variants]"));
    }
    let style_warnings = style_warnings(recipe).into_iter().map(|(message, advice)| Error::input(message).help(advice));
    let warnings = recipe.warnings.iter().cloned().chain(style_warnings).map(|warning| (Severity::Warning, warning));
    errors.into_iter().map(|error| (Severity::Error, error)).chain(warnings).collect()
}

fn style_warnings(recipe: &ResolvedRecipe) -> Vec<(String, &'static str)> {
    let (package, products) = (&recipe.package, &recipe.products);
    let has_products = !(products.libraries.is_empty() && products.executables.is_empty() && products.files.is_empty());
    let own = own_script(recipe);
    let installs_license = recipe.before.iter().chain(own).chain(&recipe.after).any(|it| it.contains("share/licenses"));
    let simple = [
        (
            package.license == UNKNOWN_LICENSE,
            "its licence is not known",
            "read the licence, and write its SPDX name in `license`",
        ),
        (
            package.license_files.is_empty() && recipe.mode.is_none() && !installs_license,
            "it names no licence file",
            "add `license-files`: the audit fails a package that has none",
        ),
        (!has_products, "it declares no products", "after a build, `abismith new --products` writes them"),
        (recipe.tests.is_empty(), "it has no test", "add a [[test]] that computes something with the products"),
    ];
    let mut found: Vec<_> = simple
        .into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, message, advice)| (message.to_owned(), advice))
        .collect();
    for allowance in recipe.audit.allow.iter().filter(|it| it.path.to_string().chars().all(|c| "*/".contains(c))) {
        found.push((
            format!("it allows {} for every file", allowance.code),
            "name the files, so that a new problem is still found",
        ));
    }
    found
}

/// `bash -n` parses a script without running it. If bash is not installed, no error is reported.
fn syntax_error(script: &str) -> Option<String> {
    let mut command = Command::new("bash");
    // A script may enable `extglob` with `shopt`, which `bash -n` does not run.
    command.args(["-n", "-O", "extglob"]).env_remove("BASH_ENV").env("LC_ALL", "C");
    let mut bash = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().ok()?;
    // bash stops reading at the first error.
    let _ = bash.stdin.take()?.write_all(script.as_bytes());
    let output = bash.wait_with_output().ok().filter(|output| !output.status.success())?;
    Some(String::from_utf8_lossy(&output.stderr).lines().next()?.trim_start_matches("bash: ").to_owned())
}
