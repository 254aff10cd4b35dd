//! Detects a source tree's build system and, where possible, its name and version.

use abismith_abi::file_names::{file_name, folder_of};
use abismith_common::Mounts;
use regex::Regex;

use crate::util::files::Tree;

const LARGEST_BUILD_FILE: u64 = 1 << 20;
/// Where a project has several, the one that cross-compiles best comes first.
const SYSTEMS: [(&str, &str); 9] = [
    ("CMakeLists.txt", "cmake"),
    ("meson.build", "meson"),
    ("Cargo.toml", "cargo"),
    ("go.mod", "go"),
    ("configure.ac", "autotools"),
    ("configure", "autotools"),
    ("GNUmakefile", "make"),
    ("Makefile", "make"),
    ("makefile", "make"),
];
/// Folders whose build files do not build the project itself.
const IGNORED_FOLDERS: [&str; 13] = [
    "test",
    "tests",
    "example",
    "examples",
    "doc",
    "docs",
    "contrib",
    "third_party",
    "vendor",
    "subprojects",
    "fuzz",
    "bench",
    "benchmarks",
];

pub(super) struct Project {
    pub(super) system: &'static str,
    /// Empty for the top of the source tree.
    pub(super) folder: String,
    pub(super) name: Option<String>,
    pub(super) version: Option<String>,
}

pub(super) fn detect(tree: &Tree, files: &Mounts) -> Option<Project> {
    let candidates =
        tree.0.keys().filter_map(|path| {
            let rank = SYSTEMS.iter().position(|(name, _)| *name == file_name(path))?;
            let parts: Vec<&str> = folder_of(path).split('/').filter(|part| !part.is_empty()).collect();
            // Some projects keep a CMake build in a folder of that name, beside a plain Makefile.
            let is_main = parts.iter().all(|part| ["build", "cmake"].contains(part));
            let depth = if is_main && (rank == 0 || parts.is_empty()) { 0 } else { parts.len() };
            (depth <= 1 && !parts.iter().any(|part| IGNORED_FOLDERS.contains(part) || part.starts_with('.')))
                .then_some((depth, rank, parts.len(), path))
        });
    let (_, rank, _, path) = candidates.min()?;
    let (system, text) = (SYSTEMS[rank].1, files.text(path, LARGEST_BUILD_FILE).unwrap_or_default());
    let (name, version) = match system {
        "cmake" => {
            (r#"(?im)^\s*project\s*\(\s*"?([\w.+-]+)"#, r#"(?im)^\s*project\s*\([^)]*?\bVERSION\s+"?(\d[\w.]*)"#)
        }
        "meson" => (r"(?m)^project\s*\(\s*'([\w.+-]+)'", r"(?m)^project\s*\([^)]*?\bversion\s*:\s*'(\d[\w.]*)'"),
        "cargo" => (r#"(?m)^name\s*=\s*"([\w-]+)""#, r#"(?m)^version\s*=\s*"(\d[\w.-]*)""#),
        // A go.mod has no version, and the name of a major version is no name.
        "go" => (r"(?m)^module\s+(?:\S+?/)??([\w.-]+)(?:/v\d+)?\s*$", r"\b\B()"),
        "autotools" => (r"AC_INIT\(\s*\[?([\w.+-]+)\]?\s*,", r"AC_INIT\([^,)]*,\s*\[?(\d[\w.]*)"),
        _ => (r"(?m)^(?:NAME|PROJECT)\s*[:?]?=\s*([\w.+-]+)", r"(?m)^VERSION\s*[:?]?=\s*(\d[\w.]*)"),
    };
    let find = |pattern: &str| Some(Regex::new(pattern).expect("it is well formed").captures(&text)?[1].to_owned());
    Some(Project { system, folder: folder_of(path).to_owned(), name: find(name), version: find(version) })
}
