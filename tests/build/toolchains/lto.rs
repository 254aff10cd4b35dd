//! Static libraries of objects for link-time optimisation can be linked, and are reproducible.

use super::{ZIG_MACOS, platforms};
use crate::harness::{Home, LINUX, tests_all};

/// A recipe whose program needs both objects of its static library.
fn project(build: &str) -> Home {
    let home = Home::new();
    home.write("recipes/it/src/forty.c", "int forty(void) { return 40; }");
    home.write("recipes/it/src/two.c", "int two(void) { return 2; }");
    home.write("recipes/it/src/main.c", "int forty(void), two(void); int main(void) { return forty() + two() != 42; }");
    home.recipe("it", &format!("[[source]]\npath = 'src'\n[build]\n{build}"));
    home
}

/// Builds twice. The installed library must hold code for LTO, and its index must name the functions.
fn check(home: &Home, platform: &str) {
    let build = home.build("it", platform).built();
    let again = home.run(&["build", "it", "-p", platform, "--rebuild", "--format", "json"]).built();
    assert_eq!(again["sha256"], build["sha256"], "{platform}");
    let unpack = format!("tar -xf {} lib/libparts.a; llvm-nm-19 --print-armap lib/libparts.a", build["tarball"]);
    let index = home.shell(&unpack).stdout;
    assert!(index.contains("forty in ") && index.contains("two in "), "{platform}: {index}");
    home.shell(r"LC_ALL=C grep -qaP '\.gnu\.lto_|BC\xc0\xde' lib/libparts.a").succeeds();
}

/// One with GCC and one with Clang, unless all are asked for.
fn for_build_systems() -> impl Iterator<Item = String> {
    platforms("!msvc").into_iter().filter(|platform| tests_all() || [LINUX, ZIG_MACOS].contains(&&**platform))
}

#[test]
fn the_binary_tools_read_objects_for_lto() {
    let home = project(
        r#"script = '''
        $CC -g -O2 -flto -c $PWD/forty.c $PWD/two.c
        $AR rcS libparts.a forty.o two.o; $RANLIB libparts.a; $STRIP -S libparts.a
        $NM libparts.a | grep 'T _\?forty'
        $target-gcc-ar rcs other.a forty.o two.o; $CC -flto main.c other.a -o other
        $CC -g -O2 -flto main.c libparts.a -o main$exeext
        cp main$exeext $bindir; cp libparts.a $prefix/lib
        '''"#,
    );
    for platform in platforms("!msvc") {
        check(&home, &platform);
    }
}

#[test]
fn a_partial_link_keeps_each_object_of_one_command() {
    let home = project(
        r#"script = '''
        $CC -flto -c forty.c two.c
        $LD -r forty.o two.o -o joined.o; $CC -flto main.c joined.o -o main; ./main
        $CC -flto -r forty.o two.o -o parts.o; $AR rcs $libdir/libparts.a parts.o
        '''"#,
    );
    check(&home, LINUX);
}

#[test]
fn cmake_builds_with_interprocedural_optimization() {
    let home = project("system = 'cmake'\noptions = { CMAKE_INTERPROCEDURAL_OPTIMIZATION = true }");
    home.write(
        "recipes/it/src/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(it C)\nadd_library(parts STATIC forty.c two.c)
        add_executable(main main.c)\ntarget_link_libraries(main parts)\ninstall(TARGETS main parts)",
    );
    for_build_systems().for_each(|platform| check(&home, &platform));
}

#[test]
fn meson_builds_with_b_lto() {
    let home = project("system = 'meson'\noptions = { b_lto = true }");
    home.write(
        "recipes/it/src/meson.build",
        "project('it', 'c')\nparts = static_library('parts', 'forty.c', 'two.c', install: true)
        executable('main', 'main.c', link_with: parts, install: true)",
    );
    for_build_systems().for_each(|platform| check(&home, &platform));
}

#[test]
fn the_build_machines_archiver_reads_lto_objects_too() {
    let home = Home::new();
    let makefile = "all:
        \techo 'int f(void) { return 0; }' | $(CC_FOR_BUILD) -flto -c -xc - -o f.o; $(AR_FOR_BUILD) rcs f.a f.o
        \techo 'int f(void); int main() { return f(); }' | $(CC_FOR_BUILD) -flto -xc - -xnone f.a -o tool; ./tool
        install:";
    home.write("recipes/it/src/Makefile", makefile.replace("\n        ", "\n"));
    home.recipe("it", "[[source]]\npath = 'src'\n[build]\nsystem = 'make'").build("it", LINUX).succeeds();
}
