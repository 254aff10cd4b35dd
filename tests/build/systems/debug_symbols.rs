//! `debug-symbols` gives line numbers through every build system, whatever flags a recipe or a project sets.

use crate::harness::{Home, LINUX};

/// Each project builds `bin/one`, which has the function `one` on line 3 of its source.
const SOURCES: [(&str, &str); 8] = [
    ("one.c", "\n\nint one(void) { return 0; }\n#ifndef __OPTIMIZE__\n#error not optimised\n#endif\nint main(void) { return one(); }"),
    ("configure.ac", "AC_INIT([one], [1])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n"),
    ("Makefile.in", "one: one.c\n\t@CC@ @CFLAGS@ one.c -o one\ninstall:\n\tcp one @prefix@/bin\n"),
    ("Makefile", "CFLAGS = -O3\nLDFLAGS = -s\none: one.c\ninstall:\n\tinstall -s one $(PREFIX)/bin\n"),
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(one C)\nset(CMAKE_C_FLAGS -Wall)\nadd_library(archive STATIC one.c)
        add_executable(one one.c)\ntarget_link_options(one PRIVATE -s)\ninstall(TARGETS one)",
    ),
    ("meson.build", "project('one', 'c', default_options: ['strip=true'])\nexecutable('one', 'one.c', install: true)"),
    ("Cargo.lock", "version = 4\n\n[[package]]\nname = \"one\"\nversion = \"1.0.0\"\n"),
    (
        "Cargo.toml",
        "package = { name = 'one', version = '1.0.0', edition = '2021' }\nbin = [{ name = 'one', path = 'one.rs' }]
        profile.release = { strip = true, debug = false, split-debuginfo = 'packed' }",
    ),
];

#[track_caller]
fn has_line_numbers(build: &str) {
    let home = Home::new();
    for (name, text) in SOURCES {
        home.write(&format!("recipes/one/src/{name}"), text);
    }
    let rust = "\n\n#[no_mangle] #[inline(never)] fn one() -> usize { std::env::args().count() }\nfn main() { println!(\"{}\", one()); }";
    home.write("recipes/one/src/one.rs", rust);
    home.recipe("one", &format!("[[source]]\npath = 'src'\n[build]\n{build}\n[outputs]\ndebug.debug-symbols = true"));
    home.build("one", LINUX).succeeds();
    let ask = "for part in dist/*.tar.zst; do tar -xf $part; done; gdb -batch -ex 'info line one' bin/one";
    let answer = home.shell(ask);
    assert!(answer.stdout.contains("Line 3 of"), "{build}: {answer:?}");
}

#[test]
fn autotools() {
    has_line_numbers("system = 'autotools'");
}

#[test]
fn a_makefile_that_sets_its_own_flags_and_strips() {
    has_line_numbers("system = 'make'");
}

#[test]
fn a_cmake_project_that_sets_its_own_flags_and_strips() {
    has_line_numbers("system = 'cmake'");
}

#[test]
fn meson_with_flags_in_its_options_and_a_project_that_strips() {
    has_line_numbers("system = 'meson'\noptions = { c_args = '-Wall' }");
}

#[test]
fn a_cargo_profile_that_strips() {
    has_line_numbers("system = 'cargo'");
}

#[test]
fn a_recipe_that_sets_its_own_flags() {
    has_line_numbers("env.CFLAGS = '-O1'\nscript = '$CC -v; $CC $CFLAGS one.c -o $bindir/one'");
}

#[test]
fn a_script_that_ignores_the_variables_and_strips() {
    has_line_numbers(
        "script = 'gcc -O2 one.c -o one; $STRIP one; $target-strip one -o copy; test -f copy; cp one $bindir'",
    );
}
