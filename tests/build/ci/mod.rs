//! Building a repository of recipes on many machines.

mod hosts;
mod matrix;
mod output;
mod pipelines;
mod results;
mod shared_cache;

use serde_json::Value;

use crate::harness::Home;

/// A recipe that builds nothing, with its run-time dependencies.
fn recipe(home: &Home, name: &str, needs: &[&str]) {
    let needs: String = needs.iter().map(|name| format!("'{name}' = '*'\n")).collect();
    home.recipe(name, &format!("[dependencies]\n{needs}[build]\nscript = ''\n"));
}

fn copy_ogg_and_vorbis(home: &Home) {
    let from = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes");
    home.shell(&format!("mkdir -p recipes; cp -r '{from}/libogg' '{from}/libvorbis' recipes")).succeeds();
}

const COMMIT: &str = "git init -q; echo /cache > .gitignore; git add -A
    git -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm test";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn jobs(home: &Home, flags: &[&str]) -> Vec<Value> {
    list(&home.run(&[&["matrix"], flags].concat()).succeeds().json()["jobs"]).to_vec()
}

/// Each job's recipe, with those that it waits for in brackets.
fn outline(jobs: &[Value]) -> String {
    let job = |job: &Value| {
        let needs: Vec<_> = list(&job["needs"]).iter().map(|id| text(id).split('@').next().unwrap()).collect();
        format!("{}[{}]", text(&job["recipe"]), needs.join(" "))
    };
    jobs.iter().map(job).collect::<Vec<_>>().join(" ")
}

/// Runs a job's command as a CI system would.
fn work(home: &Home, command: &Value) -> crate::harness::Run {
    home.write("job.sh", text(command)).shell("PATH=${ABISMITH%/*}:$PATH sh job.sh")
}
