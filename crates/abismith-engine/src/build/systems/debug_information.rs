//! Makes a build emit and keep debug information, whichever flags its recipe or its project chooses.

use super::Setup;
use crate::recipe::ResolvedRecipe;
use crate::toolchain::Toolchain;
use crate::toolchain::sandbox::layout::{BUILD_SYSTEM, TOOLCHAIN_BIN};
use crate::util::files::FileMode;

/// Each compiler, its usual other name, its variable and CMake's name for its language.
const COMPILERS: [(&str, &str, &str, &str); 3] =
    [("cc", "gcc", "CC", "C"), ("c++", "g++", "CXX", "CXX"), ("gfortran", "f77", "FC", "Fortran")];

/// Variables such as `CFLAGS` are not enough, as a recipe, a Makefile or a `CMakeLists.txt` may set its own.
pub(super) fn set_up(setup: &mut Setup, recipe: &ResolvedRecipe, toolchain: &Toolchain) {
    let launcher = format!("{BUILD_SYSTEM}/with-debug-information");
    setup.files.add_file(
        "with-debug-information",
        include_bytes!("with-debug-information.sh").as_slice(),
        FileMode::Executable,
    );
    for (tool, alias, variable, language) in COMPILERS {
        // Intel's compiler stops optimising when it gets -g alone, so it is not wrapped and relies on CXXFLAGS.
        if !toolchain.has_tool(tool) || (tool == "c++" && recipe.sycl.is_some()) {
            continue;
        }
        let body = format!("exec {launcher} {TOOLCHAIN_BIN}/{tool} \"$@\"");
        setup.override_tool(alias, &body, toolchain);
        setup.override_tool(tool, &body, toolchain);
        setup.set(variable, setup.tool(tool));
        // The toolchain file names the compilers by their paths.
        setup.set(&format!("CMAKE_{language}_COMPILER_LAUNCHER"), &launcher);
        setup.set(&format!("CMAKE_{language}_LINKER_LAUNCHER"), &launcher);
    }
    if toolchain.has_tool("strip") {
        // `install -s` runs this too. With -o it has a file to write, so it cannot be skipped.
        let body = format!("for argument; do [[ $argument != -o* ]] || exec {TOOLCHAIN_BIN}/strip \"$@\"; done");
        setup.override_tool("strip", &body, toolchain);
        setup.set("STRIP", setup.tool("strip"));
    }
    // Makefiles take these in place of their own optimisation, and CMake and Meson add theirs after.
    ["CFLAGS", "CXXFLAGS", "FFLAGS"].iter().for_each(|name| setup.set(name, "-g -O2"));
    setup.set("CARGO_PROFILE_RELEASE_DEBUG", true);
    setup.set("CARGO_PROFILE_RELEASE_STRIP", "none");
    setup.set("CARGO_PROFILE_RELEASE_SPLIT_DEBUGINFO", "off");
}
