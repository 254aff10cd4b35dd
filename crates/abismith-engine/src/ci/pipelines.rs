//! Batches in the form that each CI system reads. `flags` are added to each `abismith build`.

use abismith_common::{Error, Result};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::batches::Batch;

pub const MAX_GITHUB_MATRIX_JOBS: usize = 256;
/// The job limit of one Buildkite upload, and of one pipeline on the free plan of GitLab's hosted service.
pub const DEFAULT_MAX_PIPELINE_JOBS: usize = 500;
const MAX_GITLAB_NEEDS: usize = 50;
const BINARY_JOB: &str = "get abismith";
const BINARY_FOLDER: &str = ".abismith/bin";

/// A matrix for each stage. No matrix is empty, because GitHub rejects an empty one.
pub fn github(batches: &[Batch<'_>], flags: &[String]) -> Value {
    let entry = |batch: &Batch<'_>| json!({ "name": batch.name(), "command": batch.command(flags) });
    let stages = batches.chunk_by(|one, other| one.stage == other.stage);
    let matrices: Vec<_> =
        stages.map(|stage| json!({ "include": stage.iter().map(entry).collect::<Vec<_>>() })).collect();
    json!({ "stages": matrices })
}

/// `binary_from` is the job of the parent pipeline whose artifacts have abismith's binary.
pub fn gitlab(batches: &[Batch<'_>], flags: &[String], binary_from: Option<&str>) -> Result<String> {
    let stage = |number: usize| format!("stage {number}");
    let stages: Vec<_> = (1..=batches.last().map_or(1, |last| last.stage)).map(stage).collect();
    // Without this rule, a merge request's child pipeline would have no jobs.
    let workflow = json!({ "rules": [{ "when": "always" }] });
    let mut pipeline = IndexMap::from([("workflow".to_owned(), workflow), ("stages".to_owned(), json!(stages))]);
    // A job that needs one of another pipeline cannot also wait for whole stages, so one job passes the binary on.
    let binary_from = binary_from.filter(|_| !batches.is_empty());
    if let Some(parent_job) = binary_from {
        let job = json!({
            "stage": ".pre",
            "needs": [{ "pipeline": "$PARENT_PIPELINE_ID", "job": parent_job }],
            "variables": { "GIT_STRATEGY": "none" },
            "before_script": [],
            "script": [format!("{BINARY_FOLDER}/abismith --version")],
            "artifacts": { "paths": [BINARY_FOLDER] },
        });
        pipeline.insert(BINARY_JOB.to_owned(), job);
    }
    let binary_job = binary_from.map(|_| BINARY_JOB);
    for batch in batches {
        let artifacts =
            json!({ "when": "always", "paths": ["dist", "results"], "reports": { "junit": "results/*.xml" } });
        let mut job = json!({ "stage": stage(batch.stage), "script": [batch.command(flags)], "artifacts": artifacts });
        // Builds come from the shared cache, so no job downloads another's builds.
        if batch.needs.len() + usize::from(binary_job.is_some()) <= MAX_GITLAB_NEEDS {
            let need = |index: &usize| json!({ "job": batches[*index].name(), "artifacts": false });
            job["needs"] = batch.needs.iter().map(need).chain(binary_job.map(|job| json!({ "job": job }))).collect();
        } else {
            // Without `needs`, the job waits for all earlier stages.
            job["dependencies"] = binary_job.into_iter().collect();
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
    let key = |index: &usize| format!("abismith-{index}");
    let step = |(index, batch): (usize, &Batch<'_>)| {
        json!({
            "key": key(&index),
            "label": batch.name(),
            "depends_on": batch.needs.iter().map(key).collect::<Vec<_>>(),
            "command": uninterpolated(&batch.command(flags)),
            "artifact_paths": ["dist/*", "results/**/*"],
        })
    };
    yaml(&json!({ "steps": batches.iter().enumerate().map(step).collect::<Vec<_>>() }))
}

/// Buildkite interpolates variables when a pipeline is uploaded, even within quotes.
pub(super) fn uninterpolated(command: &str) -> String {
    command.replace('$', "$$")
}

fn yaml(value: &impl Serialize) -> Result<String> {
    let mut options = serde_saphyr::SerializerOptions::default();
    options.prefer_block_scalars = false;
    let text = serde_saphyr::to_string_with_options(value, options).map_err(Error::failed)?;
    Ok(text.trim_end().to_owned())
}
