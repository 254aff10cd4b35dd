//! Where things are inside the sandbox.
//!
//! These paths end up in build scripts, and so in cache keys: changing one rebuilds every package. Platform files and
//! embedded scripts spell some of them too.

/// The writable folder of a job. BinaryBuilder has the same paths under it.
pub(crate) const WORKSPACE: &str = "/workspace";
/// Where a build installs to, and finds its dependencies.
pub(crate) const PREFIX: &str = "/workspace/destdir";
pub(crate) const SOURCE_TREE: &str = "/workspace/srcdir";
pub(crate) const BUILD_TREE: &str = "/workspace/build";
/// The host dependencies.
pub(crate) const HOST_PREFIX: &str = "/opt/host-prefix";
/// Copies of the toolchain files, which a script may edit.
pub(crate) const EDITABLE_FILES: &str = "/workspace/toolchain";
/// The lists of sources for SYCL device libraries.
pub(crate) const DEVICE_LIBRARY_LISTS: &str = "/workspace/device-libraries";
/// Holds a folder for each dependency.
pub(crate) const DEPENDENCIES: &str = "/deps";

/// The locked package with the shell and the usual utilities.
pub(crate) const TOOLS: &str = "/opt/tools";
pub(crate) const TOOLS_BIN: &str = "/opt/tools/bin";
/// The target's C library.
pub(crate) const SYSROOT: &str = "/opt/sysroot";
/// The C library that the tools run on, if that is not the target's.
pub(crate) const HOST_SYSROOT: &str = "/opt/host-sysroot";
pub(crate) const MSVC_SDK: &str = "/opt/msvc-sdk";
pub(crate) const MACOS_SDK: &str = "/opt/macos-sdk";
/// Headers and libraries that a toolchain's `setup.sh` builds, and the files that it builds them from.
pub(crate) const RUNTIME: &str = "/opt/runtime";
pub(crate) const RUNTIME_SOURCES: &str = "/opt/runtime-sources";
/// Where a compiler's wrapper asks for a part of the runtime that is not made yet.
pub(crate) const PART_REQUESTS: &str = "/opt/part-requests";

/// The compiler wrappers and other files that are generated for a toolchain.
pub(crate) const TOOLCHAIN: &str = "/opt/toolchain";
pub(crate) const TOOLCHAIN_BIN: &str = "/opt/toolchain/bin";
pub(crate) const CMAKE_TOOLCHAIN: &str = "/opt/toolchain/toolchain.cmake";
pub(crate) const WATCH_LINK: &str = "/opt/toolchain/watch-link";

/// The files that are generated for a build system, such as Meson's cross file.
pub(crate) const BUILD_SYSTEM: &str = "/opt/system";
pub(crate) const HOST_CC: &str = "/opt/system/bin/host-cc";
pub(crate) const HOST_CXX: &str = "/opt/system/bin/host-c++";
pub(crate) const HOST_AR: &str = "/opt/system/bin/host-ar";
pub(crate) const BUILD_SCRIPT: &str = "/opt/build.sh";
/// The pipe that holds the build's job tokens.
pub(crate) const JOBSERVER: &str = "/opt/jobserver";
/// The objects of the recipe's earlier builds.
pub(crate) const COMPILER_CACHE: &str = "/opt/compiler-cache";
/// The crates that a `Cargo.lock` names.
pub(crate) const CRATES: &str = "/opt/crates";
/// The modules that a `go.sum` names, laid out as a proxy.
pub(crate) const GO_MODULES: &str = "/opt/go-modules";
/// Where the wrappers record failed links, and the script that makes `bash` watch for them.
pub(crate) const LINK_RECORDS: &str = "/opt/links";
pub(crate) const LINK_WATCHER: &str = "/opt/watch.sh";

/// The patch that is being applied.
pub(crate) const PATCH_FILE: &str = "/opt/patch";
/// The sources before a user's edits, for `shell --save-patch`.
pub(crate) const PRISTINE_SOURCES: &str = "/opt/pristine";
/// Copies of the binaries whose debug information is being split off.
pub(crate) const DEBUG_COPIES: &str = "/opt/debug";

pub(crate) const QEMU: &str = "/opt/qemu";
pub(crate) const WINE_PREFIX: &str = "/wine/prefix";
pub(crate) const WINE_TEMPLATE: &str = "/wine/template";

/// Where a locked package of a toolchain or a build system is mounted.
pub(crate) fn package(name: &str) -> String {
    format!("/opt/{name}")
}

/// Where a part of a toolchain's runtime is mounted.
pub(crate) fn part(name: &str) -> String {
    format!("/opt/parts/{name}")
}

/// Where a recipe's dependency is mounted. The prefix has links to its files.
pub(crate) fn dependency(name: &str) -> String {
    format!("{DEPENDENCIES}/{name}")
}

/// Where BinaryBuilder has a toolchain, and its wrappers. Its scripts name these folders.
pub(crate) fn binarybuilder_folders(target: &str, full_target: &str) -> [String; 2] {
    [format!("/opt/{target}"), format!("/opt/bin/{full_target}")]
}

/// The recipes that are being imported, the stand-in for BinaryBuilder, and what that writes.
pub(crate) const IMPORTED_TREE: &str = "/opt/recipes";
pub(crate) const IMPORT_PROGRAM: &str = "/opt/import";
pub(crate) const IMPORT_RESULTS: &str = "/opt/results";
