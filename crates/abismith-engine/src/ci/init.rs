//! The files that make a CI system run `matrix`, and then its jobs.

use std::path::Path;

use crate::toolchain::quoted;

/// The variables that a GitHub workflow takes from the repository's settings, unless their values are given.
const GITHUB_VARIABLES: [&str; 5] = [
    "ABISMITH_DEBIAN_MIRROR",
    "ABISMITH_SHARED_CACHE",
    "ABISMITH_SHARED_CACHE_TRUSTED_KEYS",
    "AWS_ENDPOINT_URL",
    "AWS_REGION",
];

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum CiSystem {
    #[default]
    Github,
    Gitlab,
    Buildkite,
}

pub struct PipelineSettings {
    /// A shell command that puts abismith on the path.
    pub install: String,
    pub stages: usize,
    /// Variables to write into the files, where a fork's pull request can read them.
    pub variables: Vec<(&'static str, String)>,
}

/// In a checkout of abismith itself, the command that installs it from there.
pub fn install_from_checkout(top: &Path) -> Option<String> {
    let manifest: toml::Table = fs_err::read_to_string(top.join("Cargo.toml")).ok()?.parse().ok()?;
    (manifest.get("package")?.get("name")?.as_str()? == "abismith").then(|| "cargo install --locked --path .".into())
}

/// With no address, the command reads one from a variable in the CI system's settings.
pub fn install_from_git(address: Option<&str>, revision: Option<&str>) -> String {
    let from_settings = r#""${ABISMITH_GIT:?set this to the Git address of abismith}""#;
    let address = address.map_or(from_settings.to_owned(), |address| quoted([address]));
    let revision = revision.map(|revision| format!(" --rev {}", quoted([revision]))).unwrap_or_default();
    format!("cargo install --locked --git {address}{revision} abismith")
}

/// A JSON string is also a valid YAML scalar.
fn yaml_scalar(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Replaces each `@NAME@` in one pass, so that no value is searched for another name.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let Some((start, name, value)) =
        values.iter().filter_map(|(name, value)| Some((template.find(name)?, name, value))).min()
    else {
        return template.to_owned();
    };
    format!("{}{value}{}", &template[..start], fill(&template[start + name.len()..], values))
}

/// Each file's path from the top of the checkout, and its text.
pub fn files(system: CiSystem, settings: &PipelineSettings) -> Vec<(&'static str, String)> {
    let given =
        |line: fn(&str, &str) -> String| settings.variables.iter().map(|(name, it)| line(name, it)).collect::<String>();
    match system {
        CiSystem::Github => vec![(".github/workflows/abismith.yml", github(settings))],
        CiSystem::Gitlab => {
            let variables =
                given(|name, value| format!("  {name}: {{ value: {}, expand: false }}\n", yaml_scalar(value)));
            let values = [("@INSTALL@", &*yaml_scalar(&settings.install)), ("@VARIABLES@\n", &variables)];
            vec![
                (".gitlab-ci.yml", fill(include_str!("templates/gitlab.yml"), &values)),
                (".gitlab/abismith.yml", fill(include_str!("templates/gitlab-jobs.yml"), &values)),
            ]
        }
        CiSystem::Buildkite => {
            let variables =
                given(|name, value| format!("  {name}: {}\n", yaml_scalar(&super::pipelines::uninterpolated(value))));
            let table = if variables.is_empty() { variables } else { format!("env:\n{variables}\n") };
            vec![(".buildkite/pipeline.yml", fill(include_str!("templates/buildkite.yml"), &[("@ENV@\n", &table)]))]
        }
    }
}

fn github(settings: &PipelineSettings) -> String {
    let variable = |name: &&str| match settings.variables.iter().find(|(given, _)| given == name) {
        Some((_, value)) => format!("  {name}: {}\n", yaml_scalar(&value.replace("${{", "${{ '${{' }}"))),
        None => format!("  {name}: ${{{{ vars.{name} }}}}\n"),
    };
    let stage = |number: usize| {
        let needs = if number == 1 { "matrix".to_owned() } else { format!("matrix, stage-{}", number - 1) };
        fill(include_str!("templates/github-stage.yml"), &[("@NEEDS@", &needs), ("@STAGE@", &number.to_string())])
    };
    let output = |number| format!("      stage-{number}: ${{{{ steps.matrix.outputs.stage-{number} }}}}\n");
    let values = [
        ("@VARIABLES@\n", &*GITHUB_VARIABLES.iter().map(variable).collect::<String>()),
        ("@OUTPUTS@\n", &(1..=settings.stages).map(output).collect::<String>()),
        ("@STAGES@", &settings.stages.to_string()),
        ("@INSTALL@", &yaml_scalar(&settings.install)),
    ];
    fill(include_str!("templates/github.yml"), &values) + &(1..=settings.stages).map(stage).collect::<String>()
}
