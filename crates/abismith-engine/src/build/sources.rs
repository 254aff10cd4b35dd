//! Makes a build's source tree.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use abismith_abi::diagnose::Finding;
use abismith_common::{Error, Result};
use serde::{Deserialize, Serialize};

use super::lock_files::PackageManager;
use super::patches;
use super::plan::{Plan, PlannedSource};
use crate::fetch::Fetcher;
use crate::fetch::git::{self, Commit};
use crate::fetch::unpack::{copy_download, unpack_upstream, unpack_with_top_folder};
use crate::recipe::Unpacking;
use crate::util::digest::Sha256;
use crate::util::files::{self, CacheBucket};

/// What was learned while making a source tree, and is not known from the plan.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct SourceFacts {
    /// The findings from applying patches.
    pub(super) findings: Vec<Finding>,
    /// The commits of Git sources and their submodules.
    pub(super) commits: Vec<Commit>,
    /// Crates and Go modules.
    #[serde(rename = "crates")]
    pub(super) locked_files: Vec<Sha256>,
}

pub(super) fn lay_out(fetcher: &Fetcher, plan: &Plan, root: &Path) -> Result<SourceFacts> {
    fs_err::create_dir_all(root)?;
    let mut facts = SourceFacts::default();
    for (((source, into), patches), unpacking) in
        plan.sources.iter().zip(&plan.recipe.patches).zip(&plan.recipe.unpacking)
    {
        let folder = files::make_folder(root, into)?;
        match source {
            PlannedSource::Download(pin) => {
                let (name, file) = (pin.origin.file_name(), fetcher.fetch(pin)?);
                match unpacking {
                    Unpacking::WithoutTopFolder => unpack_upstream(&file, &name, &folder, |path| Some(path.to_owned())),
                    Unpacking::Whole => unpack_with_top_folder(&file, &name, &folder),
                    Unpacking::File(name) => copy_download(&file, name, &folder),
                }
                .map_err(|error| error.context(format!("cannot unpack {name}")))?;
            }
            PlannedSource::Git(checkout) => facts.commits.extend(git::check_out(fetcher, checkout, Some(&folder))?),
            PlannedSource::Folder(tree, listing) => {
                tree.write_to(&folder)?;
                // Otherwise the new files' build would be cached under the old files' key.
                if tree.listing()? != *listing {
                    return Err(
                        Error::failed("a source file changed after abismith started").help("run the command again")
                    );
                }
            }
        }
        facts.findings.extend(patches::apply(fetcher, plan, patches, &folder)?);
    }
    Ok(facts)
}

/// Downloads what can be found only by reading the sources: commits with their submodules, and what lock
/// files name. Returns the number of files.
pub(super) fn fetch_commits_and_locked_files(fetcher: &Fetcher, plans: &[Arc<Plan>]) -> Result<usize> {
    let (mut commits, mut locked) = (HashSet::new(), HashSet::new());
    for plan in plans {
        for (source, _) in &plan.sources {
            if let PlannedSource::Git(checkout) = source {
                commits.extend(git::check_out(fetcher, checkout, None)?);
            }
        }
        for manager in PackageManager::all_of(plan) {
            let scratch = tempfile::tempdir_in(fetcher.cache.writable_path(CacheBucket::Work, "")?)?;
            lay_out(fetcher, plan, scratch.path())?;
            locked.extend(manager.fetch(fetcher, plan, scratch.path())?.iter().map(|file| file.sha256));
        }
    }
    Ok(commits.len() + locked.len())
}
