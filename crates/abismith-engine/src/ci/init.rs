//! The files that make a CI system run `matrix`, and then its jobs.

use std::path::Path;

/// The install command for any repository but abismith's own. The variable comes from the CI system's settings.
const FROM_GIT: &str =
    r#"cargo install --locked --git "${ABISMITH_GIT:?set this to the Git address of abismith}" abismith"#;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum CiSystem {
    #[default]
    Github,
    Gitlab,
    Buildkite,
}

/// A command that puts abismith on the path, and whether it needs `ABISMITH_GIT`.
pub fn default_install_command(top: &Path) -> (&'static str, bool) {
    let manifest =
        fs_err::read_to_string(top.join("Cargo.toml")).ok().and_then(|text| text.parse::<toml::Table>().ok());
    match manifest.as_ref().and_then(|manifest| manifest.get("package")?.get("name")?.as_str()) {
        Some("abismith") => ("cargo install --locked --path .", false),
        _ => (FROM_GIT, true),
    }
}

/// A JSON string is also a valid YAML scalar.
fn yaml_scalar(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Each file's path from the top of the checkout, and its text.
pub fn files(system: CiSystem, install: &str, stages: usize) -> Vec<(&'static str, String)> {
    let fill = |template: &str, install: &str| template.replace("@INSTALL@", &yaml_scalar(install));
    match system {
        CiSystem::Github => {
            let stage = |number: usize| {
                let needs = if number == 1 { "matrix".to_owned() } else { format!("matrix, stage-{}", number - 1) };
                let template = include_str!("templates/github-stage.yml");
                template.replace("@NEEDS@", &needs).replace("@STAGE@", &number.to_string())
            };
            let output = |number| format!("      stage-{number}: ${{{{ steps.matrix.outputs.stage-{number} }}}}\n");
            let start = include_str!("templates/github.yml")
                .replace("@OUTPUTS@\n", &(1..=stages).map(output).collect::<String>())
                .replace("@STAGES@", &stages.to_string());
            let text = fill(&start, install) + &(1..=stages).map(stage).collect::<String>();
            vec![(".github/workflows/abismith.yml", text)]
        }
        CiSystem::Gitlab => vec![
            (".gitlab-ci.yml", include_str!("templates/gitlab.yml").to_owned()),
            (".gitlab/abismith.yml", fill(include_str!("templates/gitlab-jobs.yml"), install)),
        ],
        CiSystem::Buildkite => vec![(".buildkite/pipeline.yml", include_str!("templates/buildkite.yml").to_owned())],
    }
}
