//! The script that a build runs, and the variables that it gets.

use std::collections::BTreeMap;

use crate::recipe::{Method, OptionValue, Resolved};
use crate::toolchain::{CMAKE_TOOLCHAIN, PREFIX, Toolchain, quoted, runs_natively};

pub(super) const SOURCE_TREE: &str = "/workspace/srcdir";
const BUILD_TREE: &str = "/workspace/build";

pub(super) fn text(recipe: &Resolved) -> String {
    match &recipe.method {
        Method::Script { script } => script.clone(),
        Method::Cmake { options } => {
            let ours = [
                ("CMAKE_TOOLCHAIN_FILE", CMAKE_TOOLCHAIN),
                ("CMAKE_BUILD_TYPE", "Release"),
                ("CMAKE_INSTALL_PREFIX", PREFIX),
                ("CMAKE_INSTALL_LIBDIR", "lib"),
                ("BUILD_SHARED_LIBS", "ON"),
                // CMake 4 refuses projects that ask for anything older.
                ("CMAKE_POLICY_VERSION_MINIMUM", "3.5"),
            ];
            let theirs = options.iter().map(|(name, value)| match value {
                OptionValue::Switch(on) => format!("-D{name}={}", if *on { "ON" } else { "OFF" }),
                OptionValue::Text(text) => format!("-D{name}={text}"),
                OptionValue::List(items) => format!("-D{name}={}", items.join(";")),
            });
            let settings = quoted(ours.iter().map(|(name, value)| format!("-D{name}={value}")).chain(theirs));
            format!(
                "cmake -S . -B {BUILD_TREE} -G Ninja -Wno-unused-cli {settings}\n\
                 cmake --build {BUILD_TREE} --parallel \"$JOBS\"\n\
                 cmake --install {BUILD_TREE}\n"
            )
        }
    }
}

/// Those in lower case are BinaryBuilder's. The number of cores is set apart, as it must not be in a cache key.
pub(super) fn variables(recipe: &Resolved, toolchain: &Toolchain) -> BTreeMap<String, String> {
    let (platform, system) = (&recipe.platform, recipe.platform.system());
    let mut variables: BTreeMap<String, String> = [
        ("PREFIX", PREFIX.to_owned()),
        ("TARGET", platform.to_string()),
        ("WORKSPACE", "/workspace".to_owned()),
        ("CMAKE_TARGET_TOOLCHAIN", CMAKE_TOOLCHAIN.to_owned()),
        ("PKG_CONFIG_LIBDIR", format!("{PREFIX}/lib/pkgconfig:{PREFIX}/share/pkgconfig")),
        ("prefix", PREFIX.to_owned()),
        ("bindir", format!("{PREFIX}/bin")),
        ("libdir", format!("{PREFIX}/{}", system.library_folder())),
        ("includedir", format!("{PREFIX}/include")),
        ("target", platform.to_string()),
        ("nbits", platform.arch().bits().to_string()),
        ("dlext", system.library_extension().to_owned()),
        ("exeext", system.executable_suffix().to_owned()),
    ]
    .into_iter()
    .chain(runs_natively(platform).then(|| ("LD_LIBRARY_PATH", library_path(toolchain))))
    .map(|(name, value)| (name.to_owned(), value))
    .collect();
    variables.extend(recipe.env.iter().map(|(name, value)| (name.to_string(), value.clone())));
    variables
}

pub(super) fn library_path(toolchain: &Toolchain) -> String {
    toolchain.runtime_path.iter().fold(format!("{PREFIX}/lib"), |path, folder| format!("{path}:{folder}"))
}
