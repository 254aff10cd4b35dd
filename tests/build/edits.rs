//! A build after an edit compiles only what changed, and gives the bytes that a clean build would.

use serde_json::Value;

use crate::harness::{Home, LINUX, MSVC};

/// The objects have debug information, which a comment or a space can change. The log gets ccache's counts.
fn library() -> Home {
    let home = Home::new();
    home.write("recipes/it/src/second/number.h", "#define NUMBER 1\n")
        .write("recipes/it/src/a.c", "#include <number.h>\nint a(int x) { return x + NUMBER; }\n")
        .write("recipes/it/src/b.c", "int b(int x) { return x * 3; }\n")
        .write("recipes/it/src/c.c", "int c(int x) { return x - 5; }\n")
        .recipe(
            "it",
            "[[source]]\npath = 'src'\n[build]\nenv = { CCACHE_STATSLOG = '/tmp/counts' }\nscript = '''
            for name in a b c; do $CC -g -Ifirst -Isecond -c $name.c; done; cat a.o b.o c.o | sha256sum > $prefix/objects
            echo \"hits: $(grep -sc cache_hit /tmp/counts)\"'''",
        );
    home
}

fn build(home: &Home, platform: &str, flags: &str) -> (Value, String) {
    let build = home.abismith(&format!("build it -p {platform} --format json {flags}")).built();
    let log = home.read(build["log"].as_str().unwrap());
    (build["sha256"].clone(), log.lines().find_map(|line| line.strip_prefix("hits: ")).unwrap().to_owned())
}

#[test]
fn only_what_changed_is_compiled_again() {
    for platform in [LINUX, MSVC] {
        let home = library();
        assert_eq!(build(&home, platform, "").1, "0");
        for (file, text) in [
            ("b.c", "int b(int x) { return x * 4; }\n"),
            ("b.c", "int b(int x) {   /* moved */   return x * 4; }\n"),
            ("second/number.h", "#define NUMBER 2\n"),
            ("first/number.h", "#define NUMBER 3\n"),
        ] {
            home.write(&format!("recipes/it/src/{file}"), text);
            let (after_edit, clean) = (build(&home, platform, ""), build(&home, platform, "--rebuild"));
            assert_eq!((&*after_edit.1, &*clean.1), ("2", ""), "{platform} {text}");
            assert_eq!(after_edit.0, clean.0, "{platform} {text}");
        }
    }
}

#[test]
fn a_file_that_only_the_assembler_reads_is_not_missed() {
    let home = library();
    home.write("recipes/it/src/c.c", "__asm__(\".include \\\"value.s\\\"\");\n");
    let hashes = [".byte 1\n", ".byte 2\n"].map(|text| build(home.write("recipes/it/src/value.s", text), LINUX, "").0);
    assert_ne!(hashes[0], hashes[1]);
}

#[test]
fn no_recipe_sees_anothers_objects() {
    let home = library();
    build(&home, LINUX, "");
    home.recipe("other", "[build]\nscript = 'ls -A /opt/compiler-cache > $prefix/seen'");
    assert_eq!(home.packed_file(&home.build("other", LINUX).built(), "seen"), "");
}

#[test]
fn the_last_build_gets_the_jobs_of_those_that_have_ended() {
    let home = Home::new();
    // Each target waits for the other, so Make must run both at once.
    let makefile =
        "all: a b\na b:\n\ttouch $@.started; until [ -e a.started -a -e b.started ]; do sleep 0.1; done\ninstall:\n";
    home.write("recipes/pair/src/Makefile", makefile);
    home.recipe("pair", "[[source]]\npath = 'src'\n[build]\nsystem = 'make'\nbefore = 'echo $JOBS > $prefix/jobs'");
    home.recipe("short", "[build]\nscript = 'sleep 3'");
    let build = |recipes: &str| home.abismith(&format!("build {recipes} -p {LINUX} --rebuild --format json"));
    build("pair --jobs 1 --timeout 2").exits(1).says("did not finish");
    let pair = build("short pair --jobs 2 --timeout 120").built();
    assert_eq!((pair["recipe"].as_str(), &*home.packed_file(&pair, "jobs")), (Some("pair"), "1\n"));
}
