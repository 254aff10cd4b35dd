//! Go, offline, with the toolchain's C compiler for cgo.

use abismith_common::{Error, Result};
use abismith_platform::{Arch, DottedVersion, OsFamily, Platform, System, tag};

use super::{Setup, cannot_target};
use crate::fetch::{Address, Fetcher, go_modules};
use crate::recipe::{BuildOptions, OptionValue};
use crate::toolchain::sandbox::layout::{self, BUILD_TREE, GO_MODULES, PREFIX, WORKSPACE};
use crate::toolchain::{Packages, Toolchain, built_in_package, quoted};

const PACKAGE: &str = "go";

#[derive(Clone, Copy)]
enum GoProduct {
    Programs,
    SharedLibrary,
    StaticLibrary,
}

/// That is macOS 12.
const OLDEST_DARWIN: u32 = 21;

/// The proxies that Go itself starts with.
pub(in crate::build) fn default_proxies(fetcher: &Fetcher) -> Result<Vec<Address>> {
    let root = built_in_package(PACKAGE, &layout::package(PACKAGE))?.unpacked(fetcher)?;
    go_modules::proxies(&go_modules::proxy_setting(&root.join("go/go.env")).unwrap_or_default())
}

pub(super) fn add(setup: &mut Setup, toolchain: &Toolchain, packages: Packages<'_>) -> Result<()> {
    let (platform, go) = (&toolchain.platform, packages.get(PACKAGE)?);
    let system = match platform.system().family() {
        OsFamily::Linux => "linux",
        OsFamily::Windows => "windows",
        OsFamily::MacOs => "darwin",
        OsFamily::FreeBsd => "freebsd",
        OsFamily::OpenBsd => "openbsd",
    };
    let (arch, level) = (platform.arch().names().go, cpu_level(platform));
    for (name, value) in [("GOOS", system), ("GOARCH", arch), ("GOTOOLCHAIN", "local"), ("GOSUMDB", "off")] {
        setup.set(name, value);
    }
    level.into_iter().for_each(|(name, value)| setup.set(name, value));
    // cgo knows only the compilers that take GCC's arguments and make its objects.
    setup.set("CGO_ENABLED", u8::from(platform.system() != System::WindowsMsvc));
    setup.set("GOROOT", format!("{}/go", go.mount_point));
    setup.set("GOPATH", format!("{WORKSPACE}/.gopath"));
    setup.set("GOPROXY", format!("file://{GO_MODULES}"));
    setup.set("GOFLAGS", "-trimpath -buildvcs=false -modcacherw");
    setup.add_tools(go);
    Ok(())
}

/// The variable that names the oldest CPU, if that is not Go's default.
fn cpu_level(platform: &Platform) -> Option<(&'static str, &'static str)> {
    Some(match (platform.arch(), platform.tag("march")) {
        (Arch::X86_64, Some("avx")) => ("GOAMD64", "v2"),
        (Arch::X86_64, Some("avx2")) => ("GOAMD64", "v3"),
        (Arch::X86_64, Some("avx512")) => ("GOAMD64", "v4"),
        (Arch::Armv6l, _) => ("GOARM", "6"),
        (Arch::Armv7l, _) => ("GOARM", "7"),
        (Arch::Powerpc64le, Some("power9")) => ("GOPPC64", "power9"),
        _ => return None,
    })
}

fn words(value: &OptionValue) -> Vec<String> {
    match value {
        OptionValue::Switch(on) => vec![on.to_string()],
        OptionValue::Text(text) => vec![text.clone()],
        OptionValue::List(items) => items.clone(),
    }
}

/// The options `packages` and `library` are abismith's. Any other is a flag of `go build`.
pub(super) fn set_up(
    setup: &mut Setup,
    options: &BuildOptions,
    recipe_name: &str,
    toolchain: &Toolchain,
    packages: Packages<'_>,
) -> Result<String> {
    add(setup, toolchain, packages)?;
    let (platform, system) = (&toolchain.platform, toolchain.platform.system());
    let option = |wanted: &str| options.iter().find(|(name, _)| &***name == wanted).map(|(_, value)| words(value));
    let product = match option("buildmode").unwrap_or_default().concat().as_str() {
        "" | "default" | "exe" | "pie" => GoProduct::Programs,
        "c-shared" => GoProduct::SharedLibrary,
        "c-archive" => GoProduct::StaticLibrary,
        other => {
            return Err(Error::input(format!("Go's build mode `{other}` makes nothing to install"))
                .help("use `exe`, `pie`, `c-shared` or `c-archive`"));
        }
    };
    let darwin = platform.tag(tag::OS_VERSION).and_then(|it| it.parse::<DottedVersion>().ok());
    if system == System::MacOs && darwin.is_none_or(|darwin| darwin.part(0) < OLDEST_DARWIN) {
        let newer = format!("{}{OLDEST_DARWIN}", platform.untagged());
        return Err(cannot_target("Go", platform, "its binaries need macOS 12").help(format!("or build for {newer}")));
    }
    match (product, system) {
        (GoProduct::Programs, _) => {}
        (_, System::WindowsMsvc) => {
            return Err(cannot_target("Go", platform, "a library needs cgo, which needs MinGW"));
        }
        (_, System::LinuxMusl) => {
            return Err(cannot_target(
                "Go",
                platform,
                "its runtime crashes in a library, as musl gives it no arguments",
            ));
        }
        _ => {}
    }

    let name = option("library").map_or(recipe_name.to_owned(), |name| name.concat());
    let (output, install) = match product {
        GoProduct::Programs => (format!("{PREFIX}/bin/"), None),
        GoProduct::SharedLibrary => {
            (format!("{BUILD_TREE}/lib{name}.{}", system.library_extension()), Some(system.library_folder()))
        }
        GoProduct::StaticLibrary => (format!("{BUILD_TREE}/lib{name}.a"), Some("lib")),
    };
    let mut linker_flags = option("ldflags").unwrap_or_default();
    if matches!(product, GoProduct::SharedLibrary) && system.is_windows() {
        // The build's own -extldflags come later, and win.
        linker_flags.insert(0, format!("-extldflags=-Wl,--out-implib,{PREFIX}/lib/lib{name}.dll.a"));
    }
    let mut arguments = vec![format!("-o={output}"), format!("-ldflags={}", linker_flags.join(" "))];
    for (flag, value) in options.iter().filter(|(flag, _)| !["packages", "library", "ldflags"].contains(&&***flag)) {
        arguments.push(format!("-{flag}={}", words(value).join(if &**flag == "tags" { "," } else { " " })));
    }
    arguments.extend(option("packages").unwrap_or_else(|| vec![if install.is_some() { "." } else { "./..." }.into()]));

    let mut commands = format!("go build -p \"$JOBS\" {}\n", quoted(arguments));
    if let Some(folder) = install {
        let header = quoted([format!("{BUILD_TREE}/lib{name}.h"), format!("{PREFIX}/include/{name}.h")]);
        commands += &format!("cp {} {PREFIX}/{folder}\ncp {header}\n", quoted([output]));
    }
    Ok(commands)
}
