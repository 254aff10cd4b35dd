//! The record of a prefix's packages, and the lock that lets one command at a time change the prefix.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use abismith_abi::diagnose::CLibrary;
use abismith_common::{Error, Result, suggest};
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
    pub(super) generated: Vec<PackedFile>,
    /// The packages' paths at which the user had the same file already. They are never removed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) adopted: BTreeSet<String>,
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
    /// The drivers that its tests ran on.
    #[serde(default)]
    pub(super) drivers: Vec<Name>,
    /// Whether it came only because another package needs it. A receipt that does not say keeps every package.
    #[serde(default)]
    pub(super) is_dependency: bool,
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
    pub(super) fn needs(&self, name: &Name) -> bool {
        self.needs.iter().any(|need| need.name == *name)
    }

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
        adopted: BTreeSet<String>,
    ) -> Self {
        Self { schema: SCHEMA, platform, runtimes, packages, generated, adopted }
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

    /// The receipt of a prefix that must have one.
    pub(super) fn require(prefix: &Path) -> Result<Self> {
        Self::read(prefix)?.ok_or_else(|| {
            Error::input(format!("abismith has installed nothing in {}", prefix.display()))
                .help("--prefix is the folder that was given to `abismith install`")
        })
    }

    pub(super) fn package(&self, name: &Name, prefix: &Path) -> Result<&Installed> {
        self.packages.iter().find(|package| package.name == *name).ok_or_else(|| {
            Error::input(format!("{} has no package named `{name}`", prefix.display()))
                .help(suggest::advice(name, self.packages.iter().map(|package| &*package.name)))
        })
    }

    pub(super) fn remove(prefix: &Path) -> Result<()> {
        Ok(fs_err::remove_file(path_in(prefix))?)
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
