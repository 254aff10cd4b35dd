//! Fetches what a source tree's `Cargo.lock` or `go.sum` names, and lays it out as its tool reads it offline.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::plan::Plan;
use super::systems;
use crate::fetch::{Fetcher, crates, go_modules, unpack};
use crate::recipe::BuildMethod;
use crate::toolchain::sandbox::layout::{CRATES, GO_MODULES};
use crate::util::digest::Sha256;
use crate::util::document::Document;
use crate::util::files::{self, Tree};

#[derive(Clone, Copy)]
pub(super) enum PackageManager {
    Cargo,
    Go,
}

/// A file of the store, and where the package manager wants it.
pub(super) struct LockedFile {
    pub(super) sha256: Sha256,
    stored: PathBuf,
    name: String,
}

impl PackageManager {
    pub(super) fn all_of(plan: &Plan) -> impl Iterator<Item = Self> {
        [plan.recipe.runs_cargo().then_some(Self::Cargo), plan.recipe.runs_go().then_some(Self::Go)]
            .into_iter()
            .flatten()
    }

    pub(super) fn mount_point(self) -> &'static str {
        match self {
            Self::Cargo => CRATES,
            Self::Go => GO_MODULES,
        }
    }

    /// The files are in the store when this returns.
    pub(super) fn fetch(self, fetcher: &Fetcher, plan: &Plan, sources: &Path) -> Result<Vec<LockedFile>> {
        let mut locked = Vec::new();
        match self {
            Self::Cargo => {
                let locks = lock_files(plan, sources, "Cargo.lock")?;
                if locks.is_empty() {
                    return Err(Error::input("the sources have no Cargo.lock, which pins the crates to fetch").help(
                        "run `cargo generate-lockfile`, and add the result as a second [[source]] or in a patch",
                    ));
                }
                for lock in locks {
                    let pins = crates::pins(&read(plan, sources, &lock)?)?;
                    fetcher.fetch_all(&pins)?;
                    for pin in pins {
                        let (stored, name) = (fetcher.fetch(&pin)?, pin.origin.file_name());
                        locked.push(LockedFile { sha256: pin.sha256, stored, name });
                    }
                }
            }
            Self::Go => {
                // A module with no dependencies has no go.sum, and one with a `vendor` folder needs no download.
                let locks = lock_files(plan, sources, "go.sum")?;
                for lock in locks.iter().filter(|lock| !lock.with_file_name("vendor/modules.txt").is_file()) {
                    let listed = go_modules::listed_files(&read(plan, sources, lock)?)?;
                    let stored = fetcher.fetch_go_modules(&listed, || systems::default_go_proxies(fetcher))?;
                    for (file, (sha256, stored)) in listed.iter().zip(stored) {
                        locked.push(LockedFile { sha256, stored, name: file.path.to_string() });
                    }
                }
            }
        }
        Ok(locked)
    }

    pub(super) fn lay_out(self, locked: &[LockedFile], root: &Path) -> Result<()> {
        files::recreate_folder(root)?;
        for LockedFile { sha256, stored, name } in locked {
            match self {
                Self::Cargo => {
                    let folder = root.join(name.trim_end_matches(".crate"));
                    unpack::unpack_upstream(stored, name, &folder, |path| Some(path.to_owned()))
                        .map_err(|error| error.context(format!("cannot unpack {name}")))?;
                    // The whole archive has been checked, so its files need no sums of their own.
                    let sums = serde_json::json!({ "files": {}, "package": sha256 });
                    fs_err::write(files::prepare_path(&folder, ".cargo-checksum.json")?, sums.to_string())?;
                }
                Self::Go => drop(fs_err::copy(stored, files::prepare_path(root, name)?)?),
            }
        }
        Ok(())
    }
}

fn read(plan: &Plan, sources: &Path, lock: &Path) -> Result<Document> {
    let name = format!("{} of {}", lock.strip_prefix(sources).unwrap_or(lock).display(), plan.recipe.package.name);
    Document::new(&name, &fs_err::read(files::resolve_inside(sources, lock)?)?)
}

/// The file in the build's folder or above it, where a workspace has it. Otherwise a script, which may enter any folder,
/// gets those that are nearest to the top.
fn lock_files(plan: &Plan, sources: &Path, name: &str) -> Result<Vec<PathBuf>> {
    let start = sources.join(&*plan.recipe.folder);
    let folders = start.ancestors().take_while(|folder| folder.starts_with(sources));
    let above = folders.map(|folder| folder.join(name)).find(|file| file.is_file());
    if above.is_some() || !matches!(plan.recipe.method, BuildMethod::Script { .. }) {
        return Ok(Vec::from_iter(above));
    }
    let tree = Tree::scan_all(&start)?;
    let (below, depth) =
        (tree.0.keys().filter(|path| Path::new(path).ends_with(name)), |it: &str| it.matches('/').count());
    let least = below.clone().map(|path| depth(path)).min();
    Ok(below.filter(|path| Some(depth(path)) == least).map(|path| start.join(path)).collect())
}
