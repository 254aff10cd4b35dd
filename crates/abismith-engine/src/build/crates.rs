//! Gets the crates in a source tree's `Cargo.lock`, and lays them out as Cargo reads them offline.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::plan::Plan;
use crate::fetch::{Fetcher, Pin, crates, unpack};
use crate::util::document::Document;
use crate::util::files;

/// The pins are in the store when this returns.
pub(super) fn fetch(fetcher: &Fetcher, plan: &Plan, sources: &Path) -> Result<Vec<Pin>> {
    let lock = lock_file(plan, sources)?;
    let name = format!("{} of {}", lock.strip_prefix(sources).unwrap_or(&lock).display(), plan.recipe.package.name);
    let pins = crates::pins(&Document::new(&name, &fs_err::read(files::resolve_inside(sources, &lock)?)?)?)?;
    fetcher.fetch_all(&pins)?;
    Ok(pins)
}

/// Searches parent folders too, as a workspace's lock file is above its members.
fn lock_file(plan: &Plan, sources: &Path) -> Result<PathBuf> {
    let start = sources.join(&*plan.recipe.folder);
    let folders = start.ancestors().take_while(|folder| folder.starts_with(sources));
    folders.map(|folder| folder.join("Cargo.lock")).find(|file| file.is_file()).ok_or_else(|| {
        Error::input("the sources have no Cargo.lock, which pins the crates to fetch")
            .help("run `cargo generate-lockfile`, and add the result as a second [[source]] or in a patch")
    })
}

pub(super) fn lay_out(fetcher: &Fetcher, pins: &[Pin], root: &Path) -> Result<()> {
    fs_err::create_dir_all(root)?;
    for pin in pins {
        let name = pin.origin.file_name();
        let folder = root.join(name.trim_end_matches(".crate"));
        unpack::unpack_upstream(&fetcher.fetch(pin)?, &name, &folder, |path| Some(path.to_owned()))
            .map_err(|error| error.context(format!("cannot unpack {name}")))?;
        // The whole archive has been checked, so its files need no sums of their own.
        let sums = serde_json::json!({ "files": {}, "package": pin.sha256 });
        fs_err::write(files::prepare_path(&folder, ".cargo-checksum.json")?, sums.to_string())?;
    }
    Ok(())
}
