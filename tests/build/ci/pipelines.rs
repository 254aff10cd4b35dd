use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{COMMIT, jobs, list, recipe, text, work};
use crate::harness::{Home, LINUX, MINGW};
use crate::services;

/// As PyYAML reads it.
pub(super) fn parsed(home: &Home, path: &str) -> Value {
    let program = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)";
    serde_json::from_str(&home.shell(&format!("/usr/bin/python3 -c '{program}' < {path}")).succeeds().stdout).unwrap()
}

/// One job of a CI system: its command, and the places of those that it waits for.
type Step = (String, BTreeSet<usize>);

fn steps(home: &Home, format: &str, flags: &[&str]) -> Vec<Step> {
    home.write("out", home.run(&[&["matrix", "--format", format], flags].concat()).succeeds().stdout);
    let (pipeline, mut steps) = (parsed(home, "out"), Vec::new());
    match format {
        "github" => {
            for stage in list(&pipeline["stages"]) {
                let (entries, earlier) = (list(&stage["include"]), steps.len());
                assert!((1..=256).contains(&entries.len()));
                steps.extend(entries.iter().map(|it| (text(&it["command"]).to_owned(), (0..earlier).collect())));
            }
        }
        "gitlab" => {
            let jobs: Vec<_> =
                pipeline.as_object().unwrap().iter().filter(|(_, it)| it.get("script").is_some()).collect();
            let stage = |job: &Value| list(&pipeline["stages"]).iter().position(|it| *it == job["stage"]).unwrap();
            for (_, job) in &jobs {
                let needs = job.get("needs").map(list);
                let waits = |place: &usize| match needs {
                    Some(needs) => needs.iter().any(|need| need["job"] == **jobs[*place].0),
                    None => stage(jobs[*place].1) < stage(job),
                };
                let earlier: BTreeSet<_> = (0..jobs.len()).filter(waits).collect();
                assert!(needs.is_none_or(|needs| needs.len() == earlier.len() && needs.len() <= 50));
                assert!(earlier.iter().all(|place| stage(jobs[*place].1) < stage(job)));
                steps.push((text(&job["script"][0]).to_owned(), earlier));
            }
        }
        _ => {
            let all = list(&pipeline["steps"]);
            for step in all {
                let place = |key: &Value| all.iter().position(|other| other["key"] == *key).unwrap();
                let pieces: Vec<_> = text(&step["command"]).split("$$").collect();
                assert!(!pieces.concat().contains('$'));
                steps.push((pieces.join("$"), list(&step["depends_on"]).iter().map(place).collect()));
            }
        }
    }
    steps
}

/// Each job is in one step, which has or waits for each job that it needs.
fn assert_ordered(graph: &[Value], steps: &[Step]) {
    let mut places = BTreeMap::new();
    for (place, (command, _)) in steps.iter().enumerate() {
        for build in command.split("abismith build ").skip(1) {
            let words = shlex::split(build).unwrap();
            let flag = words.iter().position(|word| word == "-p").unwrap();
            for name in &words[..flag] {
                assert_eq!(places.insert(format!("{name}@{}", words[flag + 1]), place), None);
            }
        }
    }
    assert_eq!(places.len(), graph.len());
    for job in graph {
        let place = places[text(&job["id"])];
        let is_ready = |other: usize| other == place || steps[place].1.contains(&other);
        assert!(list(&job["needs"]).iter().all(|id| is_ready(places[text(id)])), "{job}");
    }
}

#[test]
fn each_format_keeps_the_order_of_the_graph_within_its_limits() {
    let home = Home::new();
    // The first few mean something to YAML or to GitLab.
    let names = ["no", "null", "1e3", "stages", "c++"].map(String::from).into_iter();
    let names: Vec<_> = names.chain((0..130).map(|number| format!("leaf{number}"))).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    names.iter().for_each(|name| recipe(&home, name, &[]));
    recipe(&home, "wide", &names[..60]);
    recipe(&home, "left", &["no"]);
    recipe(&home, "right", &["no", "c++"]);
    recipe(&home, "both", &["left", "right"]);
    recipe(&home, "top", &["both", "null"]);
    let platforms = ["-p", LINUX, "-p", MINGW];
    let graph = jobs(&home, &platforms);
    for (format, flags, count) in [
        ("github", &[][..], 256 + 6 + 2 + 2),
        ("github", &["--stages", "2"], 256 + 4),
        ("gitlab", &[], 280),
        ("gitlab", &["--max-jobs", "3"], 3),
        ("buildkite", &[], 280),
        ("buildkite", &["--max-jobs", "30"], 30),
    ] {
        let steps = steps(&home, format, &[&platforms, flags].concat());
        assert_eq!(steps.len(), count, "{format} {flags:?}");
        assert_ordered(&graph, &steps);
    }
}

#[test]
fn with_nothing_to_build_each_pipeline_is_still_one_that_its_system_takes() {
    let home = Home::new();
    recipe(&home, "same", &[]);
    home.shell(COMMIT).succeeds();
    let steps = |format| steps(&home, format, &["--changed-since", "HEAD", "-p", LINUX]);
    assert_eq!([steps("github").len(), steps("gitlab").len(), steps("buildkite").len()], [0, 1, 0]);
}

#[test]
fn a_folders_name_stays_text_and_a_failure_stops_no_other_build() {
    let home = Home::new();
    recipe(&home, "base", &[]);
    home.recipe(
        "top",
        "[dependencies]\nbase = '*'\n[build]\nscript = 'test -z $TAG_BAD'\n[variants]\ntags.bad = ['a']",
    );
    let odd = "-a: 'b' \"#\" $(touch ran) `touch ran` ${{ c }}\n- é";
    fs_err::rename(home.path("recipes"), home.path(odd)).unwrap();
    let (base, top) = (format!("./{odd}/base"), format!("./{odd}/top"));
    for format in ["github", "gitlab", "buildkite"] {
        let steps = steps(&home, format, &[&top, &base, "-p", LINUX, "--max-jobs", "1"]);
        let run = work(&home, &json!(steps[0].0)).exits(1);
        assert!(run.stdout.contains("failed top") && run.stdout.contains("dist/base.v1.0"), "{run:?}");
    }
    assert!(!home.path("ran").exists());
}

#[test]
fn the_workflow_passes_actionlint_and_its_scripts_build_a_pull_request() {
    let mut home = Home::new();
    recipe(&home, "same", &[]);
    home.shell(COMMIT).succeeds();
    home.recipe("base", &format!("platforms = ['{LINUX}']\n[build]\nscript = ''"));
    home.recipe("top", &format!("platforms = ['{LINUX}']\n[dependencies]\nbase = '*'\n[build]\nscript = ''"));
    let path = ".github/workflows/abismith.yml";
    assert_eq!(home.run(&["ci", "init"]).succeeds().stdout.trim(), path);
    home.shell(COMMIT).succeeds();
    home.set("ACTIONLINT", services::program("actionlint", "actionlint").display());
    // actionlint checks the scripts only if it finds shellcheck.
    home.shell("command -v shellcheck; \"$ACTIONLINT\"").succeeds();

    let workflow = parsed(&home, path);
    let script = |job: &str, name: &str| {
        let step = list(&workflow["jobs"][job]["steps"]).iter().find(|step| step["name"] == name).unwrap();
        format!("PATH=${{ABISMITH%/*}}:$PATH\n{}", text(&step["run"]))
    };
    fs_err::create_dir(home.path("temporary")).unwrap();
    home.set("RUNNER_TEMP", home.path("temporary").display());
    home.set("GITHUB_OUTPUT", "outputs");
    home.set("GITHUB_EVENT_NAME", "pull_request");
    home.shell(&script("matrix", "List the jobs")).succeeds();
    for (line, name) in home.read("outputs").lines().zip(["base", "top"]) {
        let (stage, names) = line.split_once('=').unwrap();
        assert!(text(&workflow["jobs"]["matrix"]["outputs"][stage]).contains(stage));
        let [only] = serde_json::from_str::<[String; 1]>(names).unwrap();
        home.set("NAME", only);
        home.shell(&script(stage, "Build")).succeeds().says(&format!("Building {name}"));
    }
    assert_eq!(home.list("dist").len(), 4);
    assert_eq!(workflow["jobs"]["stage-2"]["needs"], json!(["matrix", "stage-1"]));
}

#[test]
fn init_keeps_a_command_as_text_and_replaces_no_edit() {
    let home = Home::new();
    let install = "get 'it': # \"now\"\n- @STAGE@";
    let init = |system, flags: &[&str]| home.run(&[&["ci", "init", system, "--install", install], flags].concat());
    init("github", &[]).succeeds();
    assert_eq!(parsed(&home, ".github/workflows/abismith.yml")["jobs"]["matrix"]["steps"][1]["run"], install);
    home.write(".gitlab-ci.yml", "mine: 1");
    init("gitlab", &[]).exits(2).says(".gitlab-ci.yml is there already");
    assert_eq!((&*home.read(".gitlab-ci.yml"), home.list(".gitlab").len()), ("mine: 1", 0));
    init("gitlab", &["--force"]).succeeds();
    init("gitlab", &[]).succeeds();
    assert_eq!(parsed(&home, ".gitlab-ci.yml")["matrix"]["before_script"][0], install);
    home.shell("git init -q; cd .gitlab; \"$ABISMITH\" ci init").exits(2).says("top of the checkout");
}

#[test]
fn the_first_jobs_for_gitlab_and_buildkite_list_what_a_request_changes() {
    let home = Home::new();
    recipe(&home, "same", &[]);
    home.shell(&format!("{COMMIT}; git branch target; git remote add origin .")).succeeds();
    home.recipe("new", &format!("platforms = ['{LINUX}']\n[build]\nscript = ''")).shell(COMMIT).succeeds();
    ["gitlab", "buildkite"].iter().for_each(|system| drop(home.run(&["ci", "init", system]).succeeds()));
    let gitlab = text(&parsed(&home, ".gitlab-ci.yml")["matrix"]["script"][0]).to_owned();
    let buildkite = text(&parsed(&home, ".buildkite/pipeline.yml")["steps"][0]["command"]).replace("$$", "$");
    let buildkite = buildkite.replace("buildkite-agent pipeline upload", "test -s");
    for script in [gitlab, buildkite] {
        let request =
            "CI_MERGE_REQUEST_DIFF_BASE_SHA=target BUILDKITE_PULL_REQUEST=1 BUILDKITE_PULL_REQUEST_BASE_BRANCH=target";
        work(&home, &json!(format!("set -e; {request}\n{script}"))).succeeds();
        let listed = parsed(&home, "abismith-jobs.yml").to_string();
        assert!(listed.contains("abismith build new") && !listed.contains("same"), "{listed}");
    }
}
