//! Recipes as tools, for any platform and only for running; and products that are found in other places.

use crate::harness::{Home, LINUX, MINGW};

#[test]
fn a_host_dependency_is_built_for_the_build_machine_and_run() {
    let home = Home::new();
    let tool =
        r#"echo 'int puts(const char *); int main() { puts("made"); }' > a.c; $CC a.c -o $bindir/generate$exeext"#;
    home.recipe("tool", &format!("[build]\nscript = '''{tool}'''"));
    let script = "generate > $prefix/seen; test -x $HOST_PREFIX/bin/generate; test ! -e $bindir/generate";
    home.recipe("user", &format!("[host-dependencies]\ntool = '*'\n[build]\nscript = '{script}'"));
    let builds = home.build("user", MINGW).succeeds().builds();
    assert_eq!([&builds[0]["platform"], &builds[1]["platform"]], [LINUX, MINGW]);
    assert_eq!(home.packed_file(&builds[1], "seen"), "made\n");
    assert_eq!(home.manifest(&builds[1])["runtime_dependencies"], serde_json::json!([]));
}

#[test]
fn a_package_for_any_platform_is_built_once_and_holds_no_code() {
    let home = Home::new();
    home.recipe("data", "any-platform = true\n[build]\nscript = 'echo 7 > $prefix/table'")
        .recipe("user", "[dependencies]\ndata = '*'\n[build]\nscript = 'cp $prefix/table $prefix/copy'");
    let builds = home.build("user", &format!("{LINUX},{MINGW}")).succeeds().builds();
    assert_eq!(Vec::from_iter(builds.iter().map(|build| &build["recipe"])), ["data", "user", "user"]);
    home.abismith("publish --to site").succeeds();
    home.abismith(&format!("install user -p {MINGW} --from site --prefix here")).succeeds();
    assert_eq!(home.read("here/table") + &home.read("here/copy"), "7\n7\n");

    let code = "echo 'int main() {}' > a.c; $CC a.c -o $bindir/a";
    home.recipe("code", &format!("any-platform = true\n[build]\nscript = \"{code}\""));
    home.build("code", LINUX).exits(1).says("holds machine code, but the package is for any platform");
    home.recipe("mixed", "any-platform = true\n[dependencies]\nuser = '*'\n[build]\nscript = ''");
    home.abismith("lint mixed").exits(1).says("user differs by platform");
}

#[test]
fn a_run_dependency_is_installed_but_absent_from_the_build() {
    let home = Home::new();
    home.recipe("late", "[build]\nscript = 'echo 1 > $prefix/late'").recipe(
        "user",
        "[run-dependencies]\nlate = '*'\n[build]\nscript = 'test ! -e $prefix/late; echo > $prefix/user'",
    );
    home.build("user", LINUX).succeeds();
    home.abismith("install user --from dist --prefix here").succeeds();
    assert_eq!(home.read("here/late"), "1\n");
}

#[test]
fn products_are_found_under_other_names_without_compiling_again() {
    let home = Home::new();
    let script = "echo 'int one(void) { return 1; }' > a.c; mkdir -p $libdir/inner $prefix/libexec
        $CC -shared -fPIC a.c -o $libdir/inner/libone3.so -Wl,-soname,libone3.so
        echo 'int main() {}' > b.c; $CC b.c -o $prefix/libexec/run; echo > $prefix/NOTES.txt; date +%N > $prefix/stamp";
    let with = |products: &str| {
        home.recipe("one", &format!("[build]\nscript = '''{script}'''\n[products]\n{products}")).build("one", LINUX)
    };
    let stamp = home.packed_file(&with("").built(), "stamp");
    let listed = "libraries = ['one']\nexecutables = ['run']\nfiles = ['NOTES']";
    with(listed).exits(1).says("missing-product");
    let build = with(&format!(
        "{listed}\nfind.one = {{ names = ['libone3'], folders = ['lib/inner'] }}\nfind.run.folders = ['libexec']\n\
         find.NOTES.names = ['NOTES.txt']"
    ))
    .built();
    let products = &home.manifest(&build)["products"];
    assert_eq!(products["libraries"]["one"], "lib/inner/libone3.so");
    assert_eq!([&products["executables"]["run"], &products["files"][0]], ["libexec/run", "NOTES.txt"]);
    assert_eq!(home.packed_file(&build, "stamp"), stamp);
    with("find.two.names = ['a']").exits(2).says("`two`, which is not under [products]");
}

#[test]
fn licence_files_may_be_patterns() {
    let home = Home::new();
    home.write("recipes/a/src/LICENSE-MIT", "1").write("recipes/a/src/LICENSE-APACHE", "2");
    let with = |pattern| format!("license-files = ['{pattern}']\n[[source]]\npath = 'src'\n[build]\nscript = ''");
    let listing = home.listing(&home.recipe("a", &with("LICENSE-*")).build("a", LINUX).built());
    assert!(["MIT", "APACHE"].iter().all(|name| listing.contains(&format!("share/licenses/a/LICENSE-{name}"))));
    home.recipe("a", &with("COPYING*")).build("a", LINUX).exits(1).says("no licence file COPYING*");
}

#[test]
fn an_allowance_is_unused_only_if_no_platform_uses_it() {
    let home = Home::new();
    let script = "case $target in *mingw*) echo $prefix/share > $bindir/run ;; esac";
    let with = |path: &str| {
        let allowances = crate::harness::allowing(&[("build-path", path)]);
        home.recipe("a", &format!("platforms = ['{LINUX}', '{MINGW}']\n[build]\nscript = '{script}'{allowances}"))
    };
    with("bin/run").build("a", LINUX).succeeds().never_says("unused-allowance");
    home.build("a", "all").succeeds().never_says("unused-allowance");
    with("bin/run")
        .edit("recipes/a/recipe.toml", "*mingw*", "*darwin*")
        .build("a", "all")
        .succeeds()
        .says("unused-allowance");
}
