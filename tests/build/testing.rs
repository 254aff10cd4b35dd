use crate::harness::{Home, LINUX, MINGW};

fn home_with_test(body: &str, settings: &str) -> Home {
    let home = Home::new();
    home.write(
        "recipes/tested/test.c",
        format!("#include <stdio.h>\n#include <stdlib.h>\nint main(void) {{ {body} }}"),
    );
    home.recipe("tested", &format!("[build]\nscript = ''\n[[test]]\nsource = 'test.c'\n{settings}"));
    home
}

#[test]
fn a_failed_test_fails_the_build_each_time_and_leaves_no_tarball() {
    for platform in [LINUX, MINGW] {
        let home = home_with_test("puts(getenv(\"WHY\")); return 3;", "env = { WHY = 'the reason' }");
        for _ in 0..2 {
            let build = &home.build("tested", platform).exits(1).says("status 3").says("the reason").builds()[0];
            assert_eq!((&build["status"], &build["tests"]), (&"failed".into(), &"failed".into()));
        }
        assert!(home.list("dist").is_empty());
    }
}

#[test]
fn a_changed_test_runs_again_on_the_cached_build() {
    let home = home_with_test("return 0;", "");
    home.build("tested", LINUX).says("Testing").succeeds();
    let run = home.build("tested", LINUX);
    assert!(!run.stderr.contains("Testing"));
    assert_eq!(run.built()["tests"], "passed");
    home.write("recipes/tested/test.c", "int main(void) { return 1; }");
    assert!(!home.build("tested", LINUX).exits(1).stderr.contains("Building"));
}

#[test]
fn a_test_that_hangs_is_stopped() {
    home_with_test("for (;;);", "timeout = 1").build("tested", LINUX).exits(1).says("did not finish in 1 s");
}

#[test]
fn without_wine_tests_wait_until_it_is_there() {
    let home = home_with_test("return 0;", "");
    let without_wine = || home.shell(&format!("PATH=/none \"$ABISMITH\" build tested -p {MINGW} --format json"));
    let build = without_wine().says("were not run").says("apt-get install wine").built();
    assert_eq!(
        (&build["status"], &build["tests"], &home.manifest(&build)["tests"]),
        (&"built".into(), &"not-run".into(), &"not-run".into())
    );

    for build in [home.build("tested", MINGW).built(), without_wine().built()] {
        assert_eq!(
            (&build["status"], &build["tests"], &home.manifest(&build)["tests"]),
            (&"cached".into(), &"passed".into(), &"passed".into())
        );
    }
}

#[test]
fn wine_does_not_hide_a_crash_or_a_damaged_heap() {
    home_with_test("*(volatile int *)0 = 1;", "").build("tested", MINGW).exits(1).says("exited with status");
    home_with_test("char *volatile block = malloc(64); free(block + 16);", "flags = ['-w']")
        .build("tested", MINGW)
        .exits(1)
        .says("damaged the heap");
}

#[test]
fn wine_does_not_hide_a_missing_import() {
    let home = home_with_test("int absent(void); absent(); return 0;", "flags = ['-labsent']");
    let script =
        "printf \"LIBRARY kernel32.dll\\nEXPORTS\\nabsent\\n\" > a.def; $DLLTOOL -d a.def -l $prefix/lib/libabsent.a";
    home.write(
        "recipes/tested/recipe.toml",
        home.read("recipes/tested/recipe.toml").replace("''", &format!("'{script}'")),
    );
    home.build("tested", MINGW).exits(1).says("the test test.c (x86_64-w64-mingw32) exited").says("absent");
}

#[test]
fn a_test_gets_neither_the_callers_umask_nor_its_descriptors() {
    let home = Home::new();
    let checks = r#"struct stat lib; stat("/workspace/destdir/lib", &lib);
        return (umask(0) != 022) + 2 * (fcntl(7, F_GETFD) != -1) + 4 * ((lib.st_mode & 0777) != 0755);"#;
    home.write(
        "recipes/tested/test.c",
        format!("#include <fcntl.h>\n#include <sys/stat.h>\nint main() {{ {checks} }}"),
    );
    home.recipe("tested", "[build]\nscript = '{ cat <&7 || true; } > $libdir/seen'\n[[test]]\nsource = 'test.c'");
    let as_caller = |command: &str| {
        home.write("secret", "the host's").shell(&format!("umask 077; \"$ABISMITH\" {command} 7< secret"))
    };
    assert_eq!(home.packed_file(&as_caller(&format!("build tested -p {LINUX} --format json")).built(), "lib/seen"), "");
    assert_eq!(as_caller(&format!("shell tested -p {LINUX} -c 'cat <&7; umask'")).stdout, "0022\n");
}

/// A wine that exits at once while `condition` holds. `/tmp` in it is the test's own.
fn use_unsteady_wine(home: &mut Home, condition: &str) {
    let real = home.shell("command -v wine64 wine | head -n 1").succeeds().stdout;
    let script = format!(
        "#!/bin/sh\nif {condition}; then touch /tmp/failed; echo no room >&2; exit 1; fi\nexec {} \"$@\"",
        real.trim()
    );
    // A prefix is set up for each program, so the same path is used every time.
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("unsteady-wine/bin");
    fs_err::create_dir_all(&folder).unwrap();
    home.write("wine", script).shell(&format!("install wine '{}'", folder.display())).succeeds();
    home.set("ABISMITH_WINE", folder.join("wine").display());
}

#[test]
fn a_program_that_wine_did_not_start_has_not_failed() {
    let mut home = home_with_test("puts(\"ran\");", "");
    let build = |home: &Home| home.abismith(&format!("build tested -p {MINGW} --rebuild --format json"));
    let is_test = "[ \"$1\" != --version ] && [ \"$1\" != wineboot ]";
    use_unsteady_wine(&mut home, &format!("{is_test} && [ ! -e /tmp/failed ]"));
    let passed = build(&home).says("so it is tried again").says("| no room").built();
    assert_eq!(passed["tests"], "passed");
    let log = home.read(passed["test_log"].as_str().unwrap());
    assert!(log.contains("ran") && !log.contains("loaddll"), "{log}");

    use_unsteady_wine(&mut home, is_test);
    assert_eq!(build(&home).says("were not run").says("| no room").built()["tests"], "not-run");
    // Wine works, and only this program never starts.
    use_unsteady_wine(&mut home, "[ \"$1\" = /workspace/test-program.exe ]");
    assert_eq!(build(&home).exits(1).says("in 3 attempts").builds()[0]["tests"], "failed");

    home_with_test("return 1;", "").build("tested", MINGW).exits(1).says("status 1").never_says("tried again");
}
