//! Finds a recipe's products among the installed files, under each system's names for them.

use abismith_abi::diagnose::{Code, Finding};
use abismith_common::suggest;
use abismith_platform::System;
use serde::{Deserialize, Serialize};

use crate::recipe::Products;
use crate::util::files::Tree;

/// Each product's name and its path in the prefix, in the recipe's order.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LocatedProducts {
    pub libraries: indexmap::IndexMap<String, String>,
    pub executables: indexmap::IndexMap<String, String>,
    pub files: Vec<String>,
}

/// The products that are there, and a finding for each that is not.
pub fn locate(products: &Products, system: System, tree: &Tree) -> (LocatedProducts, Vec<Finding>) {
    let installed: Vec<&str> = tree.0.keys().map(String::as_str).filter(|path| tree.resolves(path)).collect();
    let (mut located, mut findings) = (LocatedProducts::default(), Vec::new());
    let mut missing = |kind: &str, name: &str, expected: &str| {
        let file_name = expected.rsplit('/').next().unwrap_or_default();
        let elsewhere = installed.iter().copied().find(|path| path.rsplit('/').next() == Some(file_name));
        let near = elsewhere.or_else(|| suggest::closest(expected, installed.iter().copied()));
        let message = format!("the build did not install the {kind} `{name}`, as {expected}");
        findings.push(Finding::error(Code::MissingProduct, expected, message).help(match near {
            Some(path) => format!("it did install {path}"),
            None => {
                "install it under $prefix, as a file or a link to one there, or take it out of [products]".to_owned()
            }
        }));
    };
    for name in &products.libraries {
        let (folder, extension) = (system.library_folder(), system.library_extension());
        // The shortest name is the one with no version in it.
        match installed.iter().filter(|path| is_library(path, name, system)).min_by_key(|path| path.len()) {
            Some(path) => _ = located.libraries.insert(name.to_string(), (*path).to_owned()),
            None => missing("library", name, &format!("{folder}/lib{name}.{extension}")),
        }
    }
    for name in &products.executables {
        let path = format!("bin/{name}{}", system.executable_suffix());
        if installed.contains(&path.as_str()) {
            located.executables.insert(name.to_string(), path);
        } else {
            missing("executable", name, &path);
        }
    }
    for path in &products.files {
        let is_at_or_under =
            |other: &&str| other.strip_prefix(&**path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if installed.iter().any(is_at_or_under) {
            located.files.push(path.to_string());
        } else {
            missing("file", path.file_name(), path);
        }
    }
    (located, findings)
}

/// `libz.so`, `libz.so.1.3`, `libz.1.dylib`, `z.dll` and `libz-1.dll` are all the library `z`.
pub fn is_library(path: &str, name: &str, system: System) -> bool {
    let Some(file) = path.strip_prefix(system.library_folder()).and_then(|rest| rest.strip_prefix('/')) else {
        return false;
    };
    let bare = system.is_windows().then_some(file);
    file.strip_prefix("lib").into_iter().chain(bare).filter_map(|file| file.strip_prefix(name)).any(|ending| {
        let is_version = |text: &str| {
            text.is_empty()
                || text.starts_with(['.', '-']) && text.chars().all(|c| c.is_ascii_digit() || ".-".contains(c))
        };
        let parts = ending.split_once(&format!(".{}", system.library_extension()));
        parts.is_some_and(|(before, after)| is_version(before) && is_version(after))
    })
}

/// The import library that a caller on `system` would link for a DLL, if one is installed.
pub fn import_library<'a>(name: &str, system: System, installed: &[&'a str]) -> Option<&'a str> {
    let mut candidates = [format!("lib/{name}.lib"), format!("lib/lib{name}.lib"), format!("lib/lib{name}.dll.a")];
    if system == System::WindowsMingw {
        candidates.rotate_right(1);
    }
    candidates.iter().find_map(|candidate| installed.iter().copied().find(|path| path == candidate))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_may_have_a_version_but_no_other_addition() {
        for (path, system, expected) in [
            ("lib/libz.so.1.3", System::LinuxGlibc, true),
            ("lib/libz.1.dylib", System::MacOs, true),
            ("bin/libz-1.dll", System::WindowsMingw, true),
            ("bin/z.dll", System::WindowsMsvc, true),
            ("lib/z.so", System::LinuxGlibc, false),
            ("lib/libz3.so", System::LinuxGlibc, false),
            ("lib/libz.so.debug", System::LinuxGlibc, false),
            ("bin/libz.dll.a", System::WindowsMingw, false),
        ] {
            assert_eq!(is_library(path, "z", system), expected, "{path}");
        }
    }
}
