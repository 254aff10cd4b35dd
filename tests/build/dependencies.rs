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

/// Writes `artifacts/FILE.toml`, which unpacks to a link whose name holds the version. `about` ends its `[artifact]`.
fn artifact(home: &Home, file: &str, version: &str, about: &str, selector: &str) {
    let target = format!("[target.{selector}]\nlinks = {{ 'share/{version}' = '.' }}");
    home.write(
        &format!("artifacts/{file}.toml"),
        format!("[artifact]\nversion = '{version}'\nlicense = 'MIT'\n{about}\n{target}"),
    );
}

fn user(home: &Home, name: &str, dependencies: &str) {
    home.recipe(
        name,
        &format!("[dependencies]\n{dependencies}\n[build]\nscript = 'ls $prefix/share > $prefix/{name}'"),
    );
}

#[test]
fn a_constraint_takes_the_default_version_and_else_the_newest() {
    let home = Home::new();
    artifact(&home, "rt", "2", "", "all");
    user(&home, "top", "rt = '*'");
    home.build("top", LINUX).succeeds();
    for (label, version, selector) in
        [("old", "1", "all"), ("b", "3.9", "all"), ("a", "3.10", "all"), ("4", "4", "windows")]
    {
        artifact(&home, &format!("rt@{label}"), version, "", selector);
    }
    assert_eq!(home.build("top", LINUX).built()["status"], "cached");
    for (constraint, version) in [(">=1", "2"), (">2", "3.10"), ("<2", "1"), ("3.9", "3.9")] {
        user(&home, "top", &format!("rt = '{constraint}'"));
        let build = home.build("top", LINUX).built();
        assert_eq!(home.packed_file(&build, "top").trim(), version);
        assert_eq!(home.manifest(&build)["runtime_dependencies"][0]["version"], version);
    }
    user(&home, "top", "rt = '4'");
    home.build("top", LINUX).exits(2).says("rt is not available for").says("rt@4.toml has: windows");
    user(&home, "top", "rt = '5'");
    home.build("top", LINUX).exits(2).says("the versions 2, 4, 3.10, 3.9, 1, and none meets `5`");

    assert_eq!(home.run(&["lock", "--check", "rt"]).succeeds().stdout.lines().count(), 5);
    assert_eq!(home.run(&["lock", "rt@old"]).succeeds().stdout, "current artifacts/rt@old.toml\n");
    home.run(&["lock", "rt@odl"]).exits(2).says("rt@old");
    artifact(&home, "rt@twin", "1", "", "all");
    home.build("top", LINUX).exits(2).says("artifacts/rt@old.toml and artifacts/rt@twin.toml are both rt 1");
}

#[test]
fn the_users_versions_join_the_built_in_ones() {
    let home = Home::new();
    artifact(&home, "level-zero-headers@new", "9", "", "all");
    artifact(&home, "level-zero-headers@mine", "1.8.12", "", "all");
    artifact(&home, "lz4@only", "7", "", "all");
    for (dependency, seen) in
        [("level-zero-headers = '*'", "1.8.12"), ("level-zero-headers = '>2'", "9"), ("lz4 = '*'", "7")]
    {
        user(&home, "top", dependency);
        assert_eq!(home.packed_file(&home.build("top", LINUX).built(), "top").trim(), seen);
    }
}

#[test]
fn a_prefix_never_mixes_versions() {
    let home = Home::new();
    artifact(&home, "rt", "1", "", "all");
    artifact(&home, "rt@2", "2", "", "all");
    artifact(&home, "maths", "5", "works-with = { rt = '1.*' }", "all");
    user(&home, "uses-new", "rt = '>=2'");
    user(&home, "uses-any", "rt = '*'");
    user(&home, "top", "rt = '*'\nuses-new = '*'");
    assert_eq!(home.packed_file(&home.build("top", LINUX).built(), "top"), "2\n");

    for (dependencies, message) in [
        ("rt = '1'\nuses-new = '*'", "top takes 1 for `1`, and uses-new takes 2 for `>=2`"),
        ("uses-any = '*'\nuses-new = '*'", "uses-any takes 1 for `*`, and uses-new takes 2"),
        ("rt = '*'\n[test-dependencies]\nuses-new = '*'", "top would have two versions of rt"),
        ("maths = '*'\nuses-new = '*'", "maths 5 works with rt `1.*`, but top would have rt 2"),
    ] {
        user(&home, "top", dependencies);
        home.build("top", LINUX).exits(2).says(message);
        home.run(&["lint", "top"]).exits(1).says(message);
    }
    // The build and the tests have a prefix each.
    user(&home, "top", "[build-dependencies]\nmaths = '*'\nrt = '1'\n[test-dependencies]\nuses-new = '*'");
    home.build("top", LINUX).succeeds();
}

#[test]
fn an_artifact_with_only_a_dll_gets_an_import_library() {
    let home = Home::new();
    library(&home, "low", "42", "", "");
    let dll = home.build("low", MINGW).built();
    let file = format!("url = 'https://maker.invalid/low.tar.zst'\nsha256 = {}", dll["sha256"]);
    let definition = format!(
        "[artifact]\nversion = '1'\nlicense = 'MIT'\n[target.windows]\nonly = ['bin/*']
        import-libraries = {{ 'lib/made.lib' = 'bin/liblow.dll' }}\n[[target.windows.file]]\n{file}"
    );
    home.write("artifacts/prebuilt.toml", &definition);
    library(&home, "top", "low()", "-lmade", "[dependencies]\nprebuilt = '1'\n[[test]]\nsource = 'test.c'");
    home.write("recipes/top/test.c", "int top(void);\nint main(void) { return top() != 42; }");
    let build = || home.run(&["build", "top", "-p", MSVC, "--sources-dir", "dist", "--format", "json"]);
    assert_eq!(build().built()["tests"], "passed");

    home.write("artifacts/prebuilt.toml", definition.replace("liblow.dll", "absent.dll"));
    let run = build().says("cannot make lib/made.lib from bin/absent.dll");
    assert_ne!(run.code, Some(0));
}
