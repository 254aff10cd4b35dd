//! Installs packages and their run-time dependencies. The prefix does not change until every file is checked.

mod activation;
mod changes;
mod choice;
mod list;
mod receipt;
mod runtimes;
mod uninstall;

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};
use abismith_platform::Platform;
use serde::Serialize;

use super::{Outputs, PackageRequest, Repository};
use crate::build::package::PackedFile;
use crate::fetch::{Fetcher, artifact};
use crate::toolchain::Definitions;
use crate::util::catalog::Catalog;
use crate::util::files::{self, FileMode, Tree};
use crate::util::names::Name;
use abismith_common::string_enum;
use changes::{OnConflict, PackageFiles};
use choice::ChosenContent;
use receipt::{InstallReceipt, Installed, OWN_FOLDER};

pub(super) use activation::{PREFIX_VARIABLE, split_at_prefix};
pub use list::{FileCheck, ListedPackage, Listing, list};
pub use runtimes::Runtimes;
pub use uninstall::{UninstallReport, Uninstaller};

pub struct Installer<'a> {
    pub repository: &'a Repository,
    pub fetcher: &'a Fetcher,
    pub catalog: &'a Catalog,
    pub definitions: &'a Definitions,
    /// An absolute path.
    pub prefix: &'a Path,
    /// Defaults to the prefix's platform, or else to this machine's.
    pub platform: Option<Platform>,
    pub outputs: Outputs,
    /// Defaults to the setting of the last install into this prefix.
    pub runtimes: Option<Runtimes>,
    pub with_drivers: bool,
    pub overwrite: bool,
}

#[derive(Serialize)]
pub struct InstallReport {
    pub platform: Platform,
    pub packages: Vec<InstallRow>,
    /// The compiler's libraries that the prefix holds.
    pub runtimes: Vec<String>,
    pub activate: PathBuf,
    #[serde(skip)]
    pub warnings: Vec<Error>,
}

#[derive(Serialize)]
pub struct InstallRow {
    pub name: Name,
    pub version: String,
    pub license: String,
    pub status: InstallStatus,
}

string_enum! {
    pub enum InstallStatus {
        Installed = "installed",
        Unchanged = "unchanged",
        Removed = "removed",
    }
}

impl Installer<'_> {
    pub fn run(&self, requests: &[PackageRequest]) -> Result<InstallReport> {
        // A request that cannot be met must not leave even a folder behind, so it is resolved once before the lock is
        // taken.
        let seen = InstallReceipt::read(self.prefix)?;
        let mut platform = self.platform(seen.as_ref())?;
        let mut chosen = self.choose(requests, &platform, seen.as_ref())?;
        let _lock = receipt::lock(self.prefix, &*self.fetcher.progress)?;
        let old = InstallReceipt::read(self.prefix)?;
        if old != seen {
            platform = self.platform(old.as_ref())?;
            chosen = self.choose(requests, &platform, old.as_ref())?;
        }
        with_staging(self.prefix, |staging| self.install_chosen(chosen, platform, old.as_ref(), staging))
    }

    fn platform(&self, old: Option<&InstallReceipt>) -> Result<Platform> {
        let existing = old.map(|receipt| &receipt.platform);
        let platform = self.platform.clone().or(existing.cloned()).or_else(Platform::of_this_machine);
        let platform = platform.ok_or_else(|| Error::input("this machine has no triple").help("name one with -p"))?;
        // A Windows program can call the DLLs of either compiler.
        let is_compatible = |existing: &Platform| {
            existing.accepts(&platform)
                || existing.system() != platform.system()
                    && existing.system().is_windows()
                    && existing.shares_machine_with(&platform)
        };
        match existing.filter(|existing| !is_compatible(existing)) {
            Some(existing) => {
                Err(Error::input(format!("{} holds packages for {existing}, not {platform}", self.prefix.display()))
                    .help("give each platform a prefix of its own"))
            }
            None => Ok(platform),
        }
    }

    fn install_chosen(
        &self,
        chosen: Vec<(Installed, ChosenContent)>,
        platform: Platform,
        old: Option<&InstallReceipt>,
        staging: &Path,
    ) -> Result<InstallReport> {
        let existing = old.map_or(&[][..], |receipt| &receipt.packages);
        let (mut packages, mut parts, mut rows, mut warnings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (mut package, content) in chosen {
            let same = existing.iter().find(|other| other.name == package.name && other.key == package.key);
            let is_there = |path: &String| self.prefix.join(path).symlink_metadata().is_ok();
            let is_intact =
                |same: &&Installed| changes::are_in_place(self.prefix, &same.files) && same.lost.iter().all(is_there);
            let (status, part) = match same.filter(is_intact) {
                Some(same) => {
                    package.lost.clone_from(&same.lost);
                    (InstallStatus::Unchanged, same.part())
                }
                None => (InstallStatus::Installed, self.stage(&package, &content, staging)?),
            };
            rows.push(package.row(status));
            packages.push(package);
            parts.push(part);
        }
        for other in existing.iter().filter(|other| rows.iter().all(|row| row.name != other.name)) {
            packages.push(other.clone());
            parts.push(other.part());
        }

        let policy = self.runtimes.or(old.map(|receipt| receipt.runtimes)).unwrap_or_default();
        let mut generated = self.compiler_runtimes(policy, &packages, &parts, &mut warnings)?;
        let runtimes = generated.0.keys().cloned().collect();
        let paths = parts.iter().flat_map(|part| &part.files).map(PackedFile::path);
        let paths: Vec<&str> = paths.chain(generated.0.keys().map(String::as_str)).collect();
        let (script, text) = activation::script(self.prefix, &platform, &packages, &paths, &mut warnings);
        generated.add_file(script, text.into_bytes(), FileMode::Plain);
        parts.push(PackageFiles::generated(&generated, staging)?);

        let on_conflict = if self.overwrite { OnConflict::Overwrite } else { OnConflict::Fail };
        let adopted = changes::apply(self.prefix, &mut parts, old, on_conflict, &mut warnings)?;
        let mut parts = parts.into_iter();
        for (package, part) in packages.iter_mut().zip(&mut parts) {
            package.files = part.files;
            package.lost.extend(part.lost);
        }
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        let prefix_platform = old.map_or(&platform, |receipt| &receipt.platform).clone();
        InstallReceipt::new(prefix_platform, policy, packages, parts.flat_map(|part| part.files).collect(), adopted)
            .write(self.prefix)?;
        Ok(InstallReport { platform, packages: rows, runtimes, activate: self.prefix.join(script), warnings })
    }

    fn stage(&self, package: &Installed, content: &ChosenContent, staging: &Path) -> Result<PackageFiles> {
        let folder = staging.join(&*package.name);
        fs_err::create_dir_all(&folder)?;
        match content {
            ChosenContent::Package(content) => {
                self.fetcher.progress.step("Unpacking", &content.identity.to_string());
                self.repository.unpack(content, &package.outputs.select(content), &folder)?;
            }
            ChosenContent::Artifact(artifact) => {
                artifact::fetch(self.fetcher, &[artifact], &[])?;
                artifact.unpack_into(&folder, self.fetcher)?;
            }
        }
        PackageFiles::staged(&package.name, folder)
    }
}

/// The folder is in the prefix, so that files can be moved from it. The caller must hold the lock.
fn with_staging<T>(prefix: &Path, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let staging = prefix.join(OWN_FOLDER).join("staging");
    files::recreate_folder(&staging)?;
    let result = work(&staging);
    files::remove_folder(&staging)?;
    result
}

impl PackageFiles {
    /// The files that abismith itself adds to a prefix.
    fn generated(tree: &Tree, staging: &Path) -> Result<Self> {
        // No package name starts with a dot.
        let folder = staging.join(".generated");
        tree.write_to(&folder)?;
        Self::staged("abismith", folder)
    }

    fn staged(owner: &str, folder: PathBuf) -> Result<Self> {
        let files = PackedFile::list(&Tree::scan_all(&folder)?)?;
        Ok(Self { owner: owner.to_owned(), files, lost: Vec::new(), staged: Some(folder) })
    }
}

impl Installed {
    fn row(&self, status: InstallStatus) -> InstallRow {
        InstallRow { name: self.name.clone(), version: self.release(), license: self.license.clone(), status }
    }

    fn part(&self) -> PackageFiles {
        PackageFiles { owner: self.name.to_string(), files: self.files.clone(), lost: Vec::new(), staged: None }
    }
}
