//! The SDKs that only the user can supply: Microsoft's and Apple's.

use std::path::{Path, PathBuf};

use abismith_common::{Error, Result};

use super::Packages;
use super::definition::ToolchainDefinition;
use crate::util::digest::Sha256;
use crate::util::names::InnerPath;

/// Puts the SDK in the runtime's place, if one is given and the toolchain takes it.
pub(super) fn use_msvc(
    definition: &mut ToolchainDefinition,
    path: Option<&Path>,
    packages: Packages<'_>,
) -> Result<Option<(PathBuf, Sha256)>> {
    let Some((sdk, path)) = definition.msvc_sdk.take().zip(path) else { return Ok(None) };
    let advice =
        "give --msvc-sdk the folder that `xwin splat` wrote with its default options, which holds crt/ and sdk/";
    let checked = check_sdk(path, &sdk.folders, "a Microsoft SDK in xwin's layout", advice, packages)?;
    definition.flags.extend(&sdk.flags);
    (definition.description, definition.cxx_library, definition.runtime) = (sdk.description, sdk.cxx_library, None);
    definition.parts.clear();
    Ok(Some(checked))
}

/// Adds the SDK to the runtime, if one is given and the toolchain takes it.
pub(super) fn use_macos(
    definition: &mut ToolchainDefinition,
    path: Option<&Path>,
    packages: Packages<'_>,
) -> Result<Option<(PathBuf, Sha256)>> {
    let Some((sdk, path)) = definition.macos_sdk.take().zip(path) else { return Ok(None) };
    let advice = "give --macos-sdk a folder such as MacOSX15.sdk, which `xcrun --show-sdk-path` names on a Mac";
    let checked = check_sdk(path, &sdk.folders, "a macOS SDK", advice, packages)?;
    definition.flags.extend(&sdk.flags);
    definition.cmake.extend(sdk.cmake);
    definition.description += ", and the user's macOS SDK";
    Ok(Some(checked))
}

/// Checks that the SDK has `folders`, and returns its canonical path and the digest of its files.
fn check_sdk(
    path: &Path,
    folders: &[InnerPath],
    kind: &str,
    advice: &str,
    packages: Packages<'_>,
) -> Result<(PathBuf, Sha256)> {
    let missing: Vec<&str> =
        folders.iter().map(|folder| &**folder).filter(|folder| !path.join(folder).is_dir()).collect();
    if !missing.is_empty() {
        let cause = if path.is_dir() { format!("it lacks {}", missing.join(", ")) } else { "it is no folder".into() };
        return Err(Error::input(format!("{} is not {kind}: {cause}", path.display())).help(advice));
    }
    Ok((fs_err::canonicalize(path)?, packages.sdk_digest(path)?))
}
