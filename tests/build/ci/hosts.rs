//! Runs generated pipelines by the rules of GitHub's and GitLab's own documentation.

use regex::Regex;
use serde_json::Value;

use super::pipelines::parsed;
use super::{COMMIT, list, recipe, text};
use crate::harness::{Home, LINUX};
use crate::services;

/// Stands in for a compile of minutes, and records its arguments.
fn add_cargo(home: &mut Home) {
    let script = "#!/bin/sh\necho \"$*\" >> \"$TOP/compiles\"\nln -sf \"$ABISMITH\" \"$TOP/installed/abismith\"";
    home.write("tools/cargo", script).write("tools/apt-get", "#!/bin/sh\n").write("compiles", "");
    home.shell("chmod +x tools/*; mkdir installed").succeeds();
    home.set("TOP", home.path("").display());
    home.set("PATH", format!("{}:{}:/usr/bin:/bin", home.path("tools").display(), home.path("installed").display()));
}

#[test]
fn a_forks_pull_request_has_all_that_it_needs_in_the_file() {
    let mut home = Home::new();
    recipe(&home, "one", &[]);
    home.keys("ours").shell(COMMIT).succeeds();
    home.abismith("ci init").succeeds().says("cannot install abismith yet").says("a fork's pull request cannot read");
    let flags = "--git 'https://git.example/a b' --rev v1 --debian-mirror https://mirror.example/debian \
        --shared-cache 's3://bucket/${{ a }}' --aws-region north-1 --aws-endpoint https://s3.example --trusted-key ours.pub";
    home.abismith(&format!("ci init --force {flags}"))
        .succeeds()
        .never_says("cannot read")
        .says("AWS_SECRET_ACCESS_KEY");
    home.shell(&format!("'{}'", services::program("actionlint", "actionlint").display())).succeeds();

    // A fork gets an empty string for each variable and secret.
    let path = ".github/workflows/abismith.yml";
    home.write(
        "fork.yml",
        Regex::new(r"\$\{\{ (vars|secrets)\.\w+ \}\}").unwrap().replace_all(&home.read(path), "''").as_bytes(),
    );
    let workflow = parsed(&home, "fork.yml");
    assert!(workflow["env"].as_object().unwrap().values().all(|value| value != ""), "{}", workflow["env"]);
    assert_eq!(workflow["env"]["ABISMITH_SHARED_CACHE"], "s3://bucket/${{ '${{' }} a }}");
    assert!(home.read("ours.pub").contains(text(&workflow["env"]["ABISMITH_SHARED_CACHE_TRUSTED_KEYS"])));
    add_cargo(&mut home);
    home.shell(&format!("ABISMITH_GIT=; {}", text(&workflow["jobs"]["matrix"]["steps"][1]["run"]))).succeeds();
    assert_eq!(home.read("compiles"), "install --locked --git https://git.example/a b --rev v1 abismith\n");
    assert_eq!(home.read(path).matches("cargo").count(), 1);

    for flag in ["--git", "--debian-mirror", "--shared-cache", "--aws-endpoint"] {
        home.abismith(&format!("ci init --force {flag} https://me:hush@host.example")).exits(2).never_says("hush");
    }
}

/// Runs a job in a new checkout, with the artifacts of the `sources`.
fn run_job(home: &Home, common: &Value, name: &str, job: &Value, sources: &[&str]) {
    let lines = |value: &Value| list(value).iter().map(|line| format!("{}\n", text(line))).collect::<String>();
    // The server expands these before a runner has chosen the project's folder.
    let variable = |(name, value): (&String, &Value)| match value.as_str() {
        Some(value) => format!("export {name}=\"{value}\"\n"),
        None => format!("export {name}='{}'\n", text(&value["value"])),
    };
    let variables: String = common["variables"].as_object().unwrap().iter().map(variable).collect();
    let before = lines(job.get("before_script").unwrap_or(&common["default"]["before_script"]));
    let fetch: String = sources.iter().map(|source| format!("cp -a \"$TOP/artifacts/{source}/.\" .\n")).collect();
    let paths: Vec<_> = list(&job["artifacts"]["paths"]).iter().map(text).collect();
    home.shell(&format!(
        "{variables}git clone -q . 'jobs/{name}'; cd 'jobs/{name}'; export CI_PROJECT_DIR=$PWD\n{fetch}{before}{}
        mkdir -p \"$TOP/artifacts/{name}\"; cp -a --parents {} \"$TOP/artifacts/{name}\"; rm -f \"$TOP/installed/abismith\"",
        lines(&job["script"]),
        paths.join(" "),
    ))
    .succeeds();
}

#[test]
fn a_gitlab_pipeline_compiles_abismith_once() {
    let mut home = Home::new();
    home.recipe("base", &format!("platforms = ['{LINUX}']\n[build]\nscript = ''"));
    home.recipe("top", &format!("platforms = ['{LINUX}']\n[dependencies]\nbase = '*'\n[build]\nscript = ''"));
    let flags = [
        "ci",
        "init",
        "gitlab",
        "--git=https://git.example/a",
        "--shared-cache",
        &home.path("$shared").to_string_lossy(),
    ]
    .map(str::to_owned);
    home.run(&flags.each_ref().map(String::as_str)).succeeds();
    home.shell(COMMIT).succeeds();
    let (parent, common) = (parsed(&home, ".gitlab-ci.yml"), parsed(&home, ".gitlab/abismith.yml"));
    assert!(!common["variables"].to_string().contains("CI_PROJECT_DIR"));
    assert_eq!(parent["build"]["variables"]["PARENT_PIPELINE_ID"], "$CI_PIPELINE_ID");
    add_cargo(&mut home);
    run_job(&home, &common, "matrix", &parent["matrix"], &[]);
    let child = parsed(&home, "artifacts/matrix/abismith-jobs.yml");
    for name in ["get abismith", &format!("base for {LINUX}"), &format!("top for {LINUX}")] {
        let needs = list(&child[name]["needs"]).iter().filter(|need| need["artifacts"] != false);
        run_job(&home, &common, name, &child[name], &needs.map(|need| text(&need["job"])).collect::<Vec<_>>());
    }
    assert_eq!(home.read("compiles").lines().count(), 1);
    assert!(home.path(&format!("artifacts/top for {LINUX}/dist/top.v1.0.{LINUX}.json")).exists());
    assert_eq!(home.list("$shared/cache-v1/jobs").len(), 2);
}

#[test]
fn a_gitlab_job_with_fifty_needs_still_gets_the_binary() {
    let home = Home::new();
    let names: Vec<String> = (0..50).map(|number| format!("leaf{number}")).collect();
    names.iter().for_each(|name| recipe(&home, name, &[]));
    recipe(&home, "wide", &names.iter().map(String::as_str).collect::<Vec<_>>());
    let matrix = |rest: &str| {
        home.abismith(&format!("matrix -p {LINUX} --format gitlab --binary-from matrix {rest} > out")).succeeds();
        parsed(&home, "out")
    };
    let wide = &matrix("")[format!("wide for {LINUX}")];
    assert_eq!((wide.get("needs"), &wide["dependencies"][0]), (None, &"get abismith".into()));
    assert_eq!(matrix("--max-jobs 5").as_object().unwrap().values().filter(|it| it.get("script").is_some()).count(), 5);
}

#[test]
fn abismiths_own_release_workflow_passes_actionlint() {
    let workflow = concat!(env!("CARGO_MANIFEST_DIR"), "/.github/workflows/release.yml");
    Home::new()
        .shell(&format!("'{}' '{workflow}'", services::program("actionlint", "actionlint").display()))
        .succeeds();
}
