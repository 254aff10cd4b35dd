//! The record of a prefix's packages, and the lock that lets one command at a time change the prefix.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use abismith_abi::diagnose::CLibrary;
use abismith_common::{Error, Result};
use abismith_platform::{DottedVersion, Platform};
use serde::{Deserialize, Serialize};

use super::Runtimes;
use crate::build::package::PackedFile;
use crate::build::package::manifest::{ManifestRuntime, SCHEMA};
use crate::build::package::recorded::from_json;
use crate::distribute::package::{read_record, release};
use crate::distribute::{Outputs, to_json};
use crate::util::digest::Sha256;
use crate::util::files;
use crate::util::names::{Constraint, Name, Variable, Version};
use crate::util::progress::Progress;

pub(super) const OWN_FOLDER: &str = ".abismith";

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct InstallReceipt {
    schema: u32,
    pub(super) platform: Platform,
    pub(super) runtimes: Runtimes,
    pub(super) packages: Vec<Installed>,
    /// The compiler's libraries and the activation script.
    generated: Vec<PackedFile>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Installed {
    pub(super) name: Name,
    pub(super) version: Version,
    pub(super) revision: u32,
    pub(super) platform: Platform,
    pub(super) license: String,
    /// A hash of everything that determines the package's files.
    pub(super) key: Sha256,
    pub(super) outputs: Outputs,
    pub(super) needs: Vec<InstalledDependency>,
    pub(super) glibc: Option<DottedVersion>,
    /// On MinGW, the compiler's libraries are built for one CRT.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) crt: Option<CLibrary>,
    pub(super) compiler_runtimes: Vec<ManifestRuntime>,
    /// The values still have the paths of the test sandbox.
    pub(super) env: BTreeMap<Variable, String>,
    /// Keys of the Windows registry, each with its DWORD values.
    pub(super) registry: BTreeMap<String, BTreeMap<String, u32>>,
    pub(super) files: Vec<PackedFile>,
    /// The paths that it lost to a different package in a conflict.
    pub(super) lost: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct InstalledDependency {
    pub(super) name: Name,
    pub(super) constraint: Constraint,
    /// The version and revision that it was built against.
    pub(super) release: (Version, u32),
    /// The platform of that build. An artifact has none.
    pub(super) platform: Option<Platform>,
}

impl Installed {
    pub(super) fn release(&self) -> String {
        release(&self.version, self.revision)
    }
}

fn path_in(prefix: &Path) -> PathBuf {
    prefix.join(OWN_FOLDER).join("installed.json")
}

impl InstallReceipt {
    pub(super) fn new(
        platform: Platform,
        runtimes: Runtimes,
        packages: Vec<Installed>,
        generated: Vec<PackedFile>,
    ) -> Self {
        Self { schema: SCHEMA, platform, runtimes, packages, generated }
    }

    pub(super) fn read(prefix: &Path) -> Result<Option<Self>> {
        let path = path_in(prefix);
        if !path.exists() {
            return Ok(None);
        }
        let receipt: Self = from_json(&read_record(&path)?, &path.display())?;
        let is_inside = |file: &str| Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
        if let Some(file) = receipt.files().map(PackedFile::path).find(|file| !is_inside(file)) {
            return Err(Error::input(format!("{}: the path `{file}` leads outside its folder", path.display())));
        }
        Ok(Some(receipt))
    }

    pub(super) fn write(&self, prefix: &Path) -> Result<()> {
        let text = to_json(self)?;
        files::write_atomically(&path_in(prefix), |file| file.write_all(&text))
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &PackedFile> {
        self.packages.iter().flat_map(|package| &package.files).chain(&self.generated)
    }
}

/// The lock is held until the returned file is dropped.
pub(super) fn lock(prefix: &Path, progress: &dyn Progress) -> Result<fs_err::File> {
    fs_err::create_dir_all(prefix.join(OWN_FOLDER))?;
    let held = fs_err::OpenOptions::new().create(true).append(true).open(prefix.join(OWN_FOLDER).join("lock"))?;
    if held.file().try_lock().is_err() {
        progress.step("Waiting", &format!("for another install into {}", prefix.display()));
        held.file().lock().map_err(|error| Error::from(error).context(format!("cannot lock {}", prefix.display())))?;
    }
    Ok(held)
}
