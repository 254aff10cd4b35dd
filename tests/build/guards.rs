//! What stops a build: its dependencies' binaries, a link that fails, and the audit.

use serde_json::Value;

use crate::harness::{Home, LINUX, MINGW, MSVC, Run, allowing};

/// The findings of the last build that its recipe does not allow, as `severity code file`.
fn findings(run: &Run) -> Vec<String> {
    let build = run.builds().pop().unwrap();
    let shown = build["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    shown.map(|it| format!("{} {} {}", it["severity"], it["code"], it["file"]).replace('"', "")).collect()
}

fn scripted(home: &Home, name: &str, script: &str, rest: &str) {
    home.write(&format!("recipes/{name}/src/.keep"), "");
    home.recipe(name, &format!("[[source]]\npath = 'src'\n[build]\nscript = '''\n{script}\n'''\n{rest}"));
}

/// A recipe `base` that installs the prefix which `script` makes on this machine, whatever is wrong with it.
fn prebuilt(home: &Home, script: &str) {
    home.shell(&format!(
        "rm -rf recipes/base; mkdir -p recipes/base/src/lib recipes/base/src/bin; cd recipes/base/src\n{script}"
    ))
    .succeeds();
    let codes =
        "arch-mismatch format-mismatch libc-mismatch symbol-version cxx-abi-mismatch crt-mismatch cxx-stdlib-mismatch";
    let planted: Vec<_> = codes.split(' ').map(|code| (code, "**")).collect();
    scripted(home, "base", "cp -r * $prefix", &allowing(&planted));
    scripted(home, "top", "", "[build-dependencies]\nbase = '*'");
}

#[test]
fn intels_import_library_stops_a_mingw_build_before_it_compiles() {
    let home = Home::new();
    let source = env!("CARGO_MANIFEST_DIR");
    let force = "sed -i '/^platforms/d; /package.unsupported/,+1d' forced/recipe.toml";
    home.shell(&format!("cp -r '{source}/recipes/oneapi-support' forced; {force}")).succeeds();
    let run = home.build("./forced", MINGW).exits(1).says(&format!("build for {MSVC} instead"));
    assert_eq!(findings(&run)[0], "error cxx-abi-mismatch intel-sycl-rt/lib/sycl8.lib");
    assert!(!run.stderr.contains("Building"));
}

#[test]
fn a_dependencys_libraries_must_fit_the_target() {
    let home = Home::new();
    let object = |compiler: &str, source: &str| {
        format!("printf '{source}' | {compiler} -c - -o a.o; llvm-ar-19 rc lib/liba.a a.o")
    };
    let shared =
        |compiler: &str, source: &str| format!("printf '{source}' | {compiler} - -shared -fPIC -o lib/liba.so");
    let plain = "int a(void) { return 1; }";
    let prints = "#include <stdio.h>\\nint a(void) { return fputs(\"a\", stderr); }";
    let strings = "#include <string>\\nint a(const std::string &text) { return text.size(); }";
    let entropy = "#include <unistd.h>\\nint a(void *p) { return getentropy(p, 1); }";
    let dll = |more: &str| {
        format!(
            "echo '__declspec(dllexport) int a(int x) {{ return x; }} {more}' | clang-19 --target=x86_64-pc-windows-msvc -xc++ -c - -o a.obj
            lld-link-19 /dll /noentry /nodefaultlib /out:bin/a.dll /implib:lib/a.lib a.obj"
        )
    };
    for (platform, faulty, sound, expected) in [
        (LINUX, object("gcc -m32 -xc", plain), object("gcc -xc", plain), "arch-mismatch base/lib/liba.a"),
        (
            MINGW,
            object("gcc -xc", plain),
            object("x86_64-w64-mingw32-gcc-posix -xc", plain),
            "format-mismatch base/lib/liba.a",
        ),
        (LINUX, shared("musl-gcc -xc", prints), shared("gcc -xc", prints), "libc-mismatch base/lib/liba.so"),
        (
            LINUX,
            format!("{}; {}", shared("gcc -xc", entropy), object("gcc -xc", plain)),
            shared("gcc -xc", prints),
            "symbol-version base/lib/liba.so",
        ),
        (
            LINUX,
            object("g++ -D_GLIBCXX_USE_CXX11_ABI=0 -xc++", strings),
            object("g++ -xc++", strings),
            "cxx11-string-abi base/lib/liba.a",
        ),
        (
            LINUX,
            object("clang++-19 -stdlib=libc++ -xc++", strings),
            object("g++ -xc++", strings),
            "cxx-stdlib-mismatch base/lib/liba.a",
        ),
        (
            MINGW,
            dll(""),
            dll("extern \"C\" __declspec(dllexport) int a_in_c(void) { return 1; }"),
            "cxx-abi-mismatch base/lib/a.lib",
        ),
        (
            MINGW,
            object(
                "x86_64-w64-mingw32-gcc-posix -xc",
                "char *__iob_func(void); char *a(void) { return __iob_func(); }",
            ),
            object(
                "x86_64-w64-mingw32-gcc-posix -xc",
                "char *__acrt_iob_func(int); char *a(void) { return __acrt_iob_func(0); }",
            ),
            "crt-mismatch base/lib/liba.a",
        ),
    ] {
        prebuilt(&home, &faulty);
        let run = home.build("top", platform).exits(1);
        assert_eq!(findings(&run), [format!("error {expected}")]);
        assert!(!run.stderr.contains("Building top"));
        prebuilt(&home, &sound);
        assert_eq!(findings(&home.build("top", platform).succeeds()), [""; 0], "{sound}");
    }
}

#[test]
fn only_what_will_run_is_held_to_the_floor_of_libstdcxx() {
    let home = Home::new();
    let source = "#include <sstream>\nextern \"C\" int a() { return std::stringstream().get(); }";
    scripted(&home, "base", &format!("echo '{source}' | $CXX -xc++ - -shared -fPIC -o $libdir/liba.so"), "");
    for (table, expected) in
        [("build-dependencies", None), ("dependencies", Some("error symbol-version base/lib/liba.so"))]
    {
        scripted(&home, "top", "", &format!("[{table}]\nbase = '*'\n[audit]\nlibstdcxx = '3.4.25'{}", allowing(&[])));
        assert_eq!(findings(&home.build("top", LINUX)).first().map(String::as_str), expected);
    }
}

fn home_with_strings() -> Home {
    let home = Home::new();
    home.write(
        "recipes/app/src/old.cpp",
        "#include <string>\nint size(const std::string &text) { return text.size(); }",
    );
    home.write(
        "recipes/app/src/main.cpp",
        "#include <string>\nint size(const std::string &);\nint main() { return size(\"\"); }",
    );
    home
}

const OLD_ARCHIVE: &str = "$CXX -D_GLIBCXX_USE_CXX11_ABI=0 -c old.cpp; $AR rc libold.a old.o";

#[test]
fn a_failed_link_gives_its_cause_in_place_of_the_linkers_output() {
    let home = home_with_strings();
    home.write("recipes/app/src/Makefile", "app: main.o\n\t$(CXX) -o $@ $^ -L. -lold\n");
    for (platform, link, file) in [
        (LINUX, "$CXX main.cpp libold.a -o app", "main.cpp"),
        (LINUX, "make || { echo make failed; exit 2; }", "main.o"),
        (
            LINUX,
            "$CXX -c main.cpp; echo main.o libold.a > 'the inputs'; bash -c '$CXX \"@the inputs\"; rm main.o; false'",
            "main.o",
        ),
        (LINUX, "trap 'rm -f scratch' EXIT; $CXX main.cpp libold.a", "main.cpp"),
        (LINUX, "die() { echo $1; exit 1; }; $CXX main.cpp libold.a || die failed", "main.cpp"),
        (MINGW, "mkdir sub; cd sub; $CXX ../main.cpp -L .. -l old", "/workspace/srcdir/main.cpp"),
    ] {
        scripted(&home, "app", &format!("{OLD_ARCHIVE}; {link}"), "");
        let run = home.build("app", platform).exits(1).says("libold.a uses the old").says("the whole log is");
        assert_eq!(findings(&run), [format!("error cxx11-string-abi {file}")]);
        assert!(!run.stderr.contains("undefined reference"), "{}", run.stderr);
        assert!(home.read(run.builds()[0]["log"].as_str().unwrap()).contains("undefined reference"));
    }
    scripted(&home, "app", &format!("{OLD_ARCHIVE}; $CXX -D_GLIBCXX_USE_CXX11_ABI=0 main.cpp libold.a -o app"), "");
    assert!(findings(&home.build("app", LINUX).succeeds()).is_empty());
}

#[test]
fn a_link_under_cmake_is_explained_on_each_toolchain_and_its_probes_are_not() {
    let home = Home::new();
    home.write("recipes/app/src/lib.c", "int answer(void) { return 42; }")
        .write("recipes/app/src/main.cpp", "int answer();\nint main() { return answer(); }")
        .write(
            "recipes/app/src/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(app C CXX)\ninclude(CheckFunctionExists)\ncheck_function_exists(absent HAVE)
            add_library(answer STATIC lib.c)\nadd_executable(app main.cpp)\ntarget_link_libraries(app answer)",
        )
        .recipe("app", "[[source]]\npath = 'src'\n[build]\nsystem = 'cmake'");
    for platform in [LINUX, MSVC, "aarch64-apple-darwin"] {
        let found = findings(&home.build("app", platform).exits(1));
        assert!(
            found.len() == 1 && found[0].starts_with("error extern-c-mismatch CMakeFiles/app.dir/main.cpp.o"),
            "{found:?}"
        );
    }
}

#[test]
fn only_the_link_that_stopped_the_build_is_blamed() {
    let home = home_with_strings();
    home.write("recipes/app/src/probe.c", "int absent(void);\nint main(void) { return absent(); }");
    for (script, code) in [
        ("$CC probe.c || true", 0),
        ("$CC probe.c || true; test -f needed", 1),
        ("sh -c '$CC probe.c 2> config.log; echo no such tool; exit 1'", 1),
        ("echo 'syntax error' > bad.c; ($CC probe.c || true; $CC bad.c)", 1),
    ] {
        scripted(&home, "app", script, "");
        assert_eq!(findings(&home.build("app", LINUX).exits(code)), [""; 0], "{script}");
    }
    for (link, expected) in [
        ("$CC probe.c -o app", "error missing-symbol probe.c"),
        ("$CC probe.c -labsent", "error missing-library the program"),
        ("$CC -c probe.c; $LD probe.o", "error missing-symbol probe.o"),
    ] {
        scripted(&home, "app", &format!("if $CXX main.cpp; then :; fi; {link}"), "");
        assert_eq!(findings(&home.build("app", LINUX).exits(1)), [expected]);
    }
}

#[test]
fn watching_links_leaves_a_script_as_it_was() {
    let home = Home::new();
    scripted(
        &home,
        "app",
        "set -ux; mkdir made && cd $_; false || status=$?; echo $status $PWD | tr / . > $prefix/seen",
        "",
    );
    let build = home.build("app", LINUX).built();
    assert_eq!(home.packed_file(&build, "seen"), "1 .workspace.srcdir.made\n");
    assert!(!home.read(build["log"].as_str().unwrap()).contains("abismith_"));
}

const LIBRARY: &str = "echo 'int a(void) { return 1; }' | $CC -xc - -shared -o $libdir/liba.so";

#[test]
fn an_audit_error_fails_the_build_until_it_is_allowed_and_that_does_not_rebuild() {
    let home = Home::new();
    home.write("recipes/app/src/LICENSE", "terms");
    let build = |allowances: &str| {
        let build = "[[source]]\npath = 'src'\n[build]\nscript = 'echo $prefix > $bindir/a-config'";
        home.recipe("app", &format!("license-files = ['LICENSE']\n{build}\n{allowances}")).build("app", LINUX)
    };
    let allow = |code: &str, path: &str| {
        format!("[[audit.allow]]\ncode = '{code}'\npath = '{path}'\nreason = 'only a default'")
    };
    assert_eq!(findings(&build("").exits(1).says("[[audit.allow]]")), ["error build-path bin/a-config"]);
    for (code, path) in [("build-path", "lib/*"), ("broken-link", "bin/*")] {
        let expected = ["error build-path bin/a-config".to_owned(), format!("warning unused-allowance {path}")];
        assert_eq!(findings(&build(&allow(code, path)).exits(1)), expected);
    }
    assert!(home.list("dist").is_empty());

    let run = build(&allow("build-path", "bin/*-config"));
    assert!(!run.stderr.contains("Building") && !run.stderr.contains("build-path"), "{}", run.stderr);
    let built = run.built();
    assert!(built["findings"][0]["notes"].to_string().contains("only a default"));
    home.run(&["audit", built["tarball"].as_str().unwrap()]).succeeds();
    home.shell(&format!("rm dist/*.json; \"$ABISMITH\" audit dist/*.zst -p {LINUX}")).exits(1);

    build(&allow("build-pth", "a")).exits(2).says("did you mean `build-path`?");
    build(&allow("missing-product", "a")).exits(2).says("take it out of [products]");
    build(&allow("build-path", "a").replace("only a default", " ")).exits(2).says("needs a reason");
}

#[test]
fn imports_come_from_run_time_dependencies_or_the_floors_own_libc() {
    let home = Home::new();
    scripted(&home, "base", LIBRARY, "");
    let user = "echo 'int a(void); int b(void) { return a(); }' | $CC -xc - -shared -fPIC -o $libdir/libb.so -la";
    scripted(&home, "top", user, "[build-dependencies]\nbase = '*'");
    let run = home.build("top", LINUX).exits(1).says("move that from [build-dependencies] to [dependencies]");
    assert_eq!(findings(&run), ["error missing-library lib/libb.so"]);
    scripted(&home, "top", user, "[dependencies]\nbase = '*'");
    assert!(findings(&home.build("top", LINUX).succeeds()).is_empty());
    home.shell("\"$ABISMITH\" audit dist/top*.zst").succeeds();
    home.shell("rm dist/base*; \"$ABISMITH\" audit dist/top*.zst").exits(2).says("needs base").says("--with");
    scripted(&home, "top", &LIBRARY.replace("liba", "libb"), "[dependencies]\nbase = '*'");
    assert_eq!(findings(&home.build("top", LINUX).succeeds()), ["warning unused-dependency base"]);

    // A shared library links though glibc 2.17 lacks this.
    let newer = "echo 'int getentropy(), getpid(); int f(void) { return getentropy(0, getpid()); }' | $CC -xc - -shared -fPIC -o $libdir/libf.so";
    scripted(&home, "top", newer, "");
    assert_eq!(findings(&home.build("top", LINUX).exits(1).says("getentropy")), ["error missing-symbol lib/libf.so"]);
    scripted(&home, "top", "echo 'int getentropy(); int main() { return getentropy(); }' > a.c; $CC a.c", "");
    assert!(!home.build("top", LINUX).exits(1).says("raise `glibc`").stderr.contains("--against"));
    scripted(&home, "top", newer, "glibc = '2.28'");
    home.build("top", LINUX).succeeds();
}

#[test]
fn a_dependencys_header_leaves_no_path_in_an_assertion_or_debug_information() {
    let home = Home::new();
    scripted(
        &home,
        "base",
        "printf '#include <assert.h>\\nstatic int f(int x) { assert(x); return x; }' > $includedir/f.h",
        "",
    );
    let script =
        "printf '#include <f.h>\\nint g(int x) { return f(x); }' | $CC -g -xc - -shared -fPIC -o $libdir/libg.so";
    scripted(&home, "top", script, "[build-dependencies]\nbase = '*'");
    home.build("top", LINUX).succeeds();
}

#[test]
fn a_product_is_a_library_with_the_abi_that_it_declares() {
    let home = Home::new();
    let products = "[products]\nlibraries = [{ name = 'a', abi = 'c' }]";
    scripted(&home, "app", &LIBRARY.replace("-xc", "-xc++"), products);
    assert_eq!(findings(&home.build("app", LINUX).exits(1)), ["error cxx-export lib/liba.so"]);
    scripted(&home, "app", "touch $libdir/liba.so", products);
    assert_eq!(findings(&home.build("app", LINUX).exits(1)), ["error missing-product lib/liba.so"]);
    scripted(&home, "app", LIBRARY, products);
    home.build("app", LINUX).succeeds();
    scripted(&home, "app", LIBRARY, &products.replace("'c'", "'C'"));
    home.build("app", LINUX).exits(2).says("did you mean `c`?");
}

#[test]
fn the_manifest_lists_the_compilers_runtimes() {
    let home = Home::new();
    let throws = "echo '#include <stdexcept>\nint main() { try { throw std::logic_error(\"\"); } catch (...) {} }' | $CXX -xc++ - -o $bindir/app$exeext";
    scripted(&home, "app", throws, "");
    let runtimes = |platform| home.manifest(&home.build("app", platform).built())["compiler_runtimes"].clone();
    let names = |runtimes: &Value| runtimes.as_array().unwrap().iter().map(|it| it["name"].clone()).collect::<Vec<_>>();
    let linux = runtimes(LINUX);
    assert_eq!(names(&linux), ["libgcc", "libstdc++"]);
    assert_eq!(linux[1]["versions"], serde_json::json!(["CXXABI_1.3", "GLIBCXX_3.4.21"]));
    assert_eq!(names(&runtimes(MINGW)), ["libgcc", "libstdc++"]);
    assert_eq!(names(&runtimes(MSVC)), ["Visual C++ Redistributable"]);
    scripted(&home, "app", &format!("{throws} -static-libstdc++ -static-libgcc"), "");
    assert!(names(&runtimes(LINUX)).is_empty());
    scripted(
        &home,
        "app",
        "echo 'int sched_yield(); int main() { return sched_yield(); }' | $CC -xc - -lwinpthread -o $bindir/app.exe",
        "",
    );
    assert_eq!(runtimes(MINGW)[0]["libraries"][0], "libwinpthread-1.dll");
}

#[test]
fn what_passes_the_audit_can_be_installed_with_its_dependencies() {
    let home = Home::new();
    scripted(&home, "base", "echo base > $includedir/config.h; mkdir $prefix/data; touch $prefix/data/a", "");
    scripted(&home, "middle", "", "[dependencies]\nbase = '*'");
    let build = |script: &str, rest: &str| {
        scripted(&home, "top", &format!("cd $prefix; {script}"), rest);
        home.build("top", LINUX)
    };
    let (edit, needs) = ("sed -i s/base/top/ include/config.h", "[dependencies]\nmiddle = '*'");
    assert_eq!(
        findings(&build(edit, needs).exits(1).says("dependency base")),
        ["error file-conflict include/config.h"]
    );
    assert_eq!(findings(&build("rm -r data; touch data", needs).exits(1)), ["error file-conflict data"]);
    for (script, rest) in [("sed -i s/none// include/config.h", needs), (edit, "[build-dependencies]\nbase = '*'")] {
        assert_eq!(findings(&build(script, rest).succeeds()), [] as [&str; 0]);
        home.abismith("install top --prefix prefix && rm -r prefix").succeeds();
    }

    scripted(&home, "rival", "echo rival > $includedir/config.h", "");
    let run = build("", "[dependencies]\nbase = '*'\nrival = '*'").succeeds().says("base and rival differ");
    assert_eq!(findings(&run), ["warning file-conflict include/config.h"]);
}

#[test]
fn a_recipe_can_allow_a_patchs_fuzz() {
    let home = Home::new();
    home.write("recipes/top/src/words", "other\nb\nold\nc\nd\n");
    home.write("recipes/top/fix.patch", "--- a/words\n+++ b/words\n@@ -1,5 +1,5 @@\n a\n b\n-old\n+new\n c\n d\n");
    let build = |rest: &str| {
        home.recipe("top", &format!("[[source]]\npath = 'src'\npatches = ['fix.patch']\n[build]\nscript = ''\n{rest}"));
        findings(&home.build("top", LINUX).succeeds())
    };
    assert_eq!(build(""), ["warning inexact-patch fix.patch"]);
    assert_eq!(build(&allowing(&[("inexact-patch", "fix.patch")])), [] as [&str; 0]);
}
