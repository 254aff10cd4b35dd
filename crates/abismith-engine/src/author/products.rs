//! Writes a recipe's `[products]` from what its builds installed.

use std::collections::BTreeSet;

use abismith_abi::file_names::{file_name, folder_of, is_shared_library_name};
use abismith_common::{Error, Result};
use abismith_platform::System;

use super::toml_list;
use crate::build::package::{PackedFile, is_library};
use crate::util::catalog::Location;
use crate::util::files;

/// If `include` has more entries than this, the folder itself is listed.
const MAX_HEADERS: usize = 8;

/// Appends a table of the products that all the builds have to the recipe, and returns that table.
pub fn add_products(recipe: &Location, builds: &[(System, Vec<PackedFile>)]) -> Result<String> {
    let Location::Disk(path) = recipe else { return Err(Error::input(format!("{recipe} cannot be changed"))) };
    let mut table = "[products]\n".to_owned();
    type Find = fn(System, &[PackedFile]) -> BTreeSet<String>;
    for (key, find) in [("libraries", libraries as Find), ("executables", executables), ("files", headers)] {
        let shared = builds.iter().map(|(system, files)| find(*system, files)).reduce(|a, b| &a & &b);
        table.extend(shared.filter(|names| !names.is_empty()).map(|names| format!("{key} = {}\n", toml_list(&names))));
    }
    if table.lines().count() == 1 {
        return Err(Error::failed("the builds have no library, program or header in common"));
    }
    let document = recipe.document()?;
    if document.parse::<toml::Table>()?.contains_key("products") {
        return Err(Error::input(format!("{recipe} has [products] already"))
            .help(format!("remove it, or compare it with this:\n{table}")));
    }
    let mut text = format!("{}\n\n{table}", document.text().trim_end());
    if fs_err::read(path)?.contains(&b'\r') {
        text = text.replace('\n', "\r\n");
    }
    files::write_atomically(path, |file| file.write_all(text.as_bytes()))?;
    Ok(table)
}

fn libraries(system: System, files: &[PackedFile]) -> BTreeSet<String> {
    let name = |path: &str| {
        let file = file_name(path);
        let stem = file.strip_prefix("lib").unwrap_or(file).split('.').next()?;
        // A DLL has its version after a hyphen, but a number there can be part of the name too.
        let unversioned = stem.rsplit_once('-').filter(|_| system == System::WindowsMingw).map(|(name, _)| name);
        unversioned.into_iter().chain([stem]).find(|name| is_library(path, name, system)).map(str::to_owned)
    };
    files.iter().map(PackedFile::path).filter(|path| is_shared_library_name(path)).filter_map(name).collect()
}

fn executables(system: System, files: &[PackedFile]) -> BTreeSet<String> {
    let programs = files.iter().filter(|file| !matches!(file, PackedFile::File { executable: false, .. }));
    let in_bin =
        programs.map(PackedFile::path).filter(|path| folder_of(path) == "bin" && !is_shared_library_name(path));
    let names = in_bin.filter_map(|path| file_name(path).strip_suffix(system.executable_suffix()));
    names.filter(|name| name.parse::<crate::util::names::Name>().is_ok()).map(str::to_owned).collect()
}

fn headers(_: System, files: &[PackedFile]) -> BTreeSet<String> {
    let inside = files.iter().filter_map(|file| file.path().strip_prefix("include/"));
    let top: BTreeSet<String> =
        inside.map(|path| format!("include/{}", path.split('/').next().unwrap_or(path))).collect();
    if top.len() > MAX_HEADERS { ["include".to_owned()].into() } else { top }
}
