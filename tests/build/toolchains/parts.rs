//! Parts of a runtime that are made only when a build uses them.

use super::{ZIG_LINUX, home_with_script};
use crate::harness::{Home, MSVC};

const MINE: &str = "x86_64-linux-gnu-maker+me";

/// A toolchain whose part is an archive with one function. Its key is the home's own, so no other test has made it.
fn add_toolchain(home: &Home, key: &str, script: &str) {
    let tool = |name: &str| format!("['/opt/gcc-x86_64/bin/x86_64-conda-linux-gnu-{name}']");
    home.write("platforms/mine/setup.sh", format!("set -e; mkdir $OUT/lib\n{script}")).write(
        "platforms/mine.toml",
        format!(
            "[toolchain.'{MINE}']\ndescription = 'mine'\nc-library = 'glibc'\ncxx-library = 'libstdc++'
            packages = ['gcc-x86_64']\nglibc = {{ '2.17' = 'sysroot-x86_64-2.17' }}\ntools = {{ cc = {}, ar = {} }}
            flags.compile = ['--sysroot=/opt/sysroot']
            [toolchain.'{MINE}'.parts.answer]\nfolder = 'mine'\nenv = {{ KEY = '{key}' }}\nflags.link = ['-L/opt/parts/answer/lib']
            on-demand = {{ arguments = ['-lanswer'], placeholders = ['lib/libanswer.a'] }}",
            tool("gcc"),
            tool("ar"),
        ),
    );
}

const MAKE_ANSWER: &str =
    "echo 'int answer(void) { return 42; }' | $CC -c -xc - -o a.o; $AR rcs $OUT/lib/libanswer.a a.o";

fn key_of(home: &Home) -> String {
    crate::harness::sha256(home.path("").to_string_lossy().as_bytes())
}

/// A recipe that links a program of this name and body with the part.
fn write_user(home: &Home, name: &str, body: &str, rest: &str) {
    let script = format!(
        "cd /tmp; echo 'int answer(void); int main(void) {{ return {body}; }}' > {name}.c; $CC {name}.c -lanswer {rest}"
    );
    home.recipe("it", &format!("[build]\nscript = \"\"\"{script}\"\"\""));
}

#[test]
fn a_probe_waits_only_if_it_takes_something_from_the_part() {
    let home = Home::new();
    add_toolchain(&home, &key_of(&home), MAKE_ANSWER);
    write_user(&home, "conftest", "0", "");
    home.build("it", MINE).succeeds().never_says("Preparing");
    write_user(&home, "conftest", "answer() != 42", "&& ./a.out");
    home.build("it", MINE).succeeds().says("the runtime `answer`");
    write_user(&home, "other", "answer() != 42", "&& ./a.out");
    home.build("it", MINE).succeeds().never_says("Preparing");
}

#[test]
fn a_link_that_fails_without_a_part_of_every_link_runs_again_with_it() {
    let home = Home::new();
    add_toolchain(&home, &key_of(&home), MAKE_ANSWER);
    home.edit("platforms/mine.toml", "arguments = ['-lanswer']", "in-every-link = true");
    for (name, body, rest) in [("main", "0", ""), ("main", "broken", "-c || true"), ("conftest", "broken", "|| true")] {
        write_user(&home, name, body, rest);
        home.build("it", MINE).succeeds().never_says("Preparing");
    }
    // The first link is not to blame for a later failure.
    write_user(&home, "main", "answer() != 42", "&& ./a.out && exit 7");
    home.build("it", MINE).exits(1).says("the runtime `answer`").says("status 7").never_says("missing-symbol");
}

#[test]
fn a_part_that_cannot_be_made_fails_a_build_that_would_go_on() {
    let home = Home::new();
    add_toolchain(&home, &key_of(&home), "echo no such luck; exit 3");
    write_user(&home, "main", "0", "|| true");
    home.build("it", MINE).exits(1).says("set-up exited with status 3").says("no such luck");
}

#[test]
fn a_builds_time_limit_does_not_count_the_wait() {
    let home = Home::new();
    add_toolchain(&home, &key_of(&home), &format!("sleep 21; {MAKE_ANSWER}"));
    write_user(&home, "main", "answer()", "");
    home.run(&["build", "it", "-p", MINE, "--timeout", "20"]).succeeds();
}

#[test]
fn a_second_machine_takes_a_runtime_from_the_shared_cache() {
    let (store, key) = (Home::new(), key_of(&Home::new()));
    let build = |program: &str, flags: &str| {
        let home = Home::with_empty_store();
        add_toolchain(&home, &key, MAKE_ANSWER);
        write_user(&home, program, "answer() != 42", "&& ./a.out");
        home.abismith(&format!("build it -p {MINE} --shared-cache '{}' {flags}", store.path("shared").display()))
            .succeeds()
    };
    build("first", "").says("Preparing").says("Sharing the runtime `answer`");
    build("second", "")
        .says("the runtime `answer` of x86_64-linux-gnu-maker+me from the shared cache")
        .never_says("Preparing");
    build("third", "--rebuild").says("Preparing");
    store.shell("for tarball in shared/cache-v1/tarballs/*; do echo damage >> $tarball; done").succeeds();
    build("fourth", "").says("damaged").says("Preparing");
}

/// Gives the C++ library of a built-in platform file a key under which no other test makes it.
fn forget_cxx_library(home: &Home, file: &str) {
    home.shell(&format!("mkdir platforms; cp '{}/platforms/{file}' platforms", env!("CARGO_MANIFEST_DIR"))).succeeds();
    let key = format!("env.KEY = '{}'\non-demand.placeholders", key_of(home));
    home.edit(&format!("platforms/{file}"), "on-demand.placeholders", &key);
}

#[test]
fn a_c_project_does_not_wait_for_the_cxx_library() {
    let script = "cd /tmp; echo 'int one(void) { return 1; }' > one.c
        printf '%s\\n' 'cmake_minimum_required(VERSION 3.15)' 'project(one)' 'add_library(one SHARED one.c)' > CMakeLists.txt
        cmake -S . -B build -DCMAKE_TOOLCHAIN_FILE=$CMAKE_TARGET_TOOLCHAIN; cmake --build build";
    for (file, platform) in [("zig.toml", ZIG_LINUX), ("windows-msvc.toml", MSVC)] {
        let home = home_with_script(script, "");
        forget_cxx_library(&home, file);
        home.build("it", platform).succeeds().never_says("`libcxx`");
    }
}

#[test]
fn a_rust_library_for_msvc_links_without_the_cxx_library() {
    let home = Home::new();
    forget_cxx_library(&home, "windows-msvc.toml");
    assert_eq!(home.build("checksum", MSVC).never_says("`libcxx`").built()["tests"], "passed");
}

#[test]
#[ignore = "compiles libc++ again"]
fn a_prebuilt_cxx_object_for_msvc_gets_the_cxx_library() {
    let home = home_with_script("$CC -shared one.obj -o /tmp/one.dll", "[[source]]\npath = 'src'");
    forget_cxx_library(&home, "windows-msvc.toml");
    home.write("recipes/it/src/one.cpp", "extern \"C\" __declspec(dllexport) int *one() { return new int(1); }");
    home.shell(&format!("cd recipes/it/src; clang++-19 --target={MSVC} -c one.cpp -o one.obj")).succeeds();
    home.build("it", MSVC).succeeds().says("`libcxx`");
}
