//! Checks that the Python of a wheel's tag can import the wheel's extension modules.

use abismith_abi::binary::{Binary, BinaryFormat};
use abismith_abi::diagnose::{Code, Finding};
use abismith_abi::file_names::{file_name, is_shared_library_name};

use crate::build::audit::package::AuditedPackage;
use crate::util::files::Node;

/// A file such as `one/_core.cpython-312-x86_64-linux-gnu.so`.
struct ModuleName<'p> {
    /// The path up to the first dot of the file's name.
    stem: &'p str,
    /// Such as `312`.
    release: Option<&'p str>,
}

impl<'p> ModuleName<'p> {
    /// A plain `.so` may be any library, so it does not count.
    fn of(path: &'p str) -> Option<Self> {
        let (_, suffix) = file_name(path).split_once('.')?;
        let (tag, extension) = suffix.rsplit_once('.').unwrap_or(("", suffix));
        let release = tag.strip_prefix("cpython-").or_else(|| tag.strip_prefix("cp")).map(release_at_start);
        let is_module = extension == "pyd" || extension == "so" && (release.is_some() || tag == "abi3");
        is_module.then(|| Self { stem: &path[..path.len() - suffix.len() - 1], release })
    }
}

pub(super) fn release_at_start(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default()
}

pub(super) fn is_python_module(binary: &Binary<'_>) -> bool {
    binary.exports().any(|symbol| symbol.name.trim_start_matches('_').starts_with("PyInit"))
}

/// The release in a name such as `python312.dll`.
pub(super) fn release_of_python_dll(name: &str) -> Option<String> {
    let lower = name.to_ascii_lowercase();
    let release = release_at_start(lower.strip_prefix("python")?.strip_suffix(".dll")?);
    (!release.is_empty()).then(|| release.to_owned())
}

/// `release` is the one CPython that the wheel is for, if its tag names one. `reported` has the unreadable files.
pub(super) fn check(package: &AuditedPackage<'_>, release: Option<&str>, reported: &[Finding]) -> Vec<Finding> {
    let modules: Vec<_> = package.tree.0.keys().filter_map(|path| Some((path, ModuleName::of(path)?))).collect();
    let is_other = |found: &&str| release.is_some_and(|release| release != *found);
    let mut findings = Vec::new();
    for (path, name) in &modules {
        let error = |problem: String| Finding::build_error(Code::PythonModule, path, format!("{path} {problem}"));
        let for_other = |found: &str| {
            error(format!("is for cp{found}, but the wheel's tag is cp{}", release.unwrap_or_default()))
                .help("build the wheel from a clean folder, with the Python that its tag names")
        };
        let binary = package.binaries.iter().find(|file| file.path == **path).and_then(|file| file.linked());
        if let Some(found) = name.release.filter(is_other) {
            let has_twin = modules.iter().any(|(_, it)| it.stem == name.stem && it.release.filter(is_other).is_none());
            findings.extend((!has_twin).then(|| for_other(found)));
        } else if let Some(binary) = binary {
            let of_dll = binary.needed.iter().filter_map(|needed| release_of_python_dll(needed.name));
            findings.extend(of_dll.filter(|it| it != "3" && is_other(&it.as_str())).map(|found| for_other(&found)));
            findings.extend(without_init_function(path, file_name(name.stem), binary));
        } else if reported.iter().all(|finding| finding.file != **path) {
            findings.extend(
                matches!(package.tree.0[*path], Node::File { .. }).then(|| {
                    error("is not a binary".to_owned()).help("if it is a Git LFS pointer, run `git lfs pull`")
                }),
            );
        }
    }
    findings.extend(package.tree.0.iter().filter_map(|(path, node)| linked_library(path, node)));
    findings
}

fn without_init_function(path: &str, module: &str, binary: &Binary<'_>) -> Option<Finding> {
    let prefix = if binary.format == BinaryFormat::MachO { "_" } else { "" };
    let functions = ["PyInit_", "PyModExport_", "init"].map(|start| format!("{prefix}{start}{module}"));
    let has_it = binary.exports().any(|symbol| functions.iter().any(|function| function == symbol.name));
    // A library for `ctypes` is often named like a module, and calls nothing of Python's.
    let uses_python = binary.imports().any(|symbol| symbol.name.trim_start_matches('_').starts_with("PyModule"));
    (uses_python && !has_it && module.is_ascii() && module != "__init__").then(|| {
        Finding::build_error(Code::PythonModule, path, format!("{path} does not export PyInit_{module}"))
            .help("give the file the name that it was compiled with, and declare that function with PyMODINIT_FUNC")
            .warning()
    })
}

fn linked_library(path: &str, node: &Node) -> Option<Finding> {
    (matches!(node, Node::Link(_)) && is_shared_library_name(path)).then(|| {
        Finding::build_error(Code::BrokenLink, path, format!("{path} is a symbolic link, which a wheel cannot have"))
            .note("pip installs it as a text file that holds the link's target")
            .help("put the library in the wheel once, under its SONAME")
    })
}
