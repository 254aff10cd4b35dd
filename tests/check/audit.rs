//! `audit` on prefixes that Debian's compilers make. Each fault is planted, seen, mended, and seen to be gone.

use super::*;

const LINUX: &str = "-p x86_64-linux-gnu --glibc 2.36";
const MINGW: &str = "-p x86_64-w64-mingw32";
const MSVC: &str = "-p x86_64-pc-windows-msvc";

const PRELUDE: &str = r#"mkdir -p p/lib p/bin p/share/licenses/x; echo terms > p/share/licenses/x/LICENSE
    echo 'int one(void) { return 1; }' > one.c
    echo 'int one(void); int two(void) { return one() + 1; }' > two.c
    so() { name=$1; shift; gcc -shared -fPIC -o p/lib/lib$name.so -Wl,-soname,lib$name.so,-rpath,'$ORIGIN' -Lp/lib "$@"; }
    mingw() { name=$1; shift; x86_64-w64-mingw32-g++-posix -shared -o p/bin/$name.dll -Wl,--out-implib,p/lib/lib$name.dll.a "$@"; }
    msvc() { name=$1; clang-19 --target=x86_64-pc-windows-msvc -c $2 -o $name.obj; shift 2
        lld-link-19 /dll /noentry /nodefaultlib /out:p/bin/$name.dll /implib:p/lib/$name.lib $name.obj "$@"; }
    macho() { name=$1; clang-19 --target=$2 -c $3 -o $name.o; version=${2##*macos}; shift 3
        ld64.lld-19 -arch arm64 -dylib -platform_version macos $version $version -o p/lib/lib$name.dylib \
            -fixup_chains -install_name @rpath/lib$name.dylib $name.o "$@"; }
"#;

fn prefix(script: &str) -> Scratch {
    Scratch::with(&format!("{PRELUDE}{script}"))
}

fn audit(scratch: &Scratch, options: &str) -> Vec<Value> {
    scratch.reported(&format!("audit p {options}"))
}

/// Gives the one finding of the faulty prefix, after checking that its twin has none.
#[track_caller]
fn planted(options: &str, faulty: &str, sound: &str, expected: &str, file: &str) -> Value {
    assert_eq!(audit(&prefix(sound), options), [] as [Value; 0]);
    let mut findings = audit(&prefix(faulty), options);
    assert_eq!(findings.iter().map(heading).collect::<Vec<_>>(), [expected], "{findings:#?}");
    assert_eq!(findings[0]["file"], file);
    assert!(findings[0]["message"].as_str().unwrap().contains(file), "{findings:#?}");
    findings.remove(0)
}

/// The same, for two scripts that differ in what takes the place of `@@`.
#[track_caller]
fn varied(options: &str, script: &str, [faulty, sound]: [&str; 2], expected: &str, file: &str) -> Value {
    planted(options, &script.replace("@@", faulty), &script.replace("@@", sound), expected, file)
}

fn names(finding: &Value) -> Vec<&str> {
    finding["symbols"].as_array().unwrap().iter().map(|symbol| symbol["name"].as_str().unwrap()).collect()
}

#[test]
fn every_member_is_for_the_platform() {
    let archive = "gcc -c two.c; @@ -c one.c; ar rc p/lib/libx.a two.o one.o";
    for (compiler, code) in [
        ("clang-19 --target=aarch64-linux-gnu", "arch-mismatch"),
        ("gcc -m32", "arch-mismatch"),
        ("clang-19 --target=x86_64-unknown-freebsd", "arch-mismatch"),
        ("x86_64-w64-mingw32-gcc-posix", "format-mismatch"),
    ] {
        let finding = varied(LINUX, archive, [compiler, "gcc"], &format!("error: {code}"), "lib/libx.a");
        assert!(finding["message"].as_str().unwrap().contains("libx.a(one.o)"));
    }
    let arm = "echo 'float f(float x) { return x * 2; }' > f.c; clang-19 --target=@@ -c f.c -o p/lib/f.o";
    for other in ["armv6-linux-gnueabi", "armv7-linux-gnueabihf"] {
        varied("-p armv6l-linux-gnueabihf", arm, [other, "armv6-linux-gnueabihf"], "error: arch-mismatch", "lib/f.o");
    }
    let program = "echo 'int main(void) { return 0; }' | @@ -xc - -o p/bin/app";
    varied("-p x86_64-linux-musl", program, ["gcc", "musl-gcc"], "error: libc-mismatch", "bin/app");
    varied(LINUX, program, ["musl-gcc", "gcc"], "error: libc-mismatch", "bin/app");
}

#[test]
fn a_binary_runs_on_the_oldest_system() {
    let library = "macho one arm64-apple-macos@@ one.c";
    varied("-p aarch64-apple-darwin20", library, ["13.0", "11.0"], "error: os-version", "lib/libone.dylib");
}

#[test]
fn a_universal_file_needs_one_slice_that_fits() {
    let script = "for cpu in x86_64 @@; do clang-19 --target=$cpu-apple-macos11 -c one.c -o $cpu.o; done
        llvm-lipo-19 -create *.o -output p/lib/both.o";
    varied("-p aarch64-apple-darwin20", script, ["i386", "arm64"], "error: arch-mismatch", "lib/both.o");
}

#[test]
fn imports_resolve_symbol_by_symbol() {
    let replaced =
        "so one one.c; so two two.c -lone; echo 'int @@(void) { return 1; } int other;' > new.c; so one new.c";
    let findings = audit(&prefix(&replaced.replace("@@", "uno")), LINUX);
    assert_eq!((heading(&findings[0]).as_str(), names(&findings[0])), ("error: missing-symbol", vec!["one"]));
    assert!(audit(&prefix(&replaced.replace("@@", "one")), LINUX).is_empty());

    varied(
        LINUX,
        "so one one.c; so two two.c -lone; @@ p/lib/libone.so",
        ["rm", "ls"],
        "error: missing-library",
        "lib/libtwo.so",
    );
    let dlls = "mingw one -xc one.c; mingw two -xc two.c -xnone p/lib/libone.dll.a; echo 'int @@;' > new.c; mingw one -xc new.c";
    varied(MINGW, dlls, ["uno", "one"], "error: missing-symbol", "bin/two.dll");
    let dylibs = "macho one arm64-apple-macos11.0 one.c; macho two arm64-apple-macos11.0 two.c p/lib/libone.dylib -rpath @loader_path
        echo 'int @@(void) { return 1; }' > new.c; macho one arm64-apple-macos11.0 new.c";
    varied("-p aarch64-apple-darwin20", dylibs, ["uno", "one"], "error: missing-symbol", "lib/libtwo.dylib");
}

#[test]
fn the_rarer_dlls_of_windows_count_as_present() {
    let script =
        "echo 'int CreateTransaction(); int f(void) { return CreateTransaction(); }' > a.c; mingw a -xc a.c -lktmw32";
    assert!(audit(&prefix(script), MINGW).is_empty());
}

#[test]
fn a_plug_in_may_call_the_program_that_loads_it() {
    let script = "so two two.c; echo 'int main(void) { return 0; }' > main.c; gcc main.c one.c @@ -o p/bin/host";
    let findings = audit(&prefix(&script.replace("@@", "-s")), LINUX);
    assert_eq!(findings.iter().map(heading).collect::<Vec<_>>(), ["error: missing-symbol"]);
    assert!(audit(&prefix(&script.replace("@@", "-rdynamic")), LINUX).is_empty());
}

#[test]
fn a_library_of_this_machine_counts_for_nothing() {
    let scratch = prefix("so one one.c; so two two.c -lone; mv p/lib/libone.so .; ln -s $PWD/libone.so p/lib");
    assert_eq!(
        audit(&scratch, LINUX).iter().map(heading).collect::<Vec<_>>(),
        ["error: missing-library", "error: broken-link"]
    );
}

#[test]
fn dependencies_and_drivers_are_declared() {
    let scratch = prefix(
        "so one one.c; so two two.c -lone; mkdir -p dep/lib idle/lib; mv p/lib/libone.so dep/lib; cp dep/lib/libone.so idle/lib/libidle.so
        tar -C dep -czf dep.tar.gz .",
    );
    assert_eq!(heading(&audit(&scratch, LINUX)[0]), "error: missing-library");
    assert!(audit(&scratch, &format!("{LINUX} --with dep.tar.gz")).is_empty());
    let findings = audit(&scratch, &format!("{LINUX} --with dep --with idle"));
    assert_eq!(
        (findings.len(), heading(&findings[0]).as_str(), &findings[0]["file"]),
        (1, "warning: unused-dependency", &"idle".into())
    );

    let driver = "echo 'int zeInit(int flags) { return 0; }' | gcc -xc - -shared -o libze_loader.so.1
        echo 'int zeInit(int), zero(int); int start(void) { return zeInit(0) @@; }' > a.c; so a a.c -L. -l:libze_loader.so.1";
    let findings = audit(&prefix(&driver.replace("@@", "")), LINUX);
    assert!(findings[0]["help"].to_string().contains("level-zero"), "{findings:#?}");
    let supplied = format!("{LINUX} --system-library level-zero");
    assert_eq!(names(&varied(&supplied, driver, ["+ zero(0)", ""], "error: missing-symbol", "lib/liba.so")), ["zero"]);
}

#[test]
fn a_needed_library_is_used_and_can_be_found() {
    let idle =
        "so one one.c; so idle one.c; so two two.c -lone -Wl,@@ -lidle; sed s/one/idle/ one.c > idle.c; so idle idle.c";
    varied(LINUX, idle, ["--no-as-needed", "--as-needed"], "warning: unused-dependency", "lib/libtwo.so");
    // libtwo.so uses libone.so and does not name it, so libtop.so has to.
    let underlinked = "so one one.c; so two two.c; echo 'int two(void); int top(void) { return two(); }' > top.c
        so top top.c -Wl,--no-as-needed -ltwo -lone; mkdir -p dep/lib; mv p/lib/libone.so p/lib/libtwo.so dep/lib";
    assert_eq!(audit(&prefix(underlinked), &format!("{LINUX} --with dep")), [] as [Value; 0]);
    let program = "so one one.c; echo 'int one(void); int main(void) { return one(); }' > main.c; gcc main.c -Lp/lib -lone -o p/bin/app @@";
    varied(LINUX, program, ["", "'-Wl,-rpath,$ORIGIN/../lib'"], "warning: search-path", "bin/app");
}

#[test]
fn versions_are_within_the_floors() {
    let glibc = "printf '#include <unistd.h>\\nint f(void *p) { return @@; }' > a.c; so a a.c";
    let finding =
        varied("-p x86_64-linux-gnu", glibc, ["getentropy(p, 4)", "getpid()"], "error: symbol-version", "lib/liba.so");
    assert_eq!(
        (names(&finding), &finding["symbols"][0]["wanted"]),
        (vec!["getentropy"], &"getentropy@GLIBC_2.25".into())
    );
    assert!(audit(&prefix(&glibc.replace("@@", "getentropy(p, 4)")), "-p x86_64-linux-gnu --glibc 2.28").is_empty());

    let streams = prefix(
        "printf '#include <sstream>\\nextern \"C\" int f() { return std::stringstream().get(); }' > a.cpp; so a a.cpp -lstdc++",
    );
    let findings = audit(&streams, "-p x86_64-linux-gnu-libstdcxx25 --glibc 2.36");
    assert!(findings[0]["message"].as_str().unwrap().contains("needs GLIBCXX_3.4.26"), "{findings:#?}");
    assert!(names(&findings[0])[0].contains("stringstream"));
    assert!(audit(&streams, "-p x86_64-linux-gnu-libstdcxx26 --glibc 2.36").is_empty());

    let fortran =
        prefix("printf 'subroutine say\\nprint *, 1\\nend' > a.f90; gfortran -shared -fPIC a.f90 -o p/lib/liba.so");
    assert_eq!(heading(&audit(&fortran, "-p x86_64-linux-gnu-libgfortran4")[0]), "error: symbol-version");
    assert!(audit(&fortran, "-p x86_64-linux-gnu-libgfortran5").is_empty());
}

#[test]
fn the_string_abi_agrees_with_the_tag() {
    let script = "printf '#include <string>\\nint size(const std::string &text) { return text.size(); }' > a.cpp
        so a a.cpp -lstdc++ -D_GLIBCXX_USE_CXX11_ABI=@@";
    varied("-p x86_64-linux-gnu-cxx11", script, ["0", "1"], "error: cxx11-string-abi", "lib/liba.so");
    varied("-p x86_64-linux-gnu-cxx03", script, ["1", "0"], "error: cxx11-string-abi", "lib/liba.so");
    let inside = "printf '#include <string>\\nint size(const char *text) { return std::string(text).size(); }' > a.cpp; so a a.cpp -lstdc++";
    planted(LINUX, &script.replace("@@", "1"), inside, "warning: cxx11-string-abi", "lib/liba.so");
}

#[test]
fn c_runtimes_are_not_mixed() {
    let setup = "for crt in msvcrt ucrtbase ucrtbased; do printf 'LIBRARY %s.dll\\nEXPORTS\\n%s_call' $crt $crt > $crt.def
            llvm-dlltool-19 -m i386:x86-64 -d $crt.def -l $crt.lib; done
        using() { name=$1; shift; for crt; do echo \"void ${crt}_call(void); __declspec(dllexport) void $name$crt(void) { ${crt}_call(); }\"; done > $name.c
            msvc $name $name.c msvcrt.lib ucrtbase.lib ucrtbased.lib; }; ";
    let script = |rest: &str| format!("{setup}{rest}");
    varied(MINGW, &script("using a ucrtbase @@"), ["msvcrt", ""], "error: crt-mismatch", "bin/a.dll");
    varied(MINGW, &script("using a msvcrt; using b @@"), ["ucrtbase", "msvcrt"], "error: crt-mismatch", "bin/b.dll");
    for other in ["msvcrt", "ucrtbased"] {
        varied(MSVC, &script("using a @@"), [other, "ucrtbase"], "error: crt-mismatch", "bin/a.dll");
    }
    let archive = "cl='clang-19 --driver-mode=cl --target=x86_64-pc-windows-msvc /c'; $cl /MD one.c; $cl @@ two.c; llvm-lib-19 /out:p/lib/x.lib *.obj";
    varied(MSVC, archive, ["/MT", "/MD"], "error: crt-mismatch", "lib/x.lib");
}

#[test]
fn a_dll_has_exports_and_an_import_library() {
    varied(MSVC, "msvc one one.c @@", ["", "/export:one"], "error: dll-exports", "bin/one.dll");
    let script = "mingw one -xc one.c; @@ p/lib/libone.dll.a";
    varied(MINGW, script, ["rm", "ls"], "error: missing-import-library", "bin/one.dll");
    let alias = "mingw one -xc one.c; cp p/bin/one.dll p/bin/one-1.dll; @@";
    varied(MINGW, alias, ["echo >> p/bin/one-1.dll", ""], "error: missing-import-library", "bin/one-1.dll");
    assert!(
        audit(&prefix("mingw one -xc one.c; rm p/lib/*; mkdir p/lib/plugins; mv p/bin/one.dll p/lib/plugins"), MINGW)
            .is_empty()
    );
}

#[test]
fn a_c_product_exports_no_cxx_name() {
    let script = "printf '#include <vector>\\nextern \"C\" int f() { return std::vector<int>(3).size(); }' > a.cpp
        echo '{ global: f; local: *; };' > only.map; so a a.cpp -lstdc++ @@; mv p/lib/liba.so p/lib/liba.so.1.2; ln -s liba.so.1.2 p/lib/liba.so";
    let options = format!("{LINUX} --c-abi a");
    let finding =
        varied(&options, script, ["", "-Wl,--version-script=only.map"], "error: cxx-export", "lib/liba.so.1.2");
    assert!(names(&finding).iter().any(|name| name.starts_with("std::vector")));
    assert_eq!(heading(&audit(&prefix(""), &options)[0]), "error: missing-product");
}

#[test]
fn a_cxx_library_has_the_platforms_abi() {
    let library = "echo '@@ __declspec(dllexport) int f(int x) { return x; }' > a.cpp; msvc a a.cpp";
    assert!(audit(&prefix(&library.replace("@@", "extern \"C\"")), MINGW).is_empty());
    let findings = audit(&prefix(&library.replace("@@", "")), MINGW);
    assert_eq!(findings.iter().map(heading).collect::<Vec<_>>(), ["error: cxx-abi-mismatch"; 2]);
}

#[test]
fn only_tested_standard_types_cross_a_boundary() {
    let script =
        "echo 'namespace std { template <class> class vector; inline namespace __1 { template <class> class list; } }
        __declspec(dllexport) void take(std::@@ *) {}' > a.cpp; msvc a a.cpp";
    for untested in ["list<int>", "vector<bool>", "vector<std::list<int>>"] {
        varied(MSVC, script, [untested, "vector<int>"], "error: untested-std-type", "bin/a.dll");
    }
    let pointers = script.replace(
        "class vector;",
        "class complex; template <class> struct default_delete; template <class, class> class unique_ptr;",
    );
    for tested in ["complex<float>", "unique_ptr<int, std::default_delete<int>>"] {
        varied(MSVC, &pointers, ["unique_ptr<int, void (*)(int *)>", tested], "error: untested-std-type", "bin/a.dll");
    }
    let both = prefix(&format!(
        "{}; sed 's/dllexport/dllimport/; s/ {{}}/; __declspec(dllexport) void call() {{ take(0); }}/' a.cpp > b.cpp; msvc b b.cpp p/lib/a.lib",
        script.replace("@@", "vector<bool>")
    ));
    assert_eq!(
        audit(&both, MSVC).iter().map(|finding| &finding["file"]).collect::<Vec<_>>(),
        ["bin/a.dll", "bin/b.dll"]
    );
    assert!(audit(&both, &format!("{MSVC} --microsoft-stl")).is_empty());
}

#[test]
fn instructions_are_within_the_level() {
    let script = "echo 'int sum(int *a, int n) { int s = __builtin_ctz(n); while (n--) s += *a++; return s; }' > a.c; so a a.c -O3 -s @@";
    let finding = varied(LINUX, script, ["-mavx2", ""], "warning: instruction-set", "lib/liba.so");
    assert!(finding["help"].to_string().contains("march+avx2"));
    let levels = ["-march=skylake-avx512 -mprefer-vector-width=512", "-march=haswell"];
    varied("-p x86_64-linux-gnu-march+avx2", script, levels, "warning: instruction-set", "lib/liba.so");
    let mac = "echo 'float f(float x) { return __builtin_floorf(x); }' | clang-19 --target=x86_64-apple-macos11 -O2 @@ -xc -c - -o p/lib/f.o";
    varied("-p x86_64-apple-darwin", mac, ["-mavx", "-msse4.1"], "warning: instruction-set", "lib/f.o");
    let dll = "echo 'int f(unsigned x) { return __builtin_popcount(x); }' > a.c; mingw a -xc a.c -O2 @@";
    varied(MINGW, dll, ["-mpopcnt", ""], "warning: instruction-set", "bin/a.dll");
    let guarded = "printf '#include <cpuid.h>\\nint f(unsigned x) { return @@ ? __builtin_popcount(x) : 0; }' > a.c; so a a.c -O2 -mpopcnt";
    for test in ["__builtin_cpu_supports(\"popcnt\")", "__get_cpuid_max(0, 0)"] {
        varied(LINUX, guarded, ["x", test], "warning: instruction-set", "lib/liba.so");
    }
}

#[test]
fn no_path_of_the_build_is_left() {
    let data = "echo 'const char *data = \"@@/share\";' > a.c; so a a.c";
    varied(LINUX, data, ["/workspace/destdir", "/usr"], "warning: build-path", "lib/liba.so");
    let script = "printf '#!/bin/sh\\nexec @@/bin/a' > p/share/run";
    varied(LINUX, script, ["/workspace/destdir", "."], "error: build-path", "share/run");
    varied(LINUX, "echo Libs: -L@@/lib > p/lib/a.pc", ["$(pwd -P)/p", "'${prefix}'"], "error: build-path", "lib/a.pc");
    varied(LINUX, "so one one.c -Wl,-rpath,@@", ["/home/me/lib", "'$ORIGIN/..'"], "error: build-path", "lib/libone.so");
    varied(LINUX, "echo '@@/workspace/destdir' > p/flags", ["-isystem", "."], "warning: build-path", "flags");
    let program =
        "echo 'int main(void) {}' | gcc -xc - -o p/bin/app -Wl,--dynamic-linker=@@/lib64/ld-linux-x86-64.so.2";
    varied(LINUX, program, ["/opt/sysroot", ""], "error: build-path", "bin/app");
    varied(
        LINUX,
        "echo 'see @@/workspace/build' > p/notes",
        ["", "https://example.org"],
        "warning: build-path",
        "notes",
    );
}

#[test]
fn the_layout_works_on_any_file_system() {
    let findings = audit(&prefix("rm -r p/share; echo code > p/bin/license"), LINUX);
    assert_eq!(findings.iter().map(heading).collect::<Vec<_>>(), ["error: missing-license"]);
    assert!(audit(&prefix("rm -r p/share; echo terms > p/COPYING.txt"), LINUX).is_empty());
    for target in ["absent", "/etc/hostname", "../../one.c", "link", "../../p/bin"] {
        varied(LINUX, "ln -s @@ p/lib/link", [target, "../share"], "error: broken-link", "lib/link");
    }
    varied(MINGW, "@@ $PWD/p/share/licenses/x/LICENSE p/bin/link", ["ln -sr", "cp"], "error: broken-link", "bin/link");
    varied(LINUX, "touch p/lib/A.h p/lib/@@.h", ["a", "b"], "error: case-collision", "lib/a.h");
    varied(LINUX, "mkdir p/É p/@@; touch p/É/x p/@@/x", ["é", "e"], "error: case-collision", "é");
}

#[test]
fn what_cannot_be_read_is_not_taken_as_sound() {
    varied(
        LINUX,
        "so one one.c; truncate -s @@ p/lib/libone.so",
        ["900", "+0"],
        "error: not-inspected",
        "lib/libone.so",
    );
    varied(LINUX, "gcc -c one.c; ar rc@@ p/lib/libone.a one.o", ["T", ""], "error: not-inspected", "lib/libone.a");
    assert!(audit(&prefix("echo MZ,Mozambique > p/share/countries.csv"), LINUX).is_empty());
}

#[test]
fn archives_are_taken_and_bad_input_is_named() {
    let scratch =
        prefix("gcc -m32 -c one.c -o p/lib/one.o; tar -czf wrapped.tar.gz p; head -c 200 wrapped.tar.gz > cut.tar.gz");
    assert_eq!(scratch.reported(&format!("audit wrapped.tar.gz {LINUX}"))[0]["file"], "lib/one.o");
    for (arguments, expected) in [
        ("absent -p x86_64-linux-gnu", "absent: there is no such"),
        ("one.c -p x86_64-linux-gnu", "one.c: it is not a folder"),
        ("cut.tar.gz -p x86_64-linux-gnu", "cut.tar.gz: the archive is damaged"),
        ("p", "name the platform"),
        ("p -p x86_64-linux-gnu --glibc new", "`new` is not a version"),
    ] {
        let output = scratch.abismith(&format!("audit {arguments}"));
        assert!(output.status.code() == Some(2) && said(&output).contains(expected), "{}", said(&output));
    }
}

#[test]
fn an_archives_index_lists_every_member() {
    for (options, script, twins) in [
        (LINUX, "gcc -c one.c; ar @@ p/lib/libx.a one.o", ["rcS", "rcs"]),
        // LLVM's archiver cannot read GCC's LTO objects, and lists only their marker.
        (LINUX, "gcc -c two.c; gcc -flto -c one.c; @@ rcs p/lib/libx.a two.o one.o", ["llvm-ar-19", "gcc-ar"]),
        (LINUX, "clang-19 -flto -c one.c; llvm-ar-19 @@ p/lib/libx.a one.o", ["rcS", "rcs"]),
        (MINGW, "x86_64-w64-mingw32-gcc-posix -c one.c; llvm-ar-19 @@ p/lib/libx.a one.o", ["rcS", "rcs"]),
    ] {
        let finding = varied(options, script, twins, "error: archive-index", "lib/libx.a");
        assert!(finding["message"].as_str().unwrap().contains("of one.o, so"), "{finding}");
    }
}

#[test]
fn a_package_for_windows_has_only_names_that_windows_can_hold() {
    let script = "mkdir -p \"$(dirname 'p/@@')\"; touch 'p/@@'";
    for (faulty, sound, file) in [
        ("include/aux.h", "include/auxv.h", "include/aux.h"),
        ("share/a:b", "share/a-b", "share/a:b"),
        ("share/Com1/x/y", "share/com10/x/y", "share/Com1"),
        ("share/notes.", "share/.notes", "share/notes."),
        ("share/what?", "share/é what", "share/what?"),
    ] {
        varied(MSVC, script, [faulty, sound], "error: reserved-name", file);
        assert_eq!(audit(&prefix(&script.replace("@@", faulty)), LINUX), [] as [Value; 0]);
    }
}

#[test]
fn what_a_loader_may_refuse_is_a_warning() {
    varied(LINUX, "so one one.c -Wl,-z,@@", ["execstack", "noexecstack"], "warning: executable-stack", "lib/libone.so");
    let tls = "echo '__thread char room[4000]; int f(void) { return *room; }' > a.c; so a a.c -ftls-model=@@";
    varied(LINUX, tls, ["initial-exec", "global-dynamic"], "warning: static-tls", "lib/liba.so");
    let aligned = "aarch64-linux-gnu-gcc -shared -nostdlib one.c -Wl,-z,max-page-size=@@ -o p/lib/libone.so";
    varied("-p aarch64-linux-gnu", aligned, ["4096", "65536"], "warning: page-alignment", "lib/libone.so");
    let clash = "sed s/two/three/ two.c > three.c; so a one.c two.c; so b one.c three.c @@
        echo 'int two(void), three(void); int main(void) { return two() + three(); }' > main.c
        gcc main.c -Lp/lib -la -lb -Wl,-rpath,'$ORIGIN/../lib' -o p/bin/app";
    varied(LINUX, clash, ["", "-Wl,-Bsymbolic"], "warning: symbol-clash", "lib/libb.so");
    let openmp = "so iomp5 one.c; so two two.c -liomp5 -Wl,--no-as-needed @@";
    varied(LINUX, openmp, ["-lgomp", ""], "warning: duplicate-runtime", "lib/libiomp5.so");
}
