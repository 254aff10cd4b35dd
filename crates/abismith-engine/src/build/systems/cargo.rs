//! Cargo, offline, with the toolchain's linker.

use abismith_common::{Error, Result};
use abismith_platform::{Platform, System};

use super::{Setup, cannot_target, host_compiler};
use crate::recipe::{BuildOptions, OptionValue};
use crate::toolchain::Host;
use crate::toolchain::Packages;
use crate::toolchain::sandbox::layout::{
    self, BUILD_SYSTEM, BUILD_TREE, CRATES, HOST_AR, HOST_CC, HOST_CXX, PREFIX, TOOLCHAIN_BIN, WORKSPACE,
};
use crate::toolchain::{PackageCache, RUST_STD_PART, Toolchain, quoted};
use crate::util::catalog::Catalog;
use crate::util::files::FileMode;

const STANDARD_LIBRARY: &str = "rust-std";
const SOURCES: &str = "rust-src";

/// Where a platform gets Rust's standard library.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::build) enum RustStd {
    WithCompiler,
    Packaged,
    Compiled,
    Missing,
}

impl RustStd {
    pub(in crate::build) fn of(platform: &Platform, packages: Packages<'_>) -> Result<Self> {
        Ok(match () {
            () if Host::runs_natively(platform) => Self::WithCompiler,
            () if packages.has_table(STANDARD_LIBRARY, platform)? => Self::Packaged,
            () if packages.has_table(SOURCES, platform)? => Self::Compiled,
            () => Self::Missing,
        })
    }
}

/// Without a `build_folder`, Cargo builds in its usual `target`.
pub(super) fn add(
    setup: &mut Setup,
    toolchain: &Toolchain,
    packages: Packages<'_>,
    build_folder: Option<&str>,
) -> Result<()> {
    let (platform, target) = (&toolchain.platform, toolchain.platform.rust_target());
    let mut flags = vec![format!("-L{PREFIX}/lib")];
    flags.extend([format!("{WORKSPACE}=."), format!("{CRATES}=crates")].map(|to| format!("--remap-path-prefix={to}")));
    match RustStd::of(platform, packages)? {
        RustStd::WithCompiler => {}
        RustStd::Packaged => {
            let library = packages.load(STANDARD_LIBRARY, platform, &layout::package(STANDARD_LIBRARY))?;
            flags.push(format!("--sysroot={}", library.mount_point));
            setup.add_package(&library);
        }
        // On musl, rustc would otherwise make no shared library.
        RustStd::Compiled => {
            let sysroot = layout::part(RUST_STD_PART);
            flags.extend([format!("--sysroot={sysroot}"), "-Ctarget-feature=-crt-static".to_owned()]);
            flags.push(format!("-Lnative={sysroot}/lib/rustlib/{target}/lib"));
        }
        RustStd::Missing => return Err(cannot_target("Cargo", platform, "no Rust standard library is locked for it")),
    }
    let rust = packages.get("rust")?;
    // This comes first on the path, so that a script's `cargo` is configured too.
    setup.add_program(
        "cargo",
        &format!("exec {}/bin/cargo --config {BUILD_SYSTEM}/cargo.toml \"$@\"", rust.mount_point),
    );
    if !Host::runs_natively(platform) {
        // The linker that Rust brings for build scripts has no search path for libgcc. A native build has one already.
        setup.set("LD_LIBRARY_PATH", format!("{}/lib", rust.mount_point));
    }
    setup.add_tools(rust);
    host_compiler::add(setup, toolchain, packages)?;

    let mut linker = format!("{TOOLCHAIN_BIN}/cc");
    if platform.system() == System::WindowsMsvc {
        // By the name lld-link, rustc would pass `-flavor`, which has to come before the wrapper's own arguments.
        setup.add_program("msvc-linker", &format!("exec {TOOLCHAIN_BIN}/lld-link \"$@\""));
        linker = format!("{BUILD_SYSTEM}/bin/msvc-linker");
        // A PDB would be left behind, and its name and hash would be in the DLL.
        flags.push("-Clink-arg=/debug:none".to_owned());
    }
    // The C compiler's own flags say which CPU it builds for, but rustc has to be told.
    flags.extend(platform.tag("march").and_then(target_cpu).map(|cpu| format!("-Ctarget-cpu={cpu}")));
    let mut targets = toml::Table::new();
    let host_linker = HOST_CC;
    targets.insert(Host::platform().rust_target(), toml::toml! { linker = host_linker }.into());
    targets.insert(
        target.clone(),
        toml::toml! {
        linker = linker
        rustflags = flags
        }
        .into(),
    );
    let build_target = target.clone();
    let mut build = toml::toml! { target = build_target };
    build.extend(build_folder.map(|folder| ("target-dir".to_owned(), folder.into())));
    let configuration = toml::toml! {
        target = targets
        build = build
        net = { offline = true }
        source = { crates-io = { replace-with = "locked" }, locked = { directory = CRATES } }
    };
    setup.files.add_file("cargo.toml", configuration.to_string().into_bytes(), FileMode::Plain);
    setup.files.add_file(
        "install-cargo-products",
        include_bytes!("install-cargo-products.sh").as_slice(),
        FileMode::Executable,
    );
    setup.set("rust_target", &target);
    // What the `cc` and `pkg-config` crates read in a cross build.
    if !Host::runs_natively(platform) {
        setup.set("HOST_CC", HOST_CC);
        setup.set("HOST_CXX", HOST_CXX);
        setup.set("HOST_AR", HOST_AR);
        setup.set("PKG_CONFIG_ALLOW_CROSS", 1);
    }

    Ok(())
}

pub(super) fn set_up(
    setup: &mut Setup,
    options: &BuildOptions,
    toolchain: &Toolchain,
    packages: Packages<'_>,
) -> Result<String> {
    add(setup, toolchain, packages, Some(BUILD_TREE))?;
    let target = toolchain.platform.rust_target();
    let theirs = quoted(options.iter().flat_map(|(name, value)| match value {
        OptionValue::Switch(on) => on.then(|| format!("--{name}")).into_iter().collect(),
        OptionValue::Text(text) => vec![format!("--{name}={text}")],
        OptionValue::List(items) => items.iter().map(|item| format!("--{name}={item}")).collect(),
    }));
    if options.keys().any(|name| &**name == "profile") {
        return Err(Error::input("Cargo's builds use the release profile")
            .help("change that profile in `env`, with variables such as CARGO_PROFILE_RELEASE_LTO"));
    }
    Ok(format!(
        "in-parallel cargo build --release --locked {theirs}\n\
         {BUILD_SYSTEM}/install-cargo-products {BUILD_TREE}/{target}/release\n"
    ))
}

pub(crate) fn cargo_builds_for(platform: &Platform, catalog: &Catalog) -> Result<bool> {
    Ok(RustStd::of(platform, Packages { catalog, cache: &PackageCache::default() })? != RustStd::Missing)
}

/// rustc's name for a `march` level. Any other level gets the target's baseline, which runs wherever the level does.
fn target_cpu(level: &str) -> Option<&'static str> {
    Some(match level {
        "avx" => "sandybridge",
        "avx2" => "haswell",
        "avx512" => "skylake-avx512",
        "a64fx" => "a64fx",
        "apple_m1" => "apple-m1",
        "power9" => "pwr9",
        _ => return None,
    })
}
