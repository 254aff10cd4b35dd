//! Builds a package again, to see whether it comes out the same.

mod compare;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use abismith_abi::diagnose::Finding;
use abismith_common::{Error, Result, string_enum};
use abismith_platform::Selector;

use super::{Package, Purpose, Repository};
use crate::build::{self, BuildCache, BuildFailure, BuildOutcome, Builder, InputChange, Plan, PlanOptions, Planner};
use crate::fetch::Fetcher;
use crate::recipe::Recipe;
use crate::util::catalog::Catalog;
use crate::util::signing::TrustedKeys;

pub use compare::TarballComparison;

/// A package to verify, with the repository that has its tarballs.
pub struct Candidate {
    pub package: Package,
    pub repository: Rc<Repository>,
}

string_enum! {
    pub enum VerifyStatus {
        Same = "same",
        Differs = "differs",
        Failed = "failed",
    }
}

pub struct Verification {
    /// The inputs that differ. They may be known even if the build fails.
    pub inputs: Vec<InputChange>,
    /// Why a link failed, if one did.
    pub findings: Vec<Finding>,
    pub tarballs: Result<Vec<TarballComparison>>,
}

impl Verification {
    pub fn status(&self) -> VerifyStatus {
        match &self.tarballs {
            Ok(tarballs) if tarballs.iter().all(|it| it.recorded == it.rebuilt) => VerifyStatus::Same,
            Ok(_) => VerifyStatus::Differs,
            Err(_) => VerifyStatus::Failed,
        }
    }
}

/// Each argument is a manifest, a tarball or a name. A name means its newest release in the repository `from`.
pub fn candidates(
    arguments: &[PathBuf],
    from: &str,
    platforms: Option<&Selector>,
    keys: &TrustedKeys,
    fetcher: &Fetcher,
) -> Result<Vec<Candidate>> {
    let mut found = Vec::new();
    for argument in arguments {
        let text = argument.to_string_lossy();
        let (packages, repository) = match text.strip_suffix(".tar.zst").or(text.strip_suffix(".json")) {
            Some(stem) => {
                let package = package_of_file(argument, stem)?;
                let folder = std::path::absolute(argument)?.with_file_name("");
                let repository = Repository::of_folder(&folder, Purpose::Read(keys), fetcher)?;
                repository.require_signature(&package)?;
                (vec![package], repository)
            }
            None => {
                let repository = Repository::open(from, Purpose::Read(keys), fetcher)?;
                let builds =
                    super::request::newest(text.parse::<super::PackageRequest>()?.builds(&repository, platforms)?);
                (builds.iter().map(|build| repository.package(build)).collect::<Result<_>>()?, repository)
            }
        };
        let repository = Rc::new(repository);
        found.extend(packages.into_iter().map(|package| Candidate { package, repository: repository.clone() }));
    }
    Ok(found)
}

/// `stem` is the path of `file` without its extension.
fn package_of_file(file: &Path, stem: &str) -> Result<Package> {
    // The tarball of a split output has the output's name after the manifest's stem.
    let has_manifest = |stem: &&str| Path::new(&format!("{stem}.json")).exists();
    let shorter = stem.rsplit_once('.').map(|(stem, _)| stem);
    let stem = [stem].into_iter().chain(shorter).find(has_manifest).unwrap_or(stem);
    let package = Package::read(Path::new(&format!("{stem}.json")))?;
    if !stem.ends_with(&package.identity.file("")) || !file.is_file() {
        return Err(Error::input(format!("{} is missing, or is not named for {}", file.display(), package.identity)));
    }
    Ok(package)
}

impl Candidate {
    /// Whether rebuilt tarballs in `folder` would replace this package's, or a copy of them.
    pub fn is_in(&self, folder: &Path) -> bool {
        folder.join(self.package.identity.file(".json")).exists() || self.repository.is_in(folder)
    }

    /// The recipe is taken from `named` if it is there, and otherwise from the catalog.
    pub fn plan(&self, catalog: &Catalog, named: &[Recipe], options: &PlanOptions) -> Result<Arc<Plan>> {
        let identity = &self.package.identity;
        let recipe = match named.iter().find(|recipe| recipe.package().name == identity.name) {
            Some(recipe) => Recipe::load(recipe.location.clone())?,
            None => {
                Recipe::find(catalog, Path::new(&*identity.name)).map_err(|it| it.help("--recipe names its folder"))?
            }
        };
        Planner::new(catalog.around(&recipe.location), options)?.plan(&recipe, &identity.platform)
    }
}

pub struct Verifier<'a> {
    pub fetcher: &'a Fetcher,
    pub jobs: usize,
    /// Where the rebuilt tarballs are kept.
    pub out: Option<&'a Path>,
    /// Gets the outcome of each dependency's build.
    pub report: &'a dyn Fn(&Plan, &BuildOutcome),
}

impl Verifier<'_> {
    pub fn verify(&self, candidate: &Candidate, plan: &Arc<Plan>) -> Verification {
        let failed = |error| Verification { inputs: Vec::new(), findings: Vec::new(), tarballs: Err(error) };
        let mut verification = self.attempt(candidate, plan).unwrap_or_else(failed);
        let context = format!("cannot verify {}", candidate.package.identity);
        verification.tarballs = verification.tarballs.map_err(|error| error.context(context));
        verification
    }

    fn attempt(&self, Candidate { package, repository }: &Candidate, plan: &Arc<Plan>) -> Result<Verification> {
        let (recorded, scratch) = (compare::recorded(package, repository)?, repository.scratch()?);
        let builder = Builder::new(BuildCache::local(self.fetcher), scratch.path());
        builder.run_prerequisites(plan, self.jobs, self.report);
        let (worker, folder) = (builder.worker(self.jobs), self.out.unwrap_or(scratch.path()));
        let inputs = compare::inputs(package, plan, &worker)?;
        let (findings, tarballs) = match build::rebuild(&worker, plan, folder) {
            Ok(rebuilt) => (Vec::new(), compare::tarballs(&recorded, rebuilt, folder)),
            Err(BuildFailure { error, findings }) => (findings, Err(error)),
        };
        Ok(Verification { inputs, findings, tarballs })
    }
}
