//! A test for each recipe that comes with abismith. `tests/run --all` builds each on many platforms.

#[allow(dead_code, reason = "other test programs use the rest")]
#[path = "common/harness.rs"]
mod harness;
#[path = "common/seen_codes.rs"]
mod seen_codes;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use harness::{Home, LINUX, MSVC, tests_all};

const RECIPES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes");
/// These have tests of their own in `tests/build`.
const TESTED_APART: [&str; 4] = ["oneapi-jl-support", "oneapi-support", "onemkl-support", "sycl-geometry"];
/// The others take minutes, so they are ignored unless they are asked for.
const QUICK: [&str; 2] = ["libvorbis", "checksum"];
/// On every platform these would take hours, so they get [`SAMPLE`].
const LARGE: [&str; 12] = [
    "blas",
    "bzip2",
    "fftw",
    "freetype",
    "gmp",
    "libjpeg-turbo",
    "libpng",
    "libxml2",
    "openssl",
    "sqlite",
    "xz",
    "zstd",
];
/// A platform for each kind of toolchain and C library.
const SAMPLE: &str = "x86_64-linux-gnu || armv7l-linux-gnueabihf || aarch64-linux-musl || x86_64-w64-mingw32 \
    || x86_64-pc-windows-msvc || aarch64-apple-darwin";

fn can_run(platform: &str) -> bool {
    platform.contains("-linux-") || platform.starts_with("x86_64-w64") || platform.starts_with("x86_64-pc-windows")
}

fn builds_and_passes_the_audit_and_its_tests(name: &str) {
    let home = Home::new();
    let widest = if LARGE.contains(&name) { SAMPLE } else { "all" };
    // libomp is for the platforms that have no libgomp.
    let usual = if name == "libomp" { MSVC } else { LINUX };
    let builds = home.build(name, if tests_all() { widest } else { usual }).succeeds().builds();
    for build in &builds {
        let expected = if can_run(build["platform"].as_str().unwrap()) { "passed" } else { "not-run" };
        assert_eq!(build["tests"], expected, "{build}");
        assert!(home.listing(build).contains("share/licenses/"), "{build}");
    }
    if tests_all() && ["libogg", "lz4"].contains(&name) {
        assert_eq!(builds.len(), home.run(&["platform", "--list"]).succeeds().stdout.lines().count());
    }
}

fn oneapi_support_builds_against_our_level_zero() {
    let home = Home::new();
    let edit = "sed -i s/level-zero-headers/level-zero/ own/recipe.toml";
    home.shell(&format!("cp -r '{RECIPES}/oneapi-support' own; {edit}")).succeeds();
    let builds = home.build("./own", "all").succeeds().builds();
    assert!(builds.len() == 4 && builds.iter().all(|build| build["tests"] == "passed"), "{builds:#?}");
}

fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    let run = || {
        test();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(!QUICK.contains(&name))
}

fn main() -> ExitCode {
    let folders = fs_err::read_dir(RECIPES).unwrap();
    let mut names: Vec<String> = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    assert!(QUICK.iter().chain(&TESTED_APART).chain(&LARGE).all(|listed| names.iter().any(|name| name == listed)));
    names.retain(|name| !TESTED_APART.contains(&&**name));

    let of_recipe = |name: String| trial(&name.clone(), move || builds_and_passes_the_audit_and_its_tests(&name));
    let mut trials: Vec<_> = names.into_iter().map(of_recipe).collect();
    trials.push(trial("oneapi-support-against-level-zero", oneapi_support_builds_against_our_level_zero));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
