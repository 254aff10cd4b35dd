//! Batches in the form that each CI system reads. `flags` are added to each `abismith build`.

use abismith_common::{Error, Result};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::batches::Batch;

pub const MOST_IN_A_GITHUB_MATRIX: usize = 256;
/// What Buildkite takes in one upload, and GitLab's own service in one pipeline of its free plan.
pub const USUAL_MOST_IN_A_PIPELINE: usize = 500;
const MOST_GITLAB_NEEDS: usize = 50;

/// A matrix for each stage. None is empty, which GitHub would refuse.
pub fn github(batches: &[Batch<'_>], flags: &[String]) -> Value {
    let entry = |batch: &Batch<'_>| json!({ "name": batch.name(), "command": batch.command(flags) });
    let stages = batches.chunk_by(|one, other| one.stage == other.stage);
    let matrices: Vec<_> =
        stages.map(|stage| json!({ "include": stage.iter().map(entry).collect::<Vec<_>>() })).collect();
    json!({ "stages": matrices })
}

pub fn gitlab(batches: &[Batch<'_>], flags: &[String]) -> Result<String> {
    let stage = |number: usize| format!("stage {number}");
    let stages: Vec<_> = (1..=batches.last().map_or(1, |last| last.stage)).map(stage).collect();
    // Without this rule, a merge request's child pipeline would have no jobs.
    let workflow = json!({ "rules": [{ "when": "always" }] });
    let mut pipeline = IndexMap::from([("workflow".to_owned(), workflow), ("stages".to_owned(), json!(stages))]);
    for batch in batches {
        let artifacts =
            json!({ "when": "always", "paths": ["dist", "results"], "reports": { "junit": "results/*.xml" } });
        let mut job = json!({ "stage": stage(batch.stage), "script": [batch.command(flags)], "artifacts": artifacts });
        // Builds come from the shared cache, so no job takes another's artifacts.
        if batch.needs.len() <= MOST_GITLAB_NEEDS {
            let need = |place: &usize| json!({ "job": batches[*place].name(), "artifacts": false });
            job["needs"] = batch.needs.iter().map(need).collect();
        } else {
            // With no `needs`, it waits for all earlier stages.
            job["dependencies"] = json!([]);
        }
        pipeline.insert(batch.name(), job);
    }
    if batches.is_empty() {
        // GitLab refuses a pipeline with no job.
        let job = json!({ "stage": stage(1), "before_script": [], "script": ["echo nothing to build"] });
        pipeline.insert("nothing to build".to_owned(), job);
    }
    yaml(&pipeline)
}

pub fn buildkite(batches: &[Batch<'_>], flags: &[String]) -> Result<String> {
    let key = |place: &usize| format!("abismith-{place}");
    let step = |(place, batch): (usize, &Batch<'_>)| {
        json!({
            "key": key(&place),
            "label": batch.name(),
            "depends_on": batch.needs.iter().map(key).collect::<Vec<_>>(),
            "command": uninterpolated(&batch.command(flags)),
            "artifact_paths": ["dist/*", "results/**/*"],
        })
    };
    yaml(&json!({ "steps": batches.iter().enumerate().map(step).collect::<Vec<_>>() }))
}

/// Buildkite puts variables' values into a pipeline as it is uploaded, even within quotes.
fn uninterpolated(command: &str) -> String {
    command.replace('$', "$$")
}

fn yaml(value: &impl Serialize) -> Result<String> {
    let mut options = serde_saphyr::SerializerOptions::default();
    options.prefer_block_scalars = false;
    let text = serde_saphyr::to_string_with_options(value, options).map_err(Error::failed)?;
    Ok(text.trim_end().to_owned())
}
