//! BinaryBuilder's mode: the commands, variables and folders that its scripts expect.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use abismith_common::Result;
use abismith_platform::{Arch, System};
use regex::Regex;

use super::{Setup, autotools, make};
use crate::recipe::ResolvedRecipe;
use crate::toolchain::sandbox::layout::{self, BUILD_SYSTEM, PREFIX, TOOLCHAIN_BIN};
use crate::toolchain::{Host, Packages, Toolchain, quoted};
use crate::util::files::{FileMode, Node};

/// In [`Setup::files`]. Its `bin` comes first on the path.
const FOLDER: &str = "binarybuilder";
const HELPERS: [&str; 6] = ["apk", "atomic_patch", "flagon", "git", "install_license", "update_configure_scripts"];
/// Each compiler with its other names. BinaryBuilder has both GCC and Clang, and here either name gives the platform's own.
const COMPILERS: [(&str, &[&str]); 2] = [("cc", &["gcc", "clang"]), ("c++", &["g++", "clang++"])];
const OTHER_TOOLS: [&str; 12] = [
    "ar",
    "as",
    "dlltool",
    "gfortran",
    "install_name_tool",
    "ld",
    "nm",
    "objcopy",
    "objdump",
    "ranlib",
    "strip",
    "windres",
];
/// GCC 14 and Clang 16 made errors of these warnings. Each compiler ignores the ones that only the other has.
const OLD_C: &str = "-Wno-unknown-warning-option -Wno-implicit-function-declaration -Wno-implicit-int -Wno-int-conversion \
    -Wno-incompatible-pointer-types -Wno-return-mismatch -Wno-declaration-missing-parameter-type";

/// BinaryBuilder tries a library inside Julia, which has loaded these, so its recipes often do not name them.
const PARTS_OF_GLIBC: &str = "-Wl,--as-needed -lpthread -ldl -lrt -lm -Wl,--no-as-needed";

/// Returns the commands that run `script`.
pub(super) fn set_up(
    setup: &mut Setup,
    script: &str,
    recipe: &ResolvedRecipe,
    toolchain: &Toolchain,
    packages: Packages<'_>,
) -> Result<String> {
    let (platform, root) = (&toolchain.platform, format!("{BUILD_SYSTEM}/{FOLDER}"));
    setup.add_tools(packages.get("binarybuilder")?);
    make::add_uname(setup, toolchain);
    // Unlike a real Windows, BinaryBuilder does not set this.
    setup.variables.remove("OS");
    for (name, text) in [("start.sh", &include_bytes!("start.sh")[..]), ("helpers", include_bytes!("helpers.sh"))] {
        setup.files.add_file(format!("{FOLDER}/{name}"), text, FileMode::Executable);
    }
    let link = |setup: &mut Setup, name: &str, target: &str| {
        setup.files.0.insert(format!("{FOLDER}/bin/{name}"), Node::Link(target.to_owned()))
    };
    HELPERS.iter().for_each(|name| _ = link(setup, name, "../helpers"));

    let target = match platform.arch() {
        Arch::Armv6l | Arch::Armv7l => platform.untagged().to_string().replace(platform.arch().name(), "arm"),
        _ => autotools::triple_with_release(toolchain),
    };
    // Before GCC 8, a cross compiler gave a program exactly the name that followed -o.
    let added_suffix =
        if recipe.gcc_era.is_some_and(|era| era < 8) { platform.system().executable_suffix() } else { "" };
    for (tool, aliases) in COMPILERS {
        let flags = era_flags(tool, recipe.gcc_era);
        // A DLL in `bin` can be linked with no import library.
        let dlls = if platform.system().is_windows() { format!("-L{PREFIX}/bin") } else { String::new() };
        let body = include_str!("compiler.sh")
            .replace("@COMPILER@", &setup.tool(tool))
            .replace("@FLAGS@", &flags)
            .replace("@FOLDERS@", &dlls)
            .replace("@ADDED_SUFFIX@", added_suffix)
            .replace("@LIBRARIES@", if platform.system() == System::LinuxGlibc { PARTS_OF_GLIBC } else { "" });
        setup.files.add_file(format!("{FOLDER}/bin/{tool}"), body.into_bytes(), FileMode::Executable);
        for name in aliases.iter().chain([&tool]) {
            link(setup, &format!("{target}-{name}"), tool);
        }
        aliases.iter().for_each(|name| _ = link(setup, name, tool));
    }
    for tool in OTHER_TOOLS.into_iter().filter(|tool| toolchain.has_tool(tool)) {
        let place = setup.tool(tool);
        link(setup, &format!("{target}-{tool}"), &place);
    }

    let full_target = platform.to_string();
    let [own, wrappers] = layout::binarybuilder_folders(&target, &full_target);
    setup.links.insert(wrappers, format!("{root}/bin"));
    setup.links.insert(format!("{own}/bin"), format!("{root}/bin"));
    if let Some(folder) = &toolchain.system_root {
        // BinaryBuilder's has `include` and `lib` at its top on Windows.
        let inner = if platform.system().is_windows() { "/usr" } else { "" };
        setup.links.insert(format!("{own}/{target}/sys-root"), format!("{folder}{inner}"));
    }
    let family = match platform.arch() {
        Arch::X86_64 | Arch::I686 => "intel",
        Arch::Aarch64 | Arch::Armv6l | Arch::Armv7l => "arm",
        Arch::Powerpc64le => "power",
        _ => "riscv",
    };
    let host = Host::platform().rust_target();
    for (name, value) in [
        ("target", &*target),
        ("bb_target", &target),
        ("proc_family", family),
        ("MACHTYPE", &host),
        ("rust_host", &host),
        ("SRC_NAME", &recipe.package.name),
        ("CC", "cc"),
        ("CXX", "c++"),
    ] {
        setup.set(name, value);
    }
    // A subshell, so that the last steps run even after `exit 0`.
    let (files, script) = (setup.editable_toolchain_files(), quoted([script]));
    Ok(format!("{files}\nsource {root}/start.sh {root} {TOOLCHAIN_BIN}\n(eval {script})\nfinish_binarybuilder_build\n"))
}

/// They come before the build's own flags, which therefore win.
fn era_flags(compiler: &str, era: Option<u32>) -> String {
    let flags: &[(u32, &str)] = match compiler {
        "cc" => &[(15, "-std=gnu17"), (8, "-std=gnu11"), (10, "-fcommon"), (14, OLD_C)],
        _ => &[(11, "-std=gnu++14")],
    };
    Vec::from_iter(flags.iter().filter(|(until, _)| era.is_some_and(|era| era < *until)).map(|(_, flag)| *flag))
        .join(" ")
}

/// What a script uses that BinaryBuilder has, and this mode does not. Go is there if the recipe asks for it.
pub fn absent_from_binarybuilder_mode(script: &str, has_go: bool) -> BTreeSet<&str> {
    static ABSENT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x) (?: ^ | [;&|(] | \b (?:then|do|else) ) [\ \t]* ( apk | go | ocaml\w* | dune | qemu-\w+ ) [\ \t]+ [a-z-]
            | \$\{? ( GOPATH | GOROOT | GOOS | GOARCH | OCAMLLIB | FC_FOR_BUILD | FC_BUILD | HOSTFC ) \b
            | ( /meta/ | /usr/share/cmake | /usr/lib/python3 ) ";
        Regex::new(pattern).expect("it is well formed")
    });
    let code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    code.flat_map(|line| ABSENT.captures_iter(line))
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|it| it.as_str())
        .filter(|name| !has_go || !["go", "GOPATH", "GOROOT", "GOOS", "GOARCH"].contains(name))
        .collect()
}
