//! Refuses a release whose libraries would break the programs that were built against the one before.

use abismith_abi::diff::{AbiChange, AbiChangeKind, DiffEvidence};
use abismith_common::{Error, Result};

use super::Publisher;
use crate::build::package::{AcceptedChanges, DiffOptions, diff};
use crate::distribute::Package;
use crate::distribute::request::newest;

const MAX_BREAKS_SHOWN: usize = 10;

impl Publisher<'_> {
    /// Compares with the newest published release that is older, so that a fix to an old series meets its own series.
    pub(super) fn check_abi(&self, package: &Package, accepted: &AcceptedChanges) -> Result<()> {
        let identity = &package.identity;
        let mut earlier = self.to.published(&identity.name)?;
        earlier.retain(|it| {
            it.identity.platform == identity.platform && it.identity.release_order() < identity.release_order()
        });
        let Some(build) = newest(earlier).pop() else {
            self.progress.note(&format!("{} has no earlier release to compare {identity} with", self.to));
            return Ok(());
        };
        let (published, scratch) = (self.to.package(&build)?, self.to.scratch()?);
        let [old, new] = ["old", "new"].map(|name| scratch.path().join(name));
        for (repository, package, root) in [(self.to, &published, &old), (self.from, package, &new)] {
            fs_err::create_dir(root)?;
            repository.unpack(package, &package.tarballs(), root)?;
        }
        let has_headers =
            published.tarballs().iter().flat_map(|it| it.files).any(|file| file.path().starts_with("include/"));
        let options =
            DiffOptions { headers: Vec::from_iter(has_headers.then(|| old.join("include"))), ..DiffOptions::default() };
        let mut found = diff(&old, &new, &options)?;
        accepted.apply(&mut found);
        let (release, is_break) =
            (build.identity.release(), |change: &&AbiChange| change.breaking && change.is_under_the_old_name);
        let breaks: Vec<_> = found.changes.iter().filter(is_break).collect();
        if breaks.is_empty() {
            if found.evidence == DiffEvidence::Symbols {
                self.progress.note(&format!(
                    "{identity} keeps the symbols of {release}; its types were not compared in full, which needs debug information in both"
                ));
            }
            return Ok(());
        }
        let message =
            format!("it breaks programs that were built against {release}, and its library has the same name");
        let lines = breaks.iter().take(MAX_BREAKS_SHOWN).map(|AbiChange { file, kind, name, detail, .. }| {
            let what = if *kind == AbiChangeKind::ExportRemoved { "it was removed" } else { "it changed" };
            format!("{file}: {name}: {}", detail.as_deref().unwrap_or(what))
        });
        let rest = (breaks.len() > MAX_BREAKS_SHOWN)
            .then(|| format!("and {} more, which `abismith diff` lists", breaks.len() - MAX_BREAKS_SHOWN));
        Err(lines
            .chain(rest)
            .fold(Error::failed(message), Error::help)
            .help("give the library a new SONAME or DLL name, or list the changes in a file for --accept"))
    }
}
