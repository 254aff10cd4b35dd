//! What debug information adds to the audit, and `publish --check-abi`.

use crate::harness::{Home, LINUX, MINGW, MSVC, Run, allowing};

const DEBUG: &str = "[outputs]\ndebug.debug-symbols = true";
/// A build has to ask for a PDB, and to keep its folder out of the binary.
const WITH_PDB: &str = "-g -Wl,/pdbaltpath:%_PDB%";
const HEADER: &str = "struct point {\n#ifdef WIDE\nint w;\n#endif\nint y; };\nint get(struct point *);\n";

fn codes(run: &Run) -> Vec<String> {
    let build = run.builds().pop().unwrap();
    let shown = build["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    shown.map(|it| format!("{} {}", it["severity"], it["code"]).replace('"', "")).collect()
}

/// The library `low`, whose flags may have `-DWIDE`.
fn low(home: &Home, version: &str, flags: &str, rest: &str) {
    let script = format!(
        "case $target in
            *msvc) flags=\"{WITH_PDB} -Wl,/export:get,/implib:low.lib\" ;;
            *mingw32) flags=-Wl,--out-implib,$prefix/lib/liblow.dll.a ;;
            *) flags=-Wl,-soname,liblow.so ;;
        esac
        $CC -shared -fPIC low.c -o liblow.$dlext $flags {flags}; cp low.h $includedir; cp liblow.* $libdir
        [ ! -f low.lib ] || cp low.lib $prefix/lib"
    );
    home.write("recipes/low/src/low.h", HEADER)
        .write("recipes/low/src/low.c", "#include \"low.h\"\nint get(struct point *p) { return p->y; }")
        .recipe("low", &format!("[[source]]\npath = 'src'\n[build]\nscript = '''{script}'''\n{rest}"))
        .edit("recipes/low/recipe.toml", "version = \"1.0\"", &format!("version = '{version}'"));
}

#[test]
fn the_audit_holds_a_package_against_the_types_of_its_dependencies() {
    let home = Home::new();
    low(&home, "1.0", "-DWIDE", DEBUG);
    home.write("recipes/top/src/main.c", "#include <low.h>\nint main(void) { struct point p = {0}; return get(&p); }");
    for platform in [LINUX, MINGW, MSVC] {
        for (flag, expected) in [("", &["error layout-mismatch"][..]), ("-DWIDE", &[])] {
            let pdb = if platform == MSVC { WITH_PDB } else { "" };
            let script = format!("$CC {pdb} {flag} main.c -o top$exeext -llow; cp top* $bindir");
            home.recipe(
                "top",
                &format!("[[source]]\npath = 'src'\n[build]\nscript = '{script}'\n[dependencies]\nlow = '*'\n{DEBUG}"),
            );
            assert_eq!(codes(&home.build("top", platform).exits(expected.len() as i32)), expected, "{platform}");
        }
    }
}

#[test]
fn an_unported_type_inside_a_class_is_found_and_can_be_allowed() {
    let home = Home::new();
    let source = "#include <list>\n#include <map>\n#include <set>\n#include <string>\n#include <vector>
        namespace api {
        struct Limits { std::map<int, int> by_id; };
        struct Options { std::string name; std::vector<int> sizes; Limits limits; std::set<int> *unseen; };
        struct Sink { virtual void put(const std::list<int> &) {} } sink;
        __declspec(dllexport) int run(Options *options, Sink *) { return Options().sizes.size() + std::list<int>().size(); }
        }";
    let script = format!(
        "$CXX {WITH_PDB} -shared a.cpp -o a.dll -Wl,/implib:a.lib; cp a.dll a.pdb $bindir; cp a.lib $prefix/lib"
    );
    home.write("recipes/a/src/a.cpp", source);
    let allowance =
        "[[audit.allow]]\ncode = 'untested-std-type'\npath = 'bin/a.dll'\nreason = 'a test'\ntype = 'std::list'";
    for (allowance, count) in [("", 2), (allowance, 1)] {
        home.recipe(
            "a",
            &format!("[[source]]\npath = 'src'\n[build]\nscript = '{script}'\n{DEBUG}{}{allowance}", allowing(&[])),
        );
        let run = home.build("a", MSVC).succeeds().says("passes std::map across its boundary, in api::Limits::by_id");
        assert_eq!(codes(&run), vec!["warning untested-std-type"; count], "{}", run.stderr);
    }
}

#[test]
fn a_break_under_the_same_name_is_not_published() {
    let home = Home::new();
    let publish = |version: &str, flags: &str, rest: &str, options: &str| {
        low(&home, version, flags, rest);
        home.build("low", LINUX).built();
        home.abismith(&format!("publish low@{version} --to place --check-abi {options}"))
    };
    publish("1.0", "", DEBUG, "").succeeds().says("no earlier release");
    publish("1.1", "-DWIDE", DEBUG, "").exits(1).says("built against 1.0").says("point: the member w was absent");
    assert!(!home.read("place/low/index.json").contains("\"1.1\""));
    // The debug information is in tarballs of its own, beside these.
    let tarballs = format!("dist/low.v1.0.{LINUX}.tar.zst dist/low.v1.1.{LINUX}.tar.zst");
    assert_eq!(home.abismith(&format!("diff {tarballs} --format json")).exits(1).json()["evidence"], "types");

    publish("2.0", "-DWIDE -Wl,-soname,liblow.so.2", DEBUG, "").succeeds();
    publish("1.0.1", "-O1", DEBUG, "").succeeds().never_says("not compared");
    home.write("accept.toml", "[[accept]]\nname = 'point'\nreason = 'Nothing was built against it.'");
    publish("1.1", "-DWIDE", DEBUG, "--accept accept.toml").succeeds();
    publish("1.2", "", "", "").succeeds().says("its types were not compared");
    publish("1.3", "-Dget=other", "", "").exits(1).says("get: it was removed");
}
