//! Makes a build's manifest.

use abismith_common::{Error, Result};

use super::tarball_name;
use crate::build::package::manifest::{self, DependencyContent, Manifest, Runtime, TestResult, Tools};
use crate::build::plan::{Need, Plan, Provider, Source};
use crate::build::worker::{Built, Worker};
use crate::fetch::artifact::Artifact;
use crate::recipe::Role;

pub(super) fn manifest<'a>(
    worker: &Worker<'_>,
    plan: &'a Plan,
    built: &'a Built,
    runtimes: &'a [Runtime],
    tests: TestResult,
) -> Result<Manifest<'a>> {
    let (recipe, package) = (&plan.recipe, &plan.recipe.package);
    let (_, packed) = built.shipped();
    let outputs = built.parts.iter().filter_map(|part| {
        let name = part.output.as_deref()?;
        Some(manifest::Output { name, tarball: tarball_name(plan, Some(name)), packed: &part.packed })
    });
    Ok(Manifest {
        schema: manifest::SCHEMA,
        name: &package.name,
        version: &package.version,
        revision: package.revision,
        platform: &recipe.platform,
        description: package.description.as_deref(),
        license: &package.license,
        tarball: tarball_name(plan, None),
        sha256: packed.sha256,
        size: packed.size,
        tests,
        abi: (&*plan.toolchain).into(),
        products: &built.products,
        runtime_dependencies: listed(worker, plan, Role::Runtime)?,
        drivers: listed(worker, plan, Role::Test)?,
        compiler_runtimes: runtimes,
        audit: &recipe.audit,
        repairs: &built.repairs,
        inputs: recorded_inputs(worker, plan)?,
        toolchain: (&*plan.toolchain).into(),
        files: &packed.files,
        outputs: outputs.collect(),
    })
}

fn recorded_inputs<'a>(worker: &Worker<'_>, plan: &'a Plan) -> Result<manifest::Inputs<'a>> {
    let sources = plan.sources.iter().map(|(source, into)| match source {
        Source::Folder(_, listing) => manifest::Source::Folder { sha256: listing.digest(), into },
        Source::Download(pin) => manifest::Source::Download { pin, into },
        Source::Git(checkout) => manifest::Source::Git { checkout, into },
    });
    Ok(manifest::Inputs {
        key: plan.key,
        sources: sources.collect(),
        patches: manifest::Patch::all_of(&plan.recipe),
        build: manifest::Build::of(&plan.recipe, &plan.setup.packages),
        build_dependencies: listed(worker, plan, Role::Build)?,
        hashes: serde_json::to_value(plan.named_inputs()).map_err(Error::failed)?,
    })
}

/// Of the tests' dependencies, only drivers matter to a package's users.
fn listed<'a>(worker: &Worker<'_>, plan: &'a Plan, role: Role) -> Result<Vec<manifest::Dependency<'a>>> {
    let entry = |need: &'a Need| {
        let constraint = Some(&need.constraint);
        Ok(match &need.provider {
            Provider::Artifact(artifact) => {
                let placement = (role != Role::Build).then(|| Box::new(artifact.placement()));
                let content = DependencyContent::Artifact { packages: &artifact.pins, placement };
                manifest::Dependency { constraint, content, ..(&**artifact).into() }
            }
            Provider::Recipe(other) => {
                let package = &other.recipe.package;
                let content = DependencyContent::Recipe {
                    tarball: tarball_name(other, None),
                    sha256: worker.built(other)?.shipped().1.sha256,
                };
                manifest::Dependency {
                    name: &package.name,
                    version: &package.version,
                    constraint,
                    license: &package.license,
                    content,
                }
            }
        })
    };
    let matters = |provider: &Provider| role != Role::Test || provider.artifact().is_some_and(Artifact::is_driver);
    plan.needs.iter().filter(|need| need.role == role && matters(&need.provider)).map(entry).collect()
}

/// The keys of the plan's manifest that say what goes into it. Its prerequisites must have been built.
pub(crate) fn inputs_as_recorded(worker: &Worker<'_>, plan: &Plan) -> Result<serde_json::Value> {
    Ok(serde_json::json!({
        "version": plan.recipe.package.version,
        "revision": plan.recipe.package.revision,
        "runtime_dependencies": listed(worker, plan, Role::Runtime)?,
        "inputs": recorded_inputs(worker, plan)?,
        "toolchain": Tools::from(&*plan.toolchain),
    }))
}
