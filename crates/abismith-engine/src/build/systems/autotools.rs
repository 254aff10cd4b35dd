//! Autoconf's `configure`, made by `autoreconf` if the sources have none.

use abismith_common::Result;
use abismith_platform::System;

use super::{Setup, cannot_target, host_compiler};
use crate::recipe::{BuildOptions, OptionValue};
use crate::toolchain::Host;
use crate::toolchain::Packages;
use crate::toolchain::sandbox::layout::{PREFIX, TOOLS};
use crate::toolchain::{Toolchain, quoted};

pub(super) fn add(setup: &mut Setup, toolchain: &Toolchain, packages: Packages<'_>) -> Result<()> {
    let platform = &toolchain.platform;
    if platform.system() == System::WindowsMsvc {
        let why = "libtool makes a DLL for Microsoft's ABI only with Microsoft's own tools, on Windows";
        return Err(cannot_target("Autotools", platform, why));
    }
    setup.add_tools(packages.get("autotools")?);
    host_compiler::add(setup, toolchain, packages)?;

    let roots = setup.packages.iter().map(|package| &*package.mount_point).chain([PREFIX, TOOLS]);
    let macro_folders: Vec<String> = roots.map(|root| format!("{root}/share/aclocal")).collect();
    setup.set("ACLOCAL_PATH", macro_folders.join(":"));
    // libtool would ask `file` whether each library is shared, and make a static library when it gets no answer.
    setup.set("lt_cv_deplibs_check_method", "pass_all");
    if let Some(release) = toolchain.os_version.as_ref().filter(|_| platform.system() == System::MacOs) {
        // Without it, libtool links as for Mac OS X 10.0.
        setup.set("MACOSX_DEPLOYMENT_TARGET", release);
    }

    Ok(())
}

pub(super) fn set_up(
    setup: &mut Setup,
    options: &BuildOptions,
    toolchain: &Toolchain,
    packages: Packages<'_>,
) -> Result<String> {
    add(setup, toolchain, packages)?;
    // Autoconf's default adds -g. A recipe that wants debug symbols has its flags already.
    for name in ["CFLAGS", "CXXFLAGS", "FCFLAGS", "FFLAGS"] {
        setup.variables.entry(name.to_owned()).or_insert_with(|| "-O2".to_owned());
    }
    let ours = [
        format!("--build={}", Host::platform().rust_target()),
        format!("--host={}", host(toolchain)),
        format!("--prefix={PREFIX}"),
        format!("--libdir={PREFIX}/lib"),
    ];
    let usual = ["--enable-shared", "--disable-static", "--disable-dependency-tracking"].map(str::to_owned);
    let theirs = options.iter().filter_map(|(name, value)| argument(name, value));
    let arguments = quoted(ours.into_iter().chain(usual).chain(theirs));
    // Neither a zip file nor a built-in recipe keeps execute bits.
    Ok(format!(
        "[[ -f configure ]] || autoreconf --force --install\n\
         chmod +x configure\n\
         ./configure {arguments}\n\
         in-parallel make\n\
         make install\n"
    ))
}

/// The `--host` triple. `configure` runs its probes only if this equals the build machine's. libtool reads the OS
/// release from it.
fn host(toolchain: &Toolchain) -> String {
    match Host::runs_natively(&toolchain.platform.untagged()) {
        true => Host::platform().rust_target(),
        false => triple_with_release(toolchain),
    }
}

pub(super) fn triple_with_release(toolchain: &Toolchain) -> String {
    const DARWIN_LEAD: u32 = 9;
    let triple = toolchain.platform.untagged();
    match (triple.system(), &toolchain.os_version) {
        (System::MacOs, Some(release)) => format!("{triple}{}", release.part(0).saturating_add(DARWIN_LEAD)),
        (System::FreeBsd, Some(release)) => format!("{triple}{release}"),
        _ => triple.to_string(),
    }
}

fn argument(name: &str, value: &OptionValue) -> Option<String> {
    let is_variable = name.starts_with(|c: char| c.is_ascii_uppercase()) || name.contains("_cv_");
    let dashes = if is_variable { "" } else { "--" };
    match value {
        OptionValue::Text(text) => Some(format!("{dashes}{name}={text}")),
        OptionValue::List(items) => Some(format!("{dashes}{name}={}", items.join(if is_variable { " " } else { "," }))),
        OptionValue::Switch(on) if is_variable => Some(format!("{name}={}", if *on { "yes" } else { "no" })),
        OptionValue::Switch(true) => Some(format!("--{name}")),
        OptionValue::Switch(false) => {
            let (verb, feature) = name.split_once('-')?;
            let opposites = [("enable", "disable"), ("disable", "enable"), ("with", "without"), ("without", "with")];
            opposites.iter().find(|(one, _)| *one == verb).map(|(_, other)| format!("--{other}-{feature}"))
        }
    }
}
