mod lto;
mod portable_code;

use crate::harness::{Home, MSVC, allowing, fixture};

#[test]
fn the_runtime_starts_programs_and_dlls_and_has_its_libraries() {
    assert_eq!(Home::new().build(&fixture("msvc-runtime"), MSVC).built()["tests"], "passed");
}

#[test]
fn the_ported_types_cross_into_intels_dll() {
    assert_eq!(Home::new().build(&fixture("msvc-boundary"), MSVC).built()["tests"], "passed");
}

#[test]
fn only_the_ported_types_have_microsofts_names() {
    let ported = [
        "string",
        "wstring",
        "vector<int>",
        "shared_ptr<int>",
        "weak_ptr<int>",
        "function<void()>",
        "error_code",
        "complex<float>",
        "unique_ptr<int>",
    ];
    let others = [
        "map<int, int>",
        "list<int>",
        "ostream",
        "mutex",
        "deque<int>",
        "optional<int>",
        "string_view",
        "vector<std::pair<int, int>>",
    ];
    let headers = [
        "complex",
        "deque",
        "functional",
        "list",
        "map",
        "memory",
        "mutex",
        "optional",
        "ostream",
        "system_error",
        "vector",
    ];
    let mut source: String = headers.map(|header| format!("#include <{header}>\n")).concat();
    for (group, types) in [("ported", &ported[..]), ("other", &others[..])] {
        source.extend(types.iter().map(|name| format!("void {group}(const std::{name} &) {{}}\n")));
    }
    let home = Home::new();
    home.write("recipes/names/src/names.cpp", source);
    home.recipe(
        "names",
        "[[source]]\npath = 'src'\n[build]\nscript = '$CXX -std=c++17 -Wall -Werror -c names.cpp; $NM names.o > $prefix/seen'",
    );
    let symbols = home.packed_file(&home.build("names", MSVC).built(), "seen");
    let count = |group: &str, versioned| {
        symbols.lines().filter(|line| line.contains(group) && line.contains("__1@") == versioned).count()
    };
    assert_eq!((count("?ported@", false), count("?other@", true)), (ported.len(), others.len()), "{symbols}");
}

#[test]
fn a_type_that_is_not_ported_is_named_when_a_link_fails() {
    let home = Home::new();
    let theirs =
        "namespace std { template <class> class optional; } __declspec(dllexport) void take(std::optional<int> *) {}";
    let ours =
        "#include <optional>\n__declspec(dllimport) void take(std::optional<int> *); int main() { take(nullptr); }";
    home.write("recipes/user/src/theirs.cpp", theirs).write("recipes/user/src/ours.cpp", ours);
    let script = "$CXX -shared theirs.cpp -o theirs.dll -Wl,/implib:theirs.lib; $CXX -std=c++17 -c ours.cpp; $CXX ours.o theirs.lib";
    home.recipe("user", &format!("[[source]]\npath = 'src'\n[build]\nscript = '{script}'"));
    let run =
        home.build("user", MSVC).exits(1).says("ours.o has libc++'s std::optional, but theirs.lib has Microsoft's");
    run.says("error[untested-std-type]").says("docs/msvc.md").says("--msvc-sdk").never_says("inline-namespace");
}

#[test]
fn an_allowance_can_name_one_type_or_one_symbol() {
    let home = Home::new();
    let source = "#include <list>\n#include <optional>\n#define API __declspec(dllexport)
        API void first(std::list<int> *) {}\nAPI void second(std::optional<int> *) {}
        API void third(std::list<int> *, std::optional<int> *) {}";
    let script = "$CXX -std=c++17 -shared a.cpp -o $libdir/a.dll -Wl,/implib:$prefix/lib/a.lib";
    home.write("recipes/a/src/a.cpp", source);
    for (limits, standing) in [
        (&["type = 'std::list'"][..], &["second", "third"][..]),
        (&["type = 'std::list'", "symbol = 'second(*'"], &["third"]),
        (&["type = 'std::list'", "type = 'optional'"], &[]),
    ] {
        let allow = "[[audit.allow]]\ncode = 'untested-std-type'\npath = 'bin/a.dll'\nreason = 'a test'";
        let allowances: String = limits.iter().map(|limit| format!("{allow}\n{limit}\n")).collect();
        home.recipe(
            "a",
            &format!("[[source]]\npath = 'src'\n[build]\nscript = '{script}'{}{allowances}", allowing(&[])),
        );
        let build = home.build("a", MSVC).exits(i32::from(!standing.is_empty())).builds().remove(0);
        let findings = build["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
        let symbols = findings.flat_map(|finding| finding["symbols"].as_array().unwrap());
        let names: Vec<_> = symbols.map(|symbol| symbol["name"].as_str().unwrap().split('(').next().unwrap()).collect();
        assert_eq!(names, standing, "{build:#}");
    }
}

#[test]
fn every_standard_header_compiles_in_each_language_version() {
    let script = "cd /opt/runtime/include/c++; for name in [a-z]*; do [[ -d $name || $name == *.* ]] || echo \"#include <$name>\"; done > /tmp/all.cpp
        echo '#include <windows.h>' >> /tmp/all.cpp; test $(wc -l < /tmp/all.cpp) -gt 100
        for flags in -std=c++11 -std=c++17 -std=c++23 '-fno-exceptions -fno-rtti'; do $CXX $flags -w -fsyntax-only /tmp/all.cpp; done";
    Home::new().recipe("headers", &format!("[build]\nscript = '''{script}'''")).build("headers", MSVC).succeeds();
}

#[test]
fn the_static_and_debug_runtimes_fail_to_link() {
    let home = Home::new();
    for (kind, library) in [("static", "libcmt.lib"), ("dll_dbg", "msvcrtd.lib")] {
        home.recipe(
            "crt",
            &format!("[build]\nscript = 'echo \"int main(void) {{}}\" | $CC -fms-runtime-lib={kind} -xc -'"),
        );
        home.build("crt", MSVC).exits(1).says(library);
    }
}

#[test]
#[ignore = "it compiles for half a minute; run tests/run --all"]
fn third_party_code_written_for_msvc_builds() {
    let home = Home::new();
    home.write("recipes/lz4/test.c", "#include <lz4.h>\nint main(void) { char in[999] = {0}, out[99]; return LZ4_compress_default(in, out, 999, 99) < 1; }");
    home.recipe(
        "lz4",
        "[[source]]\ndebian = 'pool/main/l/lz4/lz4_1.9.4.orig.tar.gz'
        sha256 = '0b0e3aa07c8c063ddf40b082bdf7e37a1562bda40a0ff5272957f3e987e0e54b'
        [build]\nsystem = 'cmake'\nfolder = 'build/cmake'
        [products]\nlibraries = ['lz4']\nexecutables = ['lz4']\n[[test]]\nsource = 'test.c'",
    );
    assert_eq!(home.build("lz4", MSVC).built()["tests"], "passed");
}

/// No real SDK is at hand, so this one has a marker in each folder that xwin would fill.
#[test]
fn a_users_sdk_replaces_the_stand_in() {
    let home = Home::new();
    let mut source =
        "#if __has_include(<stdio.h>) || __has_include(<vector>) || defined(__GNUC__)\n#error stand-in\n#endif\n"
            .to_owned();
    for (index, folder) in
        ["crt/include", "sdk/include/ucrt", "sdk/include/um", "sdk/include/shared"].iter().enumerate()
    {
        home.write(&format!("my sdk/{folder}/h{index}.h"), "");
        source += &format!("#include <h{index}.h>\n");
    }
    home.write("recipes/sdk/src/lib.cpp", source + "__declspec(dllexport) int answer() { return 42; }");
    let script = "$CXX -shared lib.cpp -o $libdir/sdk.dll -Wl,/noentry -lucrt -lkernel32";
    home.recipe(
        "sdk",
        &format!("[[source]]\npath = 'src'\n[build]\nscript = '{script}'\n[products]\nlibraries = ['sdk']"),
    );
    let build = || home.run(&["build", "sdk", "-p", MSVC, "--msvc-sdk", "my sdk", "--format", "json"]);
    build().exits(2).says("xwin").says("crt/lib/x86_64");

    for library in
        ["crt/lib/x86_64/msvcrt", "crt/lib/x86_64/oldnames", "sdk/lib/ucrt/x86_64/ucrt", "sdk/lib/um/x86_64/kernel32"]
    {
        home.write(&format!("my sdk/{library}.lib"), "!<arch>\n");
    }
    assert_eq!(home.manifest(&build().built())["abi"]["cxx_library"], "Microsoft's STL");
    assert_eq!(build().built()["status"], "cached");
    home.write("my sdk/crt/include/h0.h", "// a newer SDK");
    assert_eq!(build().built()["status"], "built");
    home.build("sdk", MSVC).exits(1).says("stand-in");
}
