use crate::harness::{Home, LINUX, MINGW, MSVC, sha256};

#[test]
fn a_triple_is_described() {
    let home = Home::new();
    let text = [
        "x86_64-unknown-linux-gnu",
        "x86_64-pc-windows-gnu",
        MSVC,
        "arm64-apple-darwin20-cuda+12",
        "ppc64le-linux-gnu-cxx11",
        "x86_64-unknown-openbsd",
    ]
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
    insta::assert_snapshot!(home.run(&["platform", "--list"]).stdout);
    assert_eq!(home.run(&["platform", "--list", "x86_64 && windows && !msvc"]).stdout, format!("{MINGW}\n"));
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
    assert_eq!(home.packed_file(&home.build("any", triple).built(), "seen"), "FLAVOUR\n");
    let built_in = home.read(concat!(env!("CARGO_MANIFEST_DIR"), "/platforms/linux-gnu.toml"));
    let mine = built_in
        .replace(&format!("toolchain.{LINUX}"), &format!("toolchain.'{triple}'"))
        .replace("compile = [", "compile = ['-DFLAVOUR=salty', ");
    home.write("platforms/mine.toml", mine);
    assert_eq!(home.packed_file(&home.build("any", triple).built(), "seen"), "salty\n");
}

#[test]
fn a_mistake_in_a_template_is_shown_where_it_is() {
    let toolchain = "[toolchain.x86_64-unknown-openbsd]\ninherits = 'base'\n";
    for (templates, cause, line) in [
        ("[template.bass]", "no template `base`", "mine.toml:2"),
        ("[template.base]\ninherits = 'base'", "base -> base", "mine.toml:4"),
        ("[template.base]\npakages = []", "`pakages`", "mine.toml:4"),
        ("[template.base]\nvariables = { bits = 64 }", "expected a string", "mine.toml:4"),
    ] {
        let home = Home::new();
        home.write("platforms/mine.toml", format!("{toolchain}{templates}"));
        home.run(&["platform", "--list"]).exits(2).says(cause).says(line);
    }
}

#[test]
fn a_debian_package_gives_the_files_that_it_installs() {
    let home = Home::new();
    home.write("tree/usr/share/greeting", "hello").write("debian-binary", "2.0\n").write("control.tar", "odd");
    let make =
        "tar -C tree -cJf data.tar.xz .; mkdir carried; ar rcS carried/good.deb debian-binary control.tar data.tar.xz
        ar rcS carried/bad.deb debian-binary control.tar";
    home.shell(make).succeeds();
    let build = |name: &str| {
        let hash = sha256(&fs_err::read(home.path(&format!("carried/{name}"))).unwrap());
        let source = format!("[[source]]\ndebian = 'pool/{name}'\nsha256 = '{hash}'");
        home.recipe("deb", &format!("{source}\n[build]\nscript = 'cp usr/share/greeting $prefix'"));
        home.run(&["build", "deb", "-p", LINUX, "--sources-dir", "carried", "--format", "json"])
    };
    assert_eq!(home.packed_file(&build("good.deb").built(), "greeting"), "hello");
    assert!(build("bad.deb").says("cannot unpack bad.deb").says("no data.tar").code != Some(0));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let run = Home::new().shell("set -o pipefail; { sleep 0.2; \"$ABISMITH\" platform --list; } | true").succeeds();
    assert_eq!(run.stderr, "");
}
