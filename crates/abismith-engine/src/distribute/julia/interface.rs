//! What a build's libraries offer and need, as the binaries themselves say.

use std::collections::BTreeSet;

use abismith_abi::binary::{self, Binary, BinaryKind, FileStore, Visibility};
use abismith_abi::diagnose::{is_interface, is_system_library};
use abismith_abi::file_names::{file_name, is_debug_file, is_library_name};
use abismith_abi::symbol::StandardLibrary;
use abismith_abi::symbol::{CxxName, Mangling, readable};
use abismith_platform::System;

use crate::build::audit::is_for_loading;
use crate::build::package::recorded::RecordedManifest;
use crate::util::files::{FileContent, Node, Tree};

#[derive(Default)]
pub(super) struct Interface {
    /// The first sign that its API is not pure C, or that this cannot be told.
    impurity: Option<String>,
    /// The libraries that it asks the loader for and does not hold, each with whether a system has it.
    needed: BTreeSet<(String, bool)>,
}

fn impurity(path: &str, binary: &Binary<'_>) -> Option<String> {
    if let Some(reason) = binary.not_inspected {
        return Some(format!("{path} cannot be inspected: {reason}"));
    }
    binary.exports().filter(|symbol| symbol.visibility == Visibility::Public).find_map(|symbol| {
        if symbol.is_ordinal_only() {
            return Some(format!("{path} has an export with no name, which may be C++"));
        }
        Mangling::of(symbol.name)?;
        // Microsoft's compiler gives the string literals of an object mangled names, even in C.
        let is_cxx = CxxName::parse(symbol.name).map_or(binary.is_linked(), |name| is_interface(symbol, &name));
        is_cxx.then(|| format!("{path} exports the C++ name {}", readable(symbol.name)))
    })
}

/// Julia can load only shared libraries, so static ones count only in a package that has nothing else.
pub(super) fn of(tree: &Tree) -> Interface {
    let (mut interface, mut of_static, mut has_shared) = (Interface::default(), None, false);
    let own: BTreeSet<String> = tree.0.keys().map(|path| file_name(path).to_lowercase()).collect();
    for (path, node) in tree.0.iter().filter(|(path, _)| !is_debug_file(path)) {
        let (Node::File { content: FileContent::Disk(file), .. }, store) = (node, FileStore::default()) else {
            continue;
        };
        let read = store.map(file).and_then(|data| match binary::is_binary(data) || is_for_loading(path) {
            true => store.parse(path.as_ref(), data),
            false => Ok(None),
        });
        let contents = match read {
            Ok(Some(contents)) => contents,
            _ if is_for_loading(path) || read.is_err() && is_library_name(path) => {
                interface.impurity.get_or_insert_with(|| format!("{path} cannot be read as a library"));
                continue;
            }
            _ => continue,
        };
        for (_, binary) in contents.binaries() {
            match binary.kind {
                BinaryKind::SharedLibrary => {
                    has_shared = true;
                    interface.impurity = interface.impurity.take().or_else(|| impurity(path, binary));
                    let outside = binary.needed.iter().filter(|it| !own.contains(&file_name(it.name).to_lowercase()));
                    let described =
                        outside.map(|it| (file_name(it.name).to_owned(), is_system_library(binary.format, it.name)));
                    interface.needed.extend(described);
                }
                BinaryKind::Program => {}
                _ => of_static = of_static.or_else(|| impurity(path, binary)),
            }
        }
    }
    interface.impurity = interface.impurity.or(of_static.filter(|_| !has_shared));
    interface
}

impl Interface {
    /// Why Julia cannot be offered the build. Its C++ is GCC's everywhere but on macOS and the BSDs.
    pub(super) fn refusal(&self, manifest: &RecordedManifest) -> Option<String> {
        let julias = match manifest.platform.system() {
            System::MacOs | System::FreeBsd | System::OpenBsd => StandardLibrary::Libcxx,
            _ => StandardLibrary::Libstdcxx,
        };
        let ours = &manifest.abi.cxx_library;
        let clash = match manifest.platform.system() {
            System::WindowsMsvc => "it uses Microsoft's C++ ABI and Julia MinGW's".to_owned(),
            _ if ours.kind != Some(julias) => format!("it uses {} and Julia {julias}", ours.name()),
            _ => return None,
        };
        self.impurity.as_ref().map(|impurity| format!("{clash}, so its API must be pure C, but {impurity}"))
    }

    /// What must be loaded before its libraries are, as each artifact has a folder of its own.
    pub(super) fn imports(&self, manifest: &RecordedManifest) -> Vec<String> {
        let is_compilers =
            |name: &str| manifest.compiler_runtimes.iter().any(|it| it.libraries.contains(&name.to_lowercase()));
        self.needed
            .iter()
            .filter(|(name, is_systems)| !is_systems || is_compilers(name))
            .map(|(name, _)| name.clone())
            .collect()
    }
}
