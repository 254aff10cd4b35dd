//! What a prefix holds, by its receipt.

use std::path::Path;

use abismith_common::Result;
use abismith_platform::Platform;
use serde::Serialize;

use super::changes::is_in_place;
use super::receipt::{InstallReceipt, Installed};
use crate::util::names::Name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileCheck {
    Skip,
    /// Hashes every file.
    Compare,
}

#[derive(Serialize)]
pub struct Listing {
    pub platform: Platform,
    pub packages: Vec<ListedPackage>,
    /// The compiler's libraries and the activation script.
    pub generated: Vec<String>,
}

#[derive(Serialize)]
pub struct ListedPackage {
    pub name: Name,
    pub version: String,
    pub platform: Platform,
    pub license: String,
    /// False if it came only as a dependency or a driver.
    pub requested: bool,
    pub needed_by: Vec<Name>,
    pub files: Vec<String>,
    /// Those that are missing or edited. It is `None` if they were not compared.
    pub changed: Option<Vec<String>>,
}

/// With no names, it lists every package.
pub fn list(prefix: &Path, names: &[Name], check: FileCheck) -> Result<Listing> {
    let receipt = InstallReceipt::require(prefix)?;
    names.iter().try_for_each(|name| receipt.package(name, prefix).map(drop))?;
    let describe = |package: &Installed| {
        let changed = || package.files.iter().filter(|file| !is_in_place(prefix, file)).map(|it| it.path().to_owned());
        let users = receipt.packages.iter().filter(|other| other.needs(&package.name));
        ListedPackage {
            name: package.name.clone(),
            version: package.release(),
            platform: package.platform.clone(),
            license: package.license.clone(),
            requested: !package.is_dependency,
            needed_by: users.map(|other| other.name.clone()).collect(),
            files: package.files.iter().map(|file| file.path().to_owned()).collect(),
            changed: (check == FileCheck::Compare).then(|| changed().collect()),
        }
    };
    let chosen = receipt.packages.iter().filter(|package| names.is_empty() || names.contains(&package.name));
    Ok(Listing {
        platform: receipt.platform.clone(),
        packages: chosen.map(describe).collect(),
        generated: receipt.generated.iter().map(|file| file.path().to_owned()).collect(),
    })
}
