//! Puts a finished build's tarball and manifest in the output folder.

mod again;
mod withdraw;

use std::io;
use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::plan::{Plan, Provider, Source};
use super::{Builder, Built};
use crate::build::package::manifest::{self, DependencyContent, Manifest, Runtime, TestResult};
use crate::fetch::artifact::Artifact;
use crate::recipe::Role;
use crate::util::digest::Sha256;
use crate::util::files;

pub struct Exported {
    pub tarball: PathBuf,
    pub manifest: PathBuf,
    pub sha256: Sha256,
    /// The other tarballs of a build that is split.
    pub outputs: Vec<PathBuf>,
}

/// An output comes last, where no other package's name can be taken for it.
fn tarball_name(plan: &Plan, output: Option<&str>) -> String {
    format!("{}{}.tar.zst", plan.recipe.file_stem(), output.map(|name| format!(".{name}")).unwrap_or_default())
}

impl Builder<'_> {
    pub(super) fn export(
        &self,
        plan: &Plan,
        built: &Built,
        runtimes: &[Runtime],
        tests: TestResult,
    ) -> Result<Exported> {
        let (cached, packed) = built.shipped();
        let (tarball, sha256) = (self.copy_out(&cached, &tarball_name(plan, None), packed.sha256)?, packed.sha256);
        let outputs = built.parts.iter().skip(1).map(|part| {
            let name = tarball_name(plan, part.output.as_deref());
            self.copy_out(&part.beside(&built.tarball), &name, part.packed.sha256)
        });
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let manifest = self.manifest_path(plan);
        let text =
            serde_json::to_string_pretty(&self.manifest(plan, built, runtimes, tests)?).map_err(Error::failed)? + "\n";
        if !holds(&manifest, Sha256::of_bytes(text.as_bytes())) {
            for stale in self.output_paths(plan).iter().filter(|path| !outputs.contains(path)) {
                withdraw::remove(stale)?;
            }
            files::write_atomically(&manifest, |to| to.write_all(text.as_bytes()))?;
        }
        Ok(Exported { tarball, manifest, sha256, outputs })
    }

    fn manifest_path(&self, plan: &Plan) -> PathBuf {
        self.out.join(format!("{}.json", plan.recipe.file_stem()))
    }

    fn copy_out(&self, cached: &Path, name: &str, sha256: Sha256) -> Result<PathBuf> {
        let tarball = self.out.join(name);
        if !holds(&tarball, sha256) {
            files::write_atomically(&tarball, |to| io::copy(&mut fs_err::File::open(cached)?, to).map(drop))?;
        }
        Ok(tarball)
    }

    fn manifest<'a>(
        &self,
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
            runtime_dependencies: self.listed(plan, Role::Runtime)?,
            drivers: self.listed(plan, Role::Test)?,
            compiler_runtimes: runtimes,
            audit: &recipe.audit,
            repairs: &built.repairs,
            inputs: self.recorded_inputs(plan)?,
            toolchain: (&*plan.toolchain).into(),
            files: &packed.files,
            outputs: outputs.collect(),
        })
    }

    fn recorded_inputs<'a>(&self, plan: &'a Plan) -> Result<manifest::Inputs<'a>> {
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
            build_dependencies: self.listed(plan, Role::Build)?,
            hashes: serde_json::to_value(plan.named_inputs()).map_err(Error::failed)?,
        })
    }

    /// Of the tests' dependencies, only drivers matter to a package's users.
    fn listed<'a>(&self, plan: &'a Plan, role: Role) -> Result<Vec<manifest::Dependency<'a>>> {
        let entry = |need: &'a super::plan::Need| {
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
                        sha256: self.built(other)?.shipped().1.sha256,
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
}

/// An unchanged file is left alone, so that its time tells `make` the truth.
fn holds(file: &Path, sha256: Sha256) -> bool {
    Sha256::of_file(file).is_ok_and(|found| found == sha256)
}
