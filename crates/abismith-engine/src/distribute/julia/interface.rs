//! What a build's libraries export and need, read from the binaries themselves.

use std::collections::BTreeSet;

use abismith_abi::binary::{self, Binary, BinaryKind, FileStore, Visibility};
use abismith_abi::diagnose::{CLibrary, is_interface, is_system_library};
use abismith_abi::file_names::{file_name, is_debug_file, is_library_name};
use abismith_abi::symbol::StandardLibrary;
use abismith_abi::symbol::{CxxName, Mangling, readable};
use abismith_platform::{Arch, System};

use crate::build::audit::is_loadable_library;
use crate::build::package::recorded::RecordedManifest;
use crate::util::files::{FileContent, Node, Tree};

#[derive(Default)]
pub(super) struct Interface {
    /// The first evidence that the API is not pure C, or that this cannot be determined.
    impurity: Option<String>,
    /// The libraries that the build needs and does not contain, each with whether it is a system library.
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
        Mangling::from_symbol(symbol.name)?;
        // Microsoft's compiler gives the string literals of an object mangled names, even in C.
        let is_cxx = CxxName::parse(symbol.name).map_or(binary.is_linked(), |name| is_interface(symbol, &name));
        is_cxx.then(|| format!("{path} exports the C++ name {}", readable(symbol.name)))
    })
}

/// Julia can load only shared libraries, so static ones count only in a package that has nothing else.
pub(super) fn inspect(tree: &Tree) -> Interface {
    let (mut interface, mut static_impurity, mut has_shared) = (Interface::default(), None, false);
    let own: BTreeSet<String> = tree.0.keys().map(|path| file_name(path).to_lowercase()).collect();
    for (path, node) in tree.0.iter().filter(|(path, _)| !is_debug_file(path)) {
        let (Node::File { content: FileContent::Disk(file), .. }, store) = (node, FileStore::default()) else {
            continue;
        };
        let read = store.map(file).and_then(|data| match binary::is_binary(data) || is_loadable_library(path) {
            true => store.parse(path.as_ref(), data),
            false => Ok(None),
        });
        let contents = match read {
            Ok(Some(contents)) => contents,
            _ if is_loadable_library(path) || read.is_err() && is_library_name(path) => {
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
                _ => static_impurity = static_impurity.or_else(|| impurity(path, binary)),
            }
        }
    }
    interface.impurity = interface.impurity.or(static_impurity.filter(|_| !has_shared));
    interface
}

impl Interface {
    /// Why Julia cannot use the build. Julia uses GCC's C++ library everywhere but on macOS and the BSDs.
    pub(super) fn unusable_reason(&self, manifest: &RecordedManifest) -> Option<String> {
        let julia_library = match manifest.platform.system() {
            System::MacOs | System::FreeBsd | System::OpenBsd => StandardLibrary::Libcxx,
            _ => StandardLibrary::Libstdcxx,
        };
        let ours = &manifest.abi.cxx_library;
        // Windows would give the build the copy that Julia has loaded, whatever its own API is.
        if manifest.abi.c_library == CLibrary::Ucrt && self.needed.iter().any(|(name, _)| name == "libstdc++-6.dll") {
            let reason = "it imports libstdc++-6.dll for the UCRT, and aborts or hangs on Julia's, which is for msvcrt";
            return Some(format!("{reason}; set `crt = \"msvcrt\"` under [build], or link it with -static-libstdc++"));
        }
        let clash = match manifest.platform.system() {
            System::WindowsMsvc => "it uses Microsoft's C++ ABI and Julia uses MinGW's".to_owned(),
            _ if ours.kind != Some(julia_library) => format!("it uses {} and Julia {julia_library}", ours.name()),
            _ => return None,
        };
        let has_choice = manifest.platform.system().is_linux()
            || manifest.platform.system() == System::WindowsMingw && manifest.platform.arch() != Arch::Aarch64;
        let advice = if has_choice { "; set `cxx-library = \"libstdc++\"` under [build]" } else { "" };
        self.impurity.as_ref().map(|impurity| format!("{clash}, so its API must be pure C, but {impurity}{advice}"))
    }

    /// The libraries to load before the build's own, because each artifact is in a separate folder.
    pub(super) fn imports(&self, manifest: &RecordedManifest) -> Vec<String> {
        let is_compiler_runtime =
            |name: &str| manifest.compiler_runtimes.iter().any(|it| it.libraries.contains(&name.to_lowercase()));
        self.needed
            .iter()
            .filter(|(name, is_system)| !is_system || is_compiler_runtime(name))
            .map(|(name, _)| name.clone())
            .collect()
    }
}
