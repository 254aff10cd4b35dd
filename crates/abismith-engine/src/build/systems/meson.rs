//! Meson, and its cross file.

use abismith_common::Result;
use abismith_platform::System;

use super::{Setup, host_compiler};
use crate::recipe::{BuildOptions, OptionValue};
use crate::toolchain::Host;
use crate::toolchain::Packages;
use crate::toolchain::sandbox::layout::{BUILD_SYSTEM, BUILD_TREE, PREFIX};
use crate::toolchain::{Toolchain, quoted};
use crate::util::files::FileMode;

/// Meson's name for each tool, and ours.
const TOOLS: [(&str, &str); 11] = [
    ("c", "cc"),
    ("cpp", "c++"),
    ("fortran", "gfortran"),
    ("ar", "ar"),
    ("nm", "nm"),
    ("objcopy", "objcopy"),
    ("ranlib", "ranlib"),
    ("strip", "strip"),
    ("windres", "windres"),
    ("dlltool", "dlltool"),
    ("install_name_tool", "install_name_tool"),
];

pub(super) fn add(setup: &mut Setup, toolchain: &Toolchain, packages: Packages<'_>) -> Result<()> {
    let meson = packages.get("meson")?;
    // conda makes a Python package's commands when it installs it, so the package has none.
    setup.add_program("meson", &format!("exec {}/bin/python3 -m mesonbuild.mesonmain \"$@\"", meson.mount_point));
    setup.add_tools(meson);
    host_compiler::add(setup, toolchain, packages)?;
    let text = cross_file(setup, toolchain);
    setup.files.add_file("cross.ini", text.into_bytes(), FileMode::Plain);
    setup.set("MESON_TARGET_TOOLCHAIN", format!("{BUILD_SYSTEM}/cross.ini"));
    Ok(())
}

pub(super) fn set_up(
    setup: &mut Setup,
    options: &BuildOptions,
    toolchain: &Toolchain,
    packages: Packages<'_>,
) -> Result<String> {
    add(setup, toolchain, packages)?;
    let path = format!("{BUILD_SYSTEM}/cross.ini");
    let theirs = quoted(options.iter().map(|(name, value)| match value {
        OptionValue::Switch(on) => format!("-D{name}={on}"),
        OptionValue::Text(text) => format!("-D{name}={text}"),
        OptionValue::List(items) => format!("-D{name}={}", serde_json::json!(items)),
    }));
    Ok(format!(
        "meson setup {BUILD_TREE} --cross-file {path} {theirs}\n\
         in-parallel ninja -C {BUILD_TREE}\n\
         meson install -C {BUILD_TREE} --no-rebuild\n"
    ))
}

/// Our settings are in this file, so that a recipe's options can override them.
fn cross_file(setup: &mut Setup, toolchain: &Toolchain) -> String {
    let platform = &toolchain.platform;
    let mut binaries: indexmap::IndexMap<&str, String> = TOOLS
        .iter()
        .filter(|(_, ours)| toolchain.has_tool(ours))
        .map(|(theirs, ours)| (*theirs, setup.tool(ours)))
        .collect();
    if platform.system() == System::WindowsMsvc {
        for language in ["c", "cpp"] {
            setup.files.add_file(
                format!("{language}/clang-cl"),
                include_bytes!("clang-cl.sh").as_slice(),
                FileMode::Executable,
            );
            binaries.insert(language, format!("{BUILD_SYSTEM}/{language}/clang-cl"));
        }
        binaries.extend(["c_ld", "cpp_ld"].map(|name| (name, "lld-link".to_owned())));
    }
    let binaries: String = binaries.iter().map(|(name, program)| format!("{name} = '{program}'\n")).collect();
    let system = platform.system().family().kernel_name().to_lowercase();
    let (cpu, family) = (platform.arch().name(), platform.arch().names().meson);
    let needs_wrapper = !Host::runs_natively(platform);
    format!(
        "[binaries]\n{binaries}pkg-config = 'pkg-config'\ncmake = 'cmake'\n\n\
         [host_machine]\nsystem = '{system}'\ncpu_family = '{family}'\ncpu = '{cpu}'\nendian = 'little'\n\n\
         [properties]\nneeds_exe_wrapper = {needs_wrapper}\n\n\
         [built-in options]\nprefix = '{PREFIX}'\nlibdir = 'lib'\nbuildtype = 'release'\n\
         default_library = 'shared'\nwrap_mode = 'nodownload'\ncmake_prefix_path = '{PREFIX}'\n"
    )
}
