//! Removes packages from a prefix, with the dependencies that nothing else needs.

use std::path::Path;

use abismith_common::{Error, Result};
use serde::Serialize;

use super::changes::{self, OnConflict, PackageFiles};
use super::receipt::{self, InstallReceipt, Installed};
use super::{InstallRow, InstallStatus, activation, with_staging};
use crate::build::package::PackedFile;
use crate::distribute::abbreviated_list;
use crate::util::files::{FileMode, Tree};
use crate::util::names::Name;
use crate::util::progress::Progress;

pub struct Uninstaller<'a> {
    /// An absolute path.
    pub prefix: &'a Path,
    pub keeps_dependencies: bool,
    /// Whether an edited activation script may be replaced.
    pub overwrite: bool,
    pub progress: &'a dyn Progress,
}

#[derive(Serialize)]
pub struct UninstallReport {
    pub packages: Vec<InstallRow>,
    #[serde(skip)]
    pub warnings: Vec<Error>,
}

impl Uninstaller<'_> {
    pub fn run(&self, names: &[Name]) -> Result<UninstallReport> {
        // The lock would make a folder.
        InstallReceipt::require(self.prefix)?;
        let _lock = receipt::lock(self.prefix, self.progress)?;
        let old = InstallReceipt::require(self.prefix)?;
        let (kept, removed) = self.split(&old, names)?;
        let mut warnings = Vec::from_iter(kept.iter().filter_map(|package| lost_files(package, &kept, &removed)));
        with_staging(self.prefix, |staging| self.keep_only(&old, kept, staging, &mut warnings))?;
        Ok(UninstallReport { packages: removed.iter().map(|it| it.row(InstallStatus::Removed)).collect(), warnings })
    }

    /// The packages that stay, and those that go.
    fn split(&self, old: &InstallReceipt, names: &[Name]) -> Result<(Vec<Installed>, Vec<Installed>)> {
        names.iter().try_for_each(|name| old.package(name, self.prefix).map(drop))?;
        let (mut removed, mut kept): (Vec<_>, Vec<_>) =
            old.packages.iter().cloned().partition(|package| names.contains(&package.name));
        let is_used_by =
            |users: &[Installed], name: &Name| users.iter().any(|it| it.needs(name) || it.drivers.contains(name));
        while let Some(place) = kept.iter().position(|package| {
            let is_orphan = is_used_by(&removed, &package.name) && !is_used_by(&kept, &package.name);
            package.is_dependency && is_orphan && !self.keeps_dependencies
        }) {
            removed.push(kept.remove(place));
        }
        for name in names {
            let users: Vec<_> = kept.iter().filter(|package| package.needs(name)).map(|it| &it.name).collect();
            if !users.is_empty() {
                return Err(Error::failed(format!("{name} is needed by {}", abbreviated_list(users)))
                    .help("name those too, or leave it installed"));
            }
        }
        Ok((kept, removed))
    }

    fn keep_only(
        &self,
        old: &InstallReceipt,
        kept: Vec<Installed>,
        staging: &Path,
        warnings: &mut Vec<Error>,
    ) -> Result<()> {
        let is_needed = |file: &&PackedFile| {
            let mut libraries = kept.iter().flat_map(|it| &it.compiler_runtimes).flat_map(|it| &it.libraries);
            libraries.any(|library| Path::new(file.path()).ends_with(library))
        };
        let files = old.generated.iter().filter(is_needed).cloned().collect();
        let runtimes = PackageFiles { owner: "abismith".to_owned(), files, lost: Vec::new(), staged: None };
        let mut parts: Vec<PackageFiles> = kept.iter().map(Installed::part).chain([runtimes]).collect();
        if !kept.is_empty() {
            let paths: Vec<&str> = parts.iter().flat_map(|part| &part.files).map(PackedFile::path).collect();
            // The script's warnings were given when the packages were installed.
            let (script, text) = activation::script(self.prefix, &old.platform, &kept, &paths, &mut Vec::new());
            let mut tree = Tree::default();
            tree.add_file(script, text.into_bytes(), FileMode::Plain);
            parts.push(PackageFiles::generated(&tree, staging)?);
        }
        let on_conflict = if self.overwrite { OnConflict::Overwrite } else { OnConflict::Fail };
        let adopted = changes::apply(self.prefix, &mut parts, Some(old), on_conflict, warnings)?;
        if kept.is_empty() {
            return InstallReceipt::remove(self.prefix);
        }
        let generated = parts.into_iter().skip(kept.len()).flat_map(|part| part.files).collect();
        InstallReceipt::new(old.platform.clone(), old.runtimes, kept, generated, adopted).write(self.prefix)
    }
}

/// A package that lost a conflict had the winner's file in place of its own, and will now have none.
fn lost_files(package: &Installed, kept: &[Installed], removed: &[Installed]) -> Option<Error> {
    let is_in =
        |packages: &[Installed], path: &str| packages.iter().flat_map(|it| &it.files).any(|it| it.path() == path);
    let paths: Vec<_> = package.lost.iter().filter(|path| is_in(removed, path) && !is_in(kept, path)).collect();
    (!paths.is_empty()).then(|| {
        Error::failed(format!(
            "{} now lacks {}, which a removed package had replaced",
            package.name,
            abbreviated_list(paths)
        ))
        .help(format!("install {} again to get its own", package.name))
    })
}
