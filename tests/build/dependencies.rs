use crate::harness::{Home, LINUX, MINGW, MSVC};

/// A library `name` with one function that returns `expression`.
fn library(home: &Home, name: &str, expression: &str, links: &str, rest: &str) {
    let source = format!(
        "#ifdef _WIN32\n__declspec(dllexport)\n#endif\nint {name}(void) {{ int low(void), mid(void); return {expression}; }}"
    );
    home.write(&format!("recipes/{name}/src/lib.c"), source).recipe(
        name,
        &format!(
            "[[source]]\npath = 'src'\n[products]\nlibraries = ['{name}']\n{rest}\n[build]\nscript = '''
            case $target in
                *msvc) flags=-Wl,/implib:$prefix/lib/{name}.lib ;;
                *mingw32) flags=-Wl,--out-implib,$prefix/lib/lib{name}.dll.a ;;
                *) flags=-Wl,-soname,lib{name}.so ;;
            esac
            $CC -shared -fPIC lib.c -o $libdir/lib{name}.$dlext $flags {links}'''"
        ),
    );
}

#[test]
fn a_chain_of_libraries_is_built_in_order_and_packed_apart() {
    let home = Home::new();
    library(&home, "low", "20", "", "");
    library(&home, "mid", "low() + 1", "-llow", "[dependencies]\nlow = '>=1,<2'");
    library(&home, "top", "mid() * 2", "-lmid", "[dependencies]\nmid = '1.*'\n[[test]]\nsource = 'test.c'");
    home.write("recipes/top/test.c", "int top(void);\nint main(void) { return top() != 42; }");
    for platform in [LINUX, MINGW, MSVC] {
        let builds = home.build("top", platform).succeeds().builds();
        assert_eq!(
            builds.iter().map(|build| build["recipe"].as_str().unwrap()).collect::<Vec<_>>(),
            ["low", "mid", "top"]
        );
        assert_eq!(builds[2]["tests"], "passed");
        let listing = home.listing(&builds[2]);
        assert!(listing.contains("libtop") && !listing.contains("mid") && !listing.contains("low"), "{listing}");
        let needed = &home.manifest(&builds[2])["runtime_dependencies"][0];
        assert_eq!(
            (&needed["name"], &needed["constraint"], &needed["sha256"]),
            (&"mid".into(), &"1.*".into(), &builds[1]["sha256"])
        );
    }
}

#[test]
fn each_kind_of_dependency_is_there_only_when_it_is_needed() {
    let home = Home::new();
    for name in ["always", "building", "testing", "dropped"] {
        home.recipe(name, &format!("[build]\nscript = 'touch $includedir/{name}.h'"));
    }
    home.write(
        "recipes/top/test.c",
        "#include <always.h>\n#include <testing.h>\n#if !__has_include(<building.h>)\nint main(void) {}\n#endif",
    );
    home.recipe(
        "top",
        "[dependencies]\nalways = '*'\ndropped = '*'\n[build-dependencies]\nbuilding = '*'\n[test-dependencies]\ntesting = '*'
        [target.linux.dependencies]\ndropped = false\n[build]\nscript = 'ls $includedir > $prefix/seen'\n[[test]]\nsource = 'test.c'",
    );
    let build = home.build("top", LINUX).built();
    assert_eq!(
        (home.packed_file(&build, "seen").as_str(), &build["tests"]),
        ("always.h\nbuilding.h\n", &"passed".into())
    );
    let manifest = home.manifest(&build);
    assert_eq!(manifest["runtime_dependencies"].as_array().unwrap().len(), 1);
    assert_eq!(manifest["inputs"]["build_dependencies"][0]["name"], "building");
}

#[test]
fn a_failed_dependency_fails_what_needs_it() {
    let home = Home::new();
    home.recipe("low", "[build]\nscript = 'false'").recipe("top", "[dependencies]\nlow = '*'\n[build]\nscript = ''");
    let builds = home.build("top", LINUX).exits(1).says("it needs low, which failed").builds();
    assert!(builds.len() == 2 && builds.iter().all(|build| build["status"] == "failed"));
}

#[test]
fn the_users_recipe_comes_before_a_built_in_one_from_any_folder() {
    let home = Home::new();
    home.recipe("oneapi-support", "[build]\nscript = ''")
        .recipe("top", "[dependencies]\noneapi-support = '1.0'\n[build]\nscript = ''");
    assert_eq!(home.build("oneapi-support", LINUX).built()["version"], "1.0");
    home.shell("mkdir elsewhere; cd elsewhere; \"$ABISMITH\" build ../recipes/top -p x86_64-linux-gnu; cd ../recipes/top; \"$ABISMITH\" build . -p x86_64-linux-gnu").succeeds();
}

#[test]
fn recipes_named_together_find_each_other() {
    let home = Home::new();
    home.recipe("low", "[build]\nscript = ''").recipe("top", "[dependencies]\nlow = '*'\n[build]\nscript = ''");
    let run = home
        .shell("mv recipes/* .; rmdir recipes; \"$ABISMITH\" build top low -p x86_64-linux-gnu --format json")
        .succeeds();
    assert_eq!(run.builds().len(), 2);
}
