//! `abismith plan`

use std::path::Path;
use std::process::ExitCode;

use abismith_common::Result;
use abismith_engine::build::{BuildCache, Preview};
use abismith_engine::fetch::http::NetworkAccess;
use abismith_engine::recipe::DependencyRole;

use super::output::{self, OutputFormat};
use super::selection::Selection;
use super::settings;

const MAX_CHANGES_SHOWN: usize = 10;

/// Show recipes as they are for each platform, and why a build is not cached
#[derive(clap::Args)]
#[command(after_help = "Example:\n  abismith plan libvorbis -p x86_64-linux-gnu")]
pub(super) struct PlanArguments {
    #[command(flatten)]
    selection: Selection,

    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

pub(super) fn run(arguments: &PlanArguments) -> Result<ExitCode> {
    let (fetcher, out) = (
        settings::fetcher(arguments.selection.fetch_options(NetworkAccess::Offline))?,
        Path::new(settings::DEFAULT_OUT),
    );
    let plans = arguments.selection.plans(&[out, fetcher.cache.root()])?;
    let cache = BuildCache::local(&fetcher);
    let previews: Vec<Preview<'_>> = plans.iter().map(|plan| Preview::new(plan, &cache)).collect();
    match arguments.format {
        OutputFormat::Json => output::json(&serde_json::json!({ "plans": previews }))?,
        OutputFormat::Text => output::line(previews.iter().map(text).collect::<Vec<_>>().join("\n\n"))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn text(plan: &Preview<'_>) -> String {
    let mut lines = vec![format!("{} {} for {}", plan.recipe, plan.version, plan.platform)];
    let mut rows = |label: &str, values: Vec<String>| {
        let labels = [label].into_iter().chain(std::iter::repeat(""));
        lines.extend(labels.zip(values).map(|(label, value)| format!("  {label:12} {value}")));
    };
    let dependencies = plan.dependencies.iter().map(|needed| {
        let role = match needed.role {
            DependencyRole::Runtime => "",
            DependencyRole::Build => ", to build",
            DependencyRole::Test => ", to test",
            DependencyRole::Host => ", to run on the build machine",
        };
        format!("{} {}{role}", needed.name, needed.version)
    });
    let names = |names: &[abismith_engine::util::names::Name]| names.iter().map(ToString::to_string).collect();
    rows("cache", cache_state(plan));
    rows("key", vec![plan.key.to_string()]);
    rows("toolchain", vec![plan.toolchain.to_owned()]);
    rows("sources", plan.sources.clone());
    rows("dependencies", dependencies.collect());
    rows("folder", Vec::from_iter((**plan.folder != *".").then(|| plan.folder.to_string())));
    rows("commands", plan.commands.lines().map(str::to_owned).collect());
    rows("variables", plan.variables.iter().map(|(name, value)| format!("{name}={value}")).collect());
    rows("libraries", names(&plan.products.libraries));
    rows("executables", names(&plan.products.executables));
    rows("files", plan.products.files.iter().map(ToString::to_string).collect());
    rows("outputs", plan.outputs.iter().map(ToString::to_string).collect());
    rows("tests", plan.tests.clone());
    lines.join("\n")
}

fn cache_state(plan: &Preview<'_>) -> Vec<String> {
    match plan.changes.as_deref() {
        _ if plan.cached => vec!["hit".to_owned()],
        None => vec!["miss: it has not been built here".to_owned()],
        Some([]) => vec!["miss: its entry is gone or damaged".to_owned()],
        Some(changes) => {
            let shown = changes.iter().take(MAX_CHANGES_SHOWN).map(|it| format!("  {:7} {}", it.change, it.input));
            let rest = changes.len().checked_sub(MAX_CHANGES_SHOWN).filter(|rest| *rest > 0);
            let heading = ["miss: since its last build".to_owned()].into_iter();
            heading
                .chain(shown)
                .chain(rest.map(|rest| format!("  and {rest} more, which --format json lists")))
                .collect()
        }
    }
}
