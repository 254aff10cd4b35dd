//! Real builds with each kind of toolchain, or with ABISMITH_TEST_ALL=1 on every platform.

mod floors;
mod gcc_12;
mod kernel;
mod lto;
mod parts;
mod table;

use crate::harness::{Home, LINUX, MINGW, MSVC, fixture, tests_all};

const GCC_CROSS: &str = "aarch64-linux-gnu";
const ZIG_LINUX: &str = "armv7l-linux-musleabihf";
const ZIG_MACOS: &str = "aarch64-apple-darwin";

/// The platforms under test that a selector picks.
fn platforms(selector: &str) -> Vec<String> {
    let listed = Home::new().run(&["platform", "--list", selector]).succeeds().stdout;
    let usual = [LINUX, MINGW, MSVC, GCC_CROSS, ZIG_LINUX, ZIG_MACOS];
    let chosen: Vec<String> =
        listed.lines().filter(|platform| tests_all() || usual.contains(platform)).map(Into::into).collect();
    assert!(!chosen.is_empty(), "{selector}");
    chosen
}

fn can_run(platform: &str) -> bool {
    platform.contains("linux") || [MINGW, MSVC].contains(&platform)
}

fn home_with_script(script: &str, rest: &str) -> Home {
    let home = Home::new();
    home.recipe("it", &format!("[build]\nscript = '''\n{script}\n'''\n{rest}"));
    home
}

/// What the script prints.
fn output_of(script: &str, platform: &str) -> String {
    let home = home_with_script(&format!("exec > $prefix/seen\n{script}"), "");
    home.packed_file(&home.build("it", platform).built(), "seen")
}

fn version(text: &str) -> Vec<u32> {
    text.split('.').map(|part| part.parse().unwrap()).collect()
}

/// How llvm-readobj names the triple's CPU.
fn llvm_arch(platform: &str) -> &str {
    match platform.split('-').next().unwrap() {
        "i686" => "i386",
        "armv6l" | "armv7l" => "arm",
        other => other,
    }
}

#[test]
fn cxx_that_throws_builds_and_runs_with_the_same_bytes_each_time() {
    for platform in platforms("all") {
        let (home, other) = (Home::new(), Home::new());
        let build = home.build(&fixture("thrower"), &platform).built();
        assert_eq!(build["tests"], if can_run(&platform) { "passed" } else { "not-run" }, "{platform}");
        let again =
            format!("taskset -c 0 \"$ABISMITH\" build '{}' -p {platform} --rebuild --format json", fixture("thrower"));
        assert_eq!(other.shell(&again).built()["sha256"], build["sha256"], "{platform}");

        let manifest = home.manifest(&build);
        let library = manifest["products"]["libraries"]["thrower"].as_str().unwrap();
        home.shell(&format!("mkdir out; tar -C out -xf {}", build["tarball"])).succeeds();
        home.shell("grep -rlE '/workspace/|/tmp/' out/bin out/lib").exits(1);
        let read = |options: &str| home.shell(&format!("llvm-readobj-19 {options} out/{library}")).succeeds().stdout;
        let needs = read("--needed-libs --version-info --macho-version-min");
        assert!(needs.contains(&format!("Arch: {}\n", llvm_arch(&platform))), "{platform}: {needs}");

        let abi = |key: &str| manifest["abi"][key].as_str().unwrap_or_default();
        assert_eq!(needs.contains("libstdc++"), abi("cxx_library").starts_with("libstdc++"), "{platform}");
        assert_eq!(needs.contains("api-ms-win-crt-"), abi("c_library") == "UCRT", "{platform}");
        assert_eq!(needs.contains("libc.so.6"), abi("c_library") == "glibc", "{platform}");
        for needed in needs.split("GLIBC_").skip(1).filter_map(|rest| rest.split([' ', '\n', ')']).next()) {
            assert!(version(needed) <= version(abi("glibc")), "{platform} needs glibc {needed}");
        }
        if platform.contains("darwin") {
            assert!(needs.contains("Version: 11.0\n"), "{needs}");
            home.shell(&format!("llvm-install-name-tool-19 -id /{} out/{library}", "x".repeat(900))).succeeds();
        }
    }
}

#[test]
fn std_expected_compiles_on_libcxx() {
    let script = "echo '#include <exception>\n#include <expected>
        std::expected<int, int> fail() { return std::unexpected{1}; }' | $CXX -std=c++23 -xc++ -c - -o a.o; $NM a.o";
    for platform in platforms("musl") {
        assert!(output_of(script, &platform).contains("T _Z4failv"), "{platform}");
    }
}

#[test]
fn a_standard_exception_is_caught_in_another_module() {
    let script = "echo '#include <stdexcept>\n#include <string>
        void fail() { std::string cleaned_up(99, 102); throw std::out_of_range(cleaned_up); }' | $CXX -shared -fPIC -xc++ - -o $libdir/libfail.so";
    let home = home_with_script(script, "[products]\nlibraries = ['fail']\n[[test]]\nsource = 'catch.cpp'");
    home.write(
        "recipes/it/catch.cpp",
        "#include <stdexcept>\n#include <string>\nvoid fail();
        int main() { try { std::string cleaned_up(99, 0); fail(); } catch (const std::logic_error &error) { return *error.what() != 'f'; } return 1; }",
    );
    for platform in platforms("linux") {
        assert_eq!(home.build("it", &platform).built()["tests"], "passed", "{platform}");
    }
}

#[test]
fn libtool_makes_a_shared_library_with_no_flags() {
    let home = home_with_script(
        // libtool makes no DLL if it does not take a library that it is given for an import library.
        "case $target in *-mingw32) export LIBS=-lws2_32; esac
        ./configure --host=$target --prefix=$prefix; make -C src -j$nproc install; make -C include install",
        "[[source]]\ndebian = 'pool/main/libo/libogg/libogg_1.3.5.orig.tar.xz'
        sha256 = 'c4d91be36fc8e54deae7575241e03f4211eb102afb3fc0775fbbc1b740016705'
        [products]\nlibraries = ['ogg']\n[[test]]\nsource = 'pack.c'",
    );
    home.write(
        "recipes/it/pack.c",
        "#include <ogg/ogg.h>
        int main(void) { oggpack_buffer b; oggpack_writeinit(&b); oggpack_write(&b, 5, 9); return oggpack_bytes(&b) != 2; }",
    );
    for platform in
        platforms("!msvc").iter().filter(|platform| tests_all() || [ZIG_LINUX, ZIG_MACOS].contains(&&***platform))
    {
        let build = home.build("it", platform).built();
        assert_eq!(build["tests"], if can_run(platform) { "passed" } else { "not-run" }, "{platform}");
    }
}

#[test]
fn the_usual_tools_work_under_their_usual_names() {
    let script = r#"cd /tmp; echo 'int answer(void) { return 42; }' > a.c
        $target-gcc -g -O2 -fstack-protector-strong -c a.c -o a.o; $target-ar rc a.a a.o; $RANLIB a.a
        $NM a.a | grep -c 'T _\?answer'
        echo 'int answer(void); int main(void) { return answer(); }' > main.c
        case $target in *-mingw32 | *-msvc)
            printf '#include <windows.h>\n1 VERSIONINFO\nFILEVERSION 1,0,0,0\nBEGIN\nEND\n' > v.rc; windres v.rc -O coff -o v.o
            printf 'LIBRARY b.dll\nEXPORTS\nb\n' > b.def; dlltool -d b.def -l b.a; more='v.o b.a -lws2_32'
            printf '#include <winsock2.h>\nint answer(void); int main(void) { return ntohs(answer()); }' > main.c
        esac
        gcc -g -fstack-protector-all main.c a.a $more -lm -pthread -o main.exe; strip main.exe
        case $target in *-darwin) install_name_tool -add_rpath @loader_path main.exe; otool -l main.exe | grep -q @loader_path; esac"#;
    for platform in platforms("all") {
        assert_eq!(output_of(script, &platform), "1\n", "{platform}");
    }
}

#[test]
#[ignore = "it compiles a static musl; run tests/run --all"]
fn a_static_program_runs_on_musl() {
    let script = "echo '#include <math.h>\n#include <stdio.h>\n#include <string.h>
        int main(int count, char **words) { char text[9]; sprintf(text, \"%.3f\", sin(count)); return strcmp(text, \"0.841\"); }' > /tmp/a.c
        $CC -static /tmp/a.c -lm -o $bindir/plain; $CC $MOVABLE -fPIE /tmp/a.c -o $bindir/movable
        for program in $bindir/*; do readelf -ld $program | grep -E 'INTERP|NEEDED' && exit 1; done; true";
    let rest = "[products]\nexecutables = ['plain', 'movable']\n[[test]]\nexecutable = 'plain'\n[[test]]\nexecutable = 'movable'";
    for platform in platforms("musl") {
        // GCC has no -static-pie for 32-bit ARM.
        for (library, movable) in [("default", "-static-pie"), ("libstdc++", "-static")] {
            let settings = format!("cxx-library = '{library}'\nenv = {{ MOVABLE = '{movable}' }}\n{rest}");
            let home = home_with_script(script, &settings);
            assert_eq!(home.build("it", &platform).built()["tests"], "passed", "{platform}");
        }
    }
}

#[test]
fn clang_learns_the_same_of_the_cpu_as_gcc() {
    let home = home_with_script("$CC features.c -o $bindir/features", "[[source]]\npath = 'src'");
    home.shell(&format!("cp -r '{}' recipes/it/src; gcc recipes/it/src/features.c -o by-gcc", fixture("cpu")))
        .succeeds();
    let ours = format!("tar -xf {}; bin/features", home.build("it", "x86_64-linux-musl").built()["tarball"]);
    let expected = home.shell("./by-gcc").succeeds().stdout;
    assert!(expected.contains("sse2=1"));
    assert_eq!(home.shell(&ours).succeeds().stdout, expected);
}

#[test]
fn clang_cl_takes_a_source_by_its_absolute_path() {
    assert!(output_of("echo 'int one;' > /workspace/a.c; clang-cl -E /workspace/a.c", MSVC).contains("int one;"));
}

#[test]
fn a_c_name_that_starts_with_z_is_not_cxx_on_macos() {
    let script = "echo 'int ZSTD_one, ZLIB_two, ZDICT_three;' | $CC -shared -xc - -o $libdir/libit.dylib";
    home_with_script(script, "[products]\nlibraries = [{ name = 'it', abi = 'c' }]").build("it", ZIG_MACOS).succeeds();
}

#[test]
fn an_archive_with_a_dlls_name_is_not_taken_for_one() {
    let script = "cd /tmp; echo 'int one;' | $CC -c -xc - -o a.o; $AR rcs $prefix/$FOLDER/libit.dll a.o";
    let home = home_with_script(script, "env = { FOLDER = 'lib' }");
    assert!(home.listing(&home.build("it", MINGW).built()).contains("lib/libit.dll"));
    home_with_script(script, "env = { FOLDER = 'bin' }")
        .build("it", MINGW)
        .succeeds()
        .says("bin/libit.dll is an archive");
}

#[test]
fn complex_division_links_everywhere() {
    let script =
        "echo '_Complex double a, b; int main(void) { return a / b != 0; }' | $CC -xc - -o /tmp/a.exe; echo linked";
    for platform in platforms("all") {
        assert_eq!(output_of(script, &platform), "linked\n", "{platform}");
    }
}

#[test]
fn a_build_cannot_change_the_runtime_that_others_get() {
    for library in ["libc++.a", "libgcc.a"] {
        let home = home_with_script(&format!("echo spoilt > /opt/runtime/lib/{library}"), "");
        home.build("it", ZIG_LINUX).exits(1).says("Read-only");
    }
}

#[test]
fn a_recipe_raises_the_glibc_floor() {
    // glibc has had getrandom since 2.25.
    let script = "echo 'char getrandom(); int main(void) { return getrandom(); }' | $CC -xc - -o /tmp/a";
    for platform in [GCC_CROSS].into_iter().chain(tests_all().then_some("i686-linux-gnu")) {
        home_with_script(script, "").build("it", platform).exits(1).says("getrandom");
        let home = home_with_script(script, "glibc = '2.28'");
        assert_eq!(home.manifest(&home.build("it", platform).built())["abi"]["glibc"], "2.28");
    }
}

#[test]
fn qemu_reports_a_failure_and_is_waited_for_when_missing() {
    let home = home_with_script("", "[[test]]\nsource = 'test.c'\nenv = { WHY = 'the reason' }");
    home.write(
        "recipes/it/test.c",
        "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { puts(getenv(\"WHY\")); return 3; }",
    );
    let without_qemu = home.shell(&format!("PATH=/none \"$ABISMITH\" build it -p {GCC_CROSS} --format json"));
    let build = without_qemu.says("qemu-aarch64 is not installed").says("apt-get install qemu-user").built();
    assert_eq!(build["tests"], "not-run");
    home.build("it", GCC_CROSS).exits(1).says("status 3").says("the reason");
}

#[test]
fn the_string_abi_follows_its_tag() {
    let script = "echo '#include <string>\nvoid take(std::string) {}' | $CXX -c -xc++ - -o /tmp/a.o; $NM /tmp/a.o";
    for platform in [LINUX, GCC_CROSS, MINGW] {
        assert!(output_of(script, &format!("{platform}-cxx03")).contains("_Z4takeSs"));
        assert!(output_of(script, &format!("{platform}-cxx11")).contains("_Z4takeNSt7__cxx11"));
    }
}

#[test]
fn a_march_level_sets_its_flags_and_another_tag_sets_none() {
    let has = |platform: &str, name: &str| output_of(&format!("echo {name} | $CC -E -P -"), platform).trim() != name;
    assert!(has("x86_64-linux-gnu-march+avx2", "__AVX2__") && !has("x86_64-linux-gnu-march+avx", "__AVX2__"));
    assert!(has("aarch64-linux-gnu-march+a64fx", "__ARM_FEATURE_SVE"));
    assert!(has(&format!("{ZIG_LINUX}-march+neonvfpv4"), "__ARM_NEON") && !has(ZIG_LINUX, "__ARM_NEON"));
    let macros = "x86_64-linux-gnu-gcc -dM -E - </dev/null | sort";
    assert_eq!(output_of(macros, "x86_64-linux-gnu-cuda+12"), output_of(macros, LINUX));
}

#[test]
fn every_march_level_is_known_to_its_compilers() {
    let home = home_with_script("echo 'int a;' | $CC -Werror -c -xc - -o /tmp/a.o", "");
    for platform in platforms("linux || macos") {
        let described = home.run(&["platform", &platform, "--format", "json"]).json();
        let levels = described["march"].as_array().unwrap();
        assert!(!levels.is_empty(), "{platform}");
        for level in levels {
            home.build("it", &format!("{platform}-march+{}", level.as_str().unwrap())).succeeds();
        }
    }
}

#[test]
fn a_test_waits_for_a_cpu_that_has_its_level() {
    let home = home_with_script("", "[[test]]\nsource = 'test.c'");
    home.write("recipes/it/test.c", "int main(void) { return 0; }");
    home.write("platforms/mine.toml", "[march.x86_64]\nfuture = { flags = [], cpu-features = ['avx9000'] }");
    let build = home.build("it", "x86_64-linux-gnu-march+future").says("CPU lacks avx9000").built();
    assert_eq!(build["tests"], "not-run");
}

#[test]
fn a_tag_that_a_toolchain_cannot_honour_is_refused() {
    let home = home_with_script("", "");
    for (platform, cause, advice) in [
        ("x86_64-apple-darwin-cxx03", "uses libc++", "leave out -cxx03"),
        ("x86_64-pc-windows-msvc-cxx11", "uses libc++", "leave out -cxx11"),
        ("x86_64-unknown-freebsd-libgfortran5", "no Fortran compiler", GCC_CROSS),
        ("x86_64-linux-gnu-libgfortran4", "as old as libgfortran4", "-libgfortran5"),
        ("x86_64-linux-gnu-march+avx3", "no march level `avx3`", "avx"),
        ("x86_64-apple-darwin14", "older than macos 11.0", "x86_64-apple-darwin"),
        ("x86_64-unknown-freebsd13.2", "older than freebsd 14.0", "x86_64-unknown-freebsd"),
        ("armv7l-linux-gnueabi", "there is no toolchain", "armv7l-linux-gnueabihf"),
    ] {
        home.build("it", platform).exits(2).says(cause).says(advice);
    }
}

#[test]
fn fortran_builds_through_cmake_and_is_called_from_c() {
    let home = Home::new();
    home.write(
        "recipes/digits/src/digits.f90",
        "integer(c_int) function count_digits(n) bind(c)\n use iso_c_binding\n integer(c_int), value :: n
         character(20) :: text\n write(text, '(i0)') n\n count_digits = len_trim(text)\nend function\n",
    );
    home.write(
        "recipes/digits/src/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.15)\nproject(digits Fortran)\nadd_library(digits digits.f90)\ninstall(TARGETS digits)",
    );
    home.write("recipes/digits/test.c", "int count_digits(int); int main(void) { return count_digits(12345) != 5; }");
    home.recipe(
        "digits",
        "[[source]]\npath = 'src'\n[build]\nsystem = 'cmake'\n[products]\nlibraries = ['digits']\n[[test]]\nsource = 'test.c'",
    );
    for platform in [LINUX].into_iter().chain(tests_all().then_some(GCC_CROSS)) {
        assert_eq!(home.build("digits", &format!("{platform}-libgfortran5")).built()["tests"], "passed");
        assert!(output_of("$FC --version", &format!("{platform}-libgfortran5")).starts_with("GNU Fortran"));
    }
}

#[test]
fn flags_for_the_build_machines_cpu_are_refused() {
    for (platform, command) in [
        (LINUX, "$CC -march=native"),
        (GCC_CROSS, "$CXX -mcpu=native+crc"),
        (ZIG_LINUX, "$CC -mtune=native"),
        (MSVC, "clang-cl /clang:-march=native"),
    ] {
        let home = home_with_script(&format!("cd /tmp; touch a.c; {command} -c a.c"), "");
        home.build("it", platform).exits(1).says("is refused").says("the build machine's CPU");
    }
}

/// No real SDK is at hand, so this one has a framework and nothing else.
#[test]
fn a_users_macos_sdk_supplies_frameworks() {
    let home = Home::new();
    home.write(
        "recipes/it/src/it.cpp",
        "#include <Mock/Mock.h>\n#include <string>\nstd::string it() { return std::to_string(mock_answer()); }",
    );
    home.write(
        "recipes/it/src/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.15)\nproject(it CXX)\nfind_library(MOCK Mock REQUIRED)
        add_library(it it.cpp)\ntarget_link_libraries(it ${MOCK})\ninstall(TARGETS it)",
    );
    home.recipe("it", "[[source]]\npath = 'src'\n[build]\nsystem = 'cmake'\n[products]\nlibraries = ['it']");
    let build = || home.run(&["build", "it", "-p", ZIG_MACOS, "--macos-sdk", "my sdk", "--format", "json"]);
    build().exits(2).says("my sdk is not a macOS SDK: it is no folder");
    home.write("my sdk/README", "");
    build().exits(2).says("it lacks System/Library/Frameworks");

    let framework = "my sdk/System/Library/Frameworks/Mock.framework";
    let install_name = "/System/Library/Frameworks/Mock.framework/Versions/A/Mock";
    home.write(&format!("{framework}/Headers/Mock.h"), "extern \"C\" int mock_answer();");
    home.write(
        &format!("{framework}/Mock.tbd"),
        format!(
            "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: '{install_name}'\n\
             exports:\n  - targets: [ arm64-macos ]\n    symbols: [ _mock_answer ]\n...\n"
        ),
    );
    let unpack = format!("tar -xf {}; llvm-readobj-19 --needed-libs lib/libit.dylib", build().built()["tarball"]);
    assert!(home.shell(&unpack).succeeds().stdout.contains(install_name));
    assert_eq!(build().built()["status"], "cached");
    home.write(&format!("{framework}/Headers/More.h"), "");
    assert_eq!(build().built()["status"], "built");
    home.build("it", ZIG_MACOS).exits(1).says("Could not find MOCK");
}
