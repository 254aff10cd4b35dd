//! Finds a recipe's products among the installed files, under each system's names for them.

use abismith_abi::diagnose::{Code, Finding};
use abismith_common::suggest;
use abismith_platform::System;
use serde::{Deserialize, Serialize};

use super::PackedFile;
use crate::recipe::Products;
use crate::util::files::{FileMode, Node, Tree};
use crate::util::names::Name;

/// Each product's name and its path in the prefix, in the recipe's order.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LocatedProducts {
    pub libraries: indexmap::IndexMap<String, String>,
    pub executables: indexmap::IndexMap<String, String>,
    pub files: Vec<String>,
    /// For a file that was found under another path, the recipe's entry.
    #[serde(default, skip_serializing_if = "indexmap::IndexMap::is_empty")]
    pub found_for: indexmap::IndexMap<String, String>,
}

/// The products among a tarball's files.
pub fn locate_packed(products: &Products, system: System, files: &[PackedFile]) -> LocatedProducts {
    let mut tree = Tree::default();
    for file in files {
        match file {
            PackedFile::File { path, .. } => tree.add_file(path, Vec::new(), FileMode::Plain),
            PackedFile::Link { path, link } => _ = tree.0.insert(path.clone(), Node::Link(link.clone())),
        }
    }
    locate(products, system, &tree).0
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
    // Each folder and file name to try, in order of preference.
    let places = |name: &Name, usual_folder: &str, usual_names: &[String]| {
        let search = products.find.get(&**name).cloned().unwrap_or_default();
        let folders = [usual_folder.to_owned()].into_iter().chain(search.folders.iter().map(ToString::to_string));
        let names = [usual_names, &search.names].concat();
        Vec::from_iter(folders.flat_map(|folder| names.iter().map(move |name| (folder.clone(), name.clone()))))
    };
    for name in &products.libraries {
        let (folder, extension) = (system.library_folder(), system.library_extension());
        // The shortest name is the one with no version in it.
        let shortest = |(folder, stem): &(String, String)| {
            let fits = |path: &&&str| file_in(folder, path).is_some_and(|file| is_library_file(file, stem, system));
            installed.iter().filter(fits).min_by_key(|path| path.len())
        };
        let usual = installed.iter().filter(|path| is_library(path, name, system)).min_by_key(|path| path.len());
        match usual.or_else(|| places(name, folder, &stems(name, system)).iter().find_map(shortest)) {
            Some(path) => _ = located.libraries.insert(name.to_string(), (*path).to_owned()),
            None => missing("library", name, &format!("{folder}/lib{name}.{extension}")),
        }
    }
    for name in &products.executables {
        let path = format!("bin/{name}{}", system.executable_suffix());
        let is_at = |(folder, stem): &(String, String), path: &&str| {
            file_in(folder, path).is_some_and(|file| {
                file.strip_suffix(system.executable_suffix()) == Some(stem) || file == stem && stem != &**name
            })
        };
        match places(name, "bin", &[name.to_string()])
            .iter()
            .find_map(|place| installed.iter().find(|path| is_at(place, path)))
        {
            Some(found) => _ = located.executables.insert(name.to_string(), (*found).to_owned()),
            None => missing("executable", name, &path),
        }
    }
    for path in &products.files {
        let is_there = |path: &&str| {
            let mut rests = installed.iter().filter_map(|other| other.strip_prefix(path));
            rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let others = products.find.get(&**path).into_iter().flat_map(|search| &search.names).map(String::as_str);
        match [&**path].into_iter().chain(others).find(is_there) {
            Some(found) => {
                located.files.push(found.to_owned());
                located.found_for.extend((found != &**path).then(|| (found.to_owned(), path.to_string())));
            }
            None => missing("file", path.file_name(), path),
        }
    }
    (located, findings)
}

/// `libz.so`, `libz.so.1.3`, `libz.1.dylib`, `z.dll` and `libz-1.dll` are all the library `z`.
pub fn is_library(path: &str, name: &str, system: System) -> bool {
    let file = path.strip_prefix(system.library_folder()).and_then(|rest| rest.strip_prefix('/'));
    file.is_some_and(|file| stems(name, system).iter().any(|stem| is_library_file(file, stem, system)))
}

fn file_in<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    if folder == "." { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

fn stems(name: &str, system: System) -> Vec<String> {
    [format!("lib{name}")].into_iter().chain(system.is_windows().then(|| name.to_owned())).collect()
}

/// `stem` may also be a whole file name.
fn is_library_file(file: &str, stem: &str, system: System) -> bool {
    let is_version = |text: &str| {
        text.is_empty() || text.starts_with(['.', '-']) && text.chars().all(|c| c.is_ascii_digit() || ".-".contains(c))
    };
    let extension = format!(".{}", system.library_extension());
    let parts = file.strip_prefix(stem).and_then(|ending| ending.split_once(&extension));
    file == stem && file.contains(&extension)
        || parts.is_some_and(|(before, after)| is_version(before) && is_version(after))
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
