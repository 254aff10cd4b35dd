//! Makes a build's manifest.

use abismith_common::{Error, Result};

use super::tarball_name;
use crate::build::package::manifest::{self, DependencyContent, Manifest, ManifestRuntime, ManifestTools, TestResult};
use crate::build::plan::{Plan, PlannedDependency, PlannedSource, Provider};
use crate::build::worker::{Built, Worker};
use crate::fetch::artifact::Artifact;
use crate::recipe::DependencyRole;

pub(super) fn manifest<'a>(
    worker: &Worker<'_>,
    plan: &'a Plan,
    built: &'a Built,
    runtimes: &'a [ManifestRuntime],
    tests: TestResult,
) -> Result<Manifest<'a>> {
    let (recipe, package) = (&plan.recipe, &plan.recipe.package);
    let (_, packed) = built.shipped();
    let outputs = built.parts.iter().filter_map(|part| {
        let name = part.output.as_deref()?;
        Some(manifest::ManifestOutput { name, tarball: tarball_name(plan, Some(name)), packed: &part.packed })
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
        julia: &package.julia,
        runtime_dependencies: listed_dependencies(worker, plan, DependencyRole::Runtime)?,
        drivers: listed_dependencies(worker, plan, DependencyRole::Test)?,
        compiler_runtimes: runtimes,
        audit: &recipe.audit,
        repairs: &built.repairs,
        inputs: recorded_inputs(worker, plan)?,
        toolchain: (&*plan.toolchain).into(),
        files: &packed.files,
        outputs: outputs.collect(),
    })
}

fn recorded_inputs<'a>(worker: &Worker<'_>, plan: &'a Plan) -> Result<manifest::ManifestInputs<'a>> {
    let sources = plan.sources.iter().map(|(source, into)| match source {
        PlannedSource::Folder(_, listing) => manifest::ManifestSource::Folder { sha256: listing.digest(), into },
        PlannedSource::Download(pin) => manifest::ManifestSource::Download { pin, into },
        PlannedSource::Git(checkout) => manifest::ManifestSource::Git { checkout, into },
    });
    Ok(manifest::ManifestInputs {
        key: plan.key,
        sources: sources.collect(),
        patches: manifest::ManifestPatch::all_of(&plan.recipe),
        build: manifest::ManifestBuild::new(&plan.recipe, &plan.setup.packages),
        build_dependencies: listed_dependencies(worker, plan, DependencyRole::Build)?,
        hashes: serde_json::to_value(plan.named_inputs().with_products(&plan.recipe)).map_err(Error::failed)?,
    })
}

/// Among test dependencies, only drivers are listed, as the others do not matter to a package's users.
fn listed_dependencies<'a>(
    worker: &Worker<'_>,
    plan: &'a Plan,
    role: DependencyRole,
) -> Result<Vec<manifest::ManifestDependency<'a>>> {
    let entry = |need: &'a PlannedDependency| {
        let constraint = Some(&need.constraint);
        Ok(match &need.provider {
            Provider::Artifact(artifact) => {
                let placement = (role != DependencyRole::Build).then(|| Box::new(artifact.placement()));
                let content = DependencyContent::Artifact { packages: &artifact.pins, placement };
                manifest::ManifestDependency { constraint, content, ..(&**artifact).into() }
            }
            Provider::Recipe(other) => {
                let package = &other.recipe.package;
                let content = DependencyContent::Recipe {
                    tarball: tarball_name(other, None),
                    sha256: worker.built(other)?.shipped().1.sha256,
                };
                manifest::ManifestDependency {
                    name: &package.name,
                    version: &package.version,
                    constraint,
                    license: &package.license,
                    content,
                }
            }
        })
    };
    let matters =
        |provider: &Provider| role != DependencyRole::Test || provider.artifact().is_some_and(Artifact::is_driver);
    plan.needs.iter().filter(|need| need.role == role && matters(&need.provider)).map(entry).collect()
}

/// The keys of the plan's manifest that say what goes into it. Its prerequisites must have been built.
pub(crate) fn inputs_as_recorded(worker: &Worker<'_>, plan: &Plan) -> Result<serde_json::Value> {
    Ok(serde_json::json!({
        "version": plan.recipe.package.version,
        "revision": plan.recipe.package.revision,
        "runtime_dependencies": listed_dependencies(worker, plan, DependencyRole::Runtime)?,
        "inputs": recorded_inputs(worker, plan)?,
        "toolchain": ManifestTools::from(&*plan.toolchain),
    }))
}
