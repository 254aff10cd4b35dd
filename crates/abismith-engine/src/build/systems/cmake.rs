//! CMake, whose toolchain file comes with the toolchain.

use crate::recipe::{BuildOptions, OptionValue};
use crate::toolchain::quoted;
use crate::toolchain::sandbox::layout::{BUILD_TREE, CMAKE_TOOLCHAIN, PREFIX};

pub(super) fn commands(options: &BuildOptions) -> String {
    let ours = [
        ("CMAKE_TOOLCHAIN_FILE", CMAKE_TOOLCHAIN),
        ("CMAKE_BUILD_TYPE", "Release"),
        ("CMAKE_INSTALL_PREFIX", PREFIX),
        // Without a type, a project that declares this as a path would make it absolute.
        ("CMAKE_INSTALL_LIBDIR:PATH", "lib"),
        ("BUILD_SHARED_LIBS", "ON"),
    ];
    let theirs = options.iter().map(|(name, value)| match value {
        OptionValue::Switch(on) => format!("-D{name}={}", if *on { "ON" } else { "OFF" }),
        OptionValue::Text(text) => format!("-D{name}={text}"),
        OptionValue::List(items) => format!("-D{name}={}", items.join(";")),
    });
    let settings = quoted(ours.iter().map(|(name, value)| format!("-D{name}={value}")).chain(theirs));
    format!(
        "cmake -S . -B {BUILD_TREE} -G Ninja -Wno-unused-cli {settings}\n\
         in-parallel ninja -C {BUILD_TREE}\n\
         cmake --install {BUILD_TREE}\n"
    )
}
