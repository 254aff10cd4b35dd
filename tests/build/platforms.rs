use crate::harness::{Home, LINUX, MINGW, MSVC};

#[test]
fn a_triple_is_described() {
    let home = Home::new();
    let text = ["x86_64-unknown-linux-gnu", "x86_64-pc-windows-gnu", MSVC, "arm64-apple-darwin20-cuda+12"]
        .map(|triple| home.run(&["platform", triple]).succeeds().stdout);
    insta::assert_snapshot!(text.concat());
    assert_eq!(home.run(&["platform", MSVC, "--format", "json"]).json()["cxx_abi"], "Microsoft");
}

#[test]
fn bare_windows_is_ambiguous() {
    let home = Home::new();
    home.run(&["platform", "x86_64-windows"]).exits(2).says(MINGW).says(MSVC);
    home.run(&["build", "oneapi-support", "-p", "x86_64-windows"]).exits(2).says(MINGW).says(MSVC);
}

#[test]
fn platforms_are_listed_and_matched() {
    let home = Home::new();
    assert_eq!(home.run(&["platform", "--list"]).stdout, format!("{LINUX}\n{MINGW}\n{MSVC}\n"));
    assert_eq!(home.run(&["platform", "--list", "windows && !msvc"]).stdout, format!("{MINGW}\n"));
    assert_eq!(
        home.run(&["platform", "amd64-linux-cxx11", "--best-of", "x86_64-linux-gnu-cxx03", LINUX]).stdout,
        format!("{LINUX}\n")
    );
    home.run(&["platform", MINGW, "--best-of", MSVC]).exits(1);
}

#[test]
fn a_platform_is_added_without_rust() {
    let home = Home::new();
    let triple = "x86_64-linux-gnu-flavour+salty";
    home.recipe("any", "[build]\nscript = 'echo FLAVOUR | $CC -E -P - > $prefix/seen'");
    home.build("any", triple).exits(2).says("there is no toolchain").says(LINUX);
    let built_in = home.read(concat!(env!("CARGO_MANIFEST_DIR"), "/platforms/linux-gnu.toml"));
    let mine = built_in
        .replace(&format!("toolchain.{LINUX}"), &format!("toolchain.'{triple}'"))
        .replace("compile = [", "compile = ['-DFLAVOUR=salty', ");
    home.write("platforms/mine.toml", mine);
    assert_eq!(home.packed_file(&home.build("any", triple).built(), "seen"), "salty\n");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let run = Home::new().shell("set -o pipefail; { sleep 0.2; \"$ABISMITH\" platform --list; } | true").succeeds();
    assert_eq!(run.stderr, "");
}
