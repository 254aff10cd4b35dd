//! The toolchains that a recipe gets by asking for libstdc++, msvcrt, Fortran or OpenMP.

use std::collections::BTreeSet;

use super::{ZIG_MACOS, can_run, home_with_script, version};
use crate::harness::{Home, LINUX, MINGW, fixture, tests_all};

const ARM: &str = "armv7l-linux-gnueabihf";

/// On musl, GCC's libraries take minutes to compile, and so only `tests/run --all` does that.
fn platforms(selector: &str) -> Vec<String> {
    let listed = Home::new().run(&["platform", "--list", selector]).succeeds().stdout;
    listed.lines().filter(|platform| tests_all() || [ARM, MINGW].contains(platform)).map(Into::into).collect()
}

/// The prefix of Debian's compilers for the platform's CPU, and qemu's name for that.
fn debian_names(platform: &str) -> (&'static str, &'static str) {
    match platform.split('-').next().unwrap() {
        "x86_64" => ("x86_64-linux-gnu", "x86_64"),
        "i686" => ("i686-linux-gnu", "i386"),
        "aarch64" => ("aarch64-linux-gnu", "aarch64"),
        "powerpc64le" => ("powerpc64le-linux-gnu", "ppc64le"),
        "riscv64" => ("riscv64-linux-gnu", "riscv64"),
        _ => ("arm-linux-gnueabihf", "arm"),
    }
}

#[test]
fn libstdcxx_has_both_string_abis_and_suits_debians_gcc_and_julia() {
    for platform in platforms("linux") {
        let home = Home::new();
        let builds = home.build(&fixture("ledger"), &platform).succeeds().builds();
        assert_eq!(builds.len(), 2, "{platform}");
        for (abi, build) in builds.iter().enumerate() {
            assert_eq!(build["tests"], "passed", "{build}");
            home.shell(&format!("tar -xf {}", build["tarball"])).succeeds();
            let needs = home.shell("llvm-readelf-19 -dV lib/libledger.so").succeeds().stdout;
            assert!(needs.contains("[libstdc++.so.6]") && needs.contains("[libgcc_s.so.1]"), "{needs}");
            let versions = needs.split("Name: GLIBCXX_").skip(1).filter_map(|rest| rest.split(' ').next());
            assert!(versions.map(version).max().unwrap() <= version("3.4.30"), "{needs}");
            if platform.contains("gnu") {
                let ((triple, cpu), caller) = (debian_names(&platform), fixture("ledger/caller.cpp"));
                home.shell(&format!(
                    "{triple}-g++ -D_GLIBCXX_USE_CXX11_ABI={abi} '{caller}' -Iinclude -Llib -lledger -o caller
                    qemu-{cpu} -L /usr/{triple} -E LD_LIBRARY_PATH=lib:/usr/{triple}/lib ./caller"
                ))
                .succeeds();
            }
        }
    }
}

#[test]
fn our_libraries_export_only_what_gccs_do_with_the_same_versions() {
    // Debian has GCC's libraries only for glibc. For musl, GCC has other types for a locale and a character class.
    let as_for_musl = |name: &str| {
        let name = name.replace("__locale_struct*", "int*");
        if name.starts_with("std::ctype") { name.replace("unsigned short", "unsigned int") } else { name }
    };
    for platform in platforms("linux && !x86_64-linux-gnu") {
        let script = "echo 'int main() {}' | $CXX -xc++ - -o /tmp/a
            for name in stdc++.so.6 gcc_s.so.1; do gzip < $($CXX -print-file-name=lib$name) > $prefix/$name.gz; done";
        let home = home_with_script(script, "cxx-library = 'libstdc++'");
        home.shell(&format!("tar -xf {}; gunzip *.gz", home.build("it", &platform).built()["tarball"])).succeeds();
        for library in ["stdc++.so.6", "gcc_s.so.1"] {
            let exports = |file: &str| home.shell(&format!("nm -DC --defined-only -j {file}")).succeeds().stdout;
            let (ours, theirs) = (
                exports(library),
                exports(&format!("$({}-g++ -print-file-name=lib{library})", debian_names(&platform).0)),
            );
            let expected = |name: &str| if platform.contains("musl") { as_for_musl(name) } else { name.to_owned() };
            let ours: BTreeSet<String> = ours.lines().map(str::to_owned).collect();
            let theirs: BTreeSet<String> = theirs.lines().map(expected).collect();
            assert!(
                ours.contains("__gxx_personality_v0@@CXXABI_1.3")
                    || ours.contains("_Unwind_Resume@@GCC_3.0")
                    || ours.contains("_Unwind_Resume@@GCC_3.5")
            );
            let extra: Vec<_> = ours.difference(&theirs).collect();
            assert!(extra.is_empty(), "{platform} {library}: {extra:#?}");
        }
    }
}

#[test]
fn msvcrt_is_recorded_and_julia_is_offered_the_build() {
    for platform in platforms("mingw && !aarch64") {
        let home = Home::new();
        let build = home.build(&fixture("ledger"), &format!("{platform}-cxx11")).built();
        assert_eq!(build["tests"], if can_run(&platform) { "passed" } else { "not-run" });
        assert_eq!(build["findings"], serde_json::json!([]));
        assert_eq!(home.manifest(&build)["abi"]["c_library"], "msvcrt");
        let imports =
            home.shell(&format!("tar -xf {}; llvm-readobj-19 --coff-imports bin/libledger.dll", build["tarball"]));
        let imports = imports.succeeds().stdout;
        let unwinder = if platform == MINGW { "libgcc_s_seh-1.dll" } else { "libgcc_s_sjlj-1.dll" };
        assert!(["msvcrt.dll", "libstdc++-6.dll", unwinder].iter().all(|dll| imports.contains(dll)), "{imports}");
        assert!(!imports.contains("api-ms-win-crt") && !imports.contains("dw2"), "{imports}");
        let export =
            home.abismith("export julia ledger --url http://localhost/ --format json").succeeds().never_says("UCRT");
        assert_eq!(export.json()["packages"][0]["left_out"], serde_json::json!([]));
    }
}

#[test]
fn a_static_library_that_writes_to_stderr_is_not_taken_for_the_ucrts() {
    let script =
        "cd /tmp; echo '#include <stdio.h>\nvoid warn(void) { fputs(\"careful\", stderr); }' | $CC -c -xc - -o a.o
        $AR rcs $prefix/lib/libit.a a.o";
    home_with_script(script, "crt = 'msvcrt'").build("it", MINGW).succeeds();
}

#[test]
fn install_supplies_the_libraries_for_the_packages_own_crt() {
    let home = Home::new();
    home.build(&fixture("ledger"), &format!("{MINGW}-cxx11")).succeeds();
    home.abismith(&format!("install ledger -p {MINGW}-cxx11 --from dist --prefix there")).succeeds();
    assert!(
        home.shell("llvm-readobj-19 --needed-libs there/bin/libstdc++-6.dll").succeeds().stdout.contains("msvcrt.dll")
    );
}

#[test]
fn a_cxx_dependency_for_the_other_crt_is_refused() {
    let home = Home::new();
    home.shell(&format!("mkdir recipes; cp -r '{}' recipes", fixture("ledger"))).succeeds();
    home.recipe("user", "[dependencies]\nledger = '*'\n[build]\nscript = ''");
    home.build("user", MINGW).exits(1).says("crt-mismatch").says("uses msvcrt").says("`crt` under [build]");
    home.edit("recipes/user/recipe.toml", "[build]", "[build]\ncrt = 'msvcrt'").build("user", MINGW).succeeds();
}

#[test]
fn fortran_and_c_share_one_openmp_runtime() {
    for platform in platforms("linux || mingw && !aarch64") {
        let home = Home::new();
        let build = home.build(&fixture("team"), &platform).built();
        assert_eq!(build["tests"], if can_run(&platform) { "passed" } else { "not-run" }, "{platform}");
        let runtimes = home.manifest(&build)["compiler_runtimes"].to_string();
        assert!(
            runtimes.contains("libgomp") && runtimes.contains("libgfortran") && !runtimes.contains("libomp"),
            "{runtimes}"
        );
    }
}

#[test]
fn a_c_package_with_the_default_toolchain_is_tested_on_its_dependencys_libraries() {
    let home = Home::new();
    home.shell(&format!("mkdir recipes; cp -r '{}' recipes", fixture("team"))).succeeds();
    home.recipe(
        "user",
        "[dependencies]\nteam = '*'\n[build]\nscript = ''\n[[test]]\nsource = 'caller.c'\nflags = ['-lteam']",
    );
    home.shell("cp recipes/team/caller.c recipes/user").succeeds();
    // GNU ld would want to see libgfortran, so where that is the default linker the user sets `fortran` too.
    for platform in platforms("linux && !x86_64-linux-gnu && !aarch64-linux-gnu") {
        assert_eq!(home.build("user", &platform).built()["tests"], "passed", "{platform}");
    }
}

#[test]
fn x86_64_holds_julias_floor_only_when_asked() {
    let script =
        "echo '#include <iostream>\nvoid greet() { std::cout << 1; }' | $CXX -shared -fPIC -xc++ - -o $libdir/libit.so";
    for (library, is_too_new) in [("default", true), ("libstdc++", false)] {
        let home = home_with_script(script, &format!("cxx-library = '{library}'"));
        let runtimes = home.manifest(&home.build("it", LINUX).built())["compiler_runtimes"].to_string();
        assert_eq!(runtimes.contains("GLIBCXX_3.4.32"), is_too_new, "{runtimes}");
    }
}

#[test]
fn what_no_toolchain_has_is_refused_and_what_does_not_apply_is_ignored() {
    let plan = |settings: &str, platform: &str| home_with_script("", settings).run(&["plan", "it", "-p", platform]);
    plan("crt = 'msvcrt'", "aarch64-w64-mingw32").exits(2).says("has msvcrt").says("i686-w64-mingw32");
    plan("cxx-library = 'libstdc++'", "aarch64-w64-mingw32").exits(2).says("has libstdc++");
    plan("crt = 'ucrt'\nfortran = true", MINGW).exits(2).says("has UCRT and Fortran together");
    plan("cxx-library = 'libc++'", LINUX).exits(2).says("recipe.toml:").says("libstdc++");
    assert!(plan("crt = 'msvcrt'\ncxx-library = 'libstdc++'", ZIG_MACOS).succeeds().stdout.contains("Zig"));
    assert!(plan("cxx-library = 'libstdc++'", MINGW).succeeds().stdout.contains("GCC 15"));
    assert!(plan("openmp = true", ZIG_MACOS).succeeds().stdout.contains("libomp"));
    assert!(!plan("openmp = true", ARM).succeeds().stdout.contains("libomp"));
}

#[test]
#[ignore = "it compiles GCC's libraries; run tests/run --all"]
fn libraries_that_few_builds_use_are_made_on_demand() {
    let cxx = "echo '#include <string>\nint main() { try { return std::stoi(\"x\"); } catch (...) { return 0; } }' > /tmp/a.cpp
        $CXX /tmp/a.cpp -static-libstdc++ -o $bindir/it";
    let atomic =
        "echo '_Atomic struct { long a[4]; } x, y; int main(void) { x = y; }' | $CC -xc - -latomic -o $bindir/it";
    for (script, platform, library, is_needed) in
        [(cxx, ARM, "libstdc++", false), (atomic, "aarch64-linux-musl", "libatomic", true)]
    {
        let rest = "cxx-library = 'libstdc++'\n[products]\nexecutables = ['it']\n[[test]]\nexecutable = 'it'";
        let home = home_with_script(script, rest);
        let build = home.build("it", platform).built();
        assert_eq!(build["tests"], "passed");
        assert_eq!(home.manifest(&build)["compiler_runtimes"].to_string().contains(library), is_needed, "{platform}");
    }
}
