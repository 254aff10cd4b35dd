//! A JLL as a stand-in for a registered one: its names, the artifacts that it brings, and where it still loads.

use super::julia::{DEVELOP, export, julia, platforms, serve_artifacts};
use crate::harness::{Home, LINUX, MINGW, MSVC, sha256};
use crate::oneapi_jl::bound_functions;
use crate::server::Server;

/// An artifact with two libraries that use each other and do not say so, as oneMKL's do, and a recipe that needs it.
fn vendor_and_user(home: &Home) -> Server {
    home.shell(
        "mkdir -p served v/lib v/share/licenses/vendor; echo terms > v/share/licenses/vendor/LICENSE; echo 20 > v/data
        so() { echo \"$2\" | cc -xc - -shared -fPIC -o v/lib/lib$1.so -Wl,-soname,lib$1.so,-z,now; }
        so front 'int back(void); int base = 2; int front(void) { return 2 * back(); }'
        so back 'extern int base; int back(void) { return 19 + base; }'
        tar -C v -czf served/vendor.tar.gz lib share data",
    )
    .succeeds();
    let server = Server::of_folder(home.path("served"));
    let hash = sha256(&fs_err::read(home.path("served/vendor.tar.gz")).unwrap());
    let file = format!("[[target.all.file]]\nurl = '{}/vendor.tar.gz'\nsha256 = '{hash}'", server.url);
    let driver = "[target.all]\ntest.env.VENDOR_DATA = '/workspace/destdir/data'";
    home.write("artifacts/vendor.toml", format!("[artifact]\nversion = '3'\nlicense = 'Terms'\n{driver}\n{file}"));
    let source = "int front(void); API int answer(void) { return front(); }";
    let names = "[package.julia]\nname = 'Stated_jll'\nvariables = { user = 'the_library' }";
    let links = "-Wl,--no-as-needed -lfront -lback";
    home.library("user", "a.c", source, links, &format!("[dependencies]\nvendor = '*'\n{names}"));
    home.build("user", LINUX).succeeds().never_says("unused-dependency");
    server
}

#[test]
fn a_jll_with_repacked_artifacts_loads_alone_and_after_its_depot_moves() {
    let home = Home::new();
    let (_vendor, server) = (vendor_and_user(&home), serve_artifacts(&home));
    let (jll, run) = export(&home, &format!("user --repack-artifacts --url {}", server.url));
    run.succeeds().says("Repacking vendor 3").says("licence: Terms").never_says("ABISMITH_PREFIX");
    let repacked = &jll["artifacts"][0]["repacked"][0];
    home.shell(&format!("tar -tf {} share/licenses/vendor/LICENSE", repacked["tarball"])).succeeds();
    assert!(home.read("julia/Stated_jll/README.md").contains("vendor: Terms"));

    let code = "using Stated_jll\nprint(@ccall(the_library.answer()::Cint), ' ', readchomp(ENV[\"VENDOR_DATA\"]))";
    // Pkg keeps a registered package inside the depot, so that it moves too.
    home.shell("mkdir -p depot/dev; mv julia/*_jll depot/dev").succeeds();
    let develop = DEVELOP.replace("\"julia\"", "\"depot/dev\"");
    assert_eq!(julia(&home, "", &format!("{develop}{code}")).succeeds().stdout, "42 20");

    let compiled = home.shell("cd depot; sha256sum compiled/*/Stated_jll/*").succeeds().stdout;
    home.shell("mv depot moved; sed -i s,depot/dev,moved/dev, project/Manifest.toml").succeeds();
    let moved = "JULIA_DEPOT_PATH=\"$PWD/moved:\"";
    assert_eq!(julia(&home, moved, code).succeeds().stdout, "42 20");
    assert_eq!(home.shell("cd moved; sha256sum compiled/*/Stated_jll/*").stdout, compiled);

    home.shell(
        "echo 'int answer(void) { return 7; }' | cc -xc - -shared -o own.so
        printf '[Stated_jll]\\nthe_library_path = \"%s\"' \"$PWD/own.so\" > project/LocalPreferences.toml",
    )
    .succeeds();
    assert_eq!(julia(&home, moved, code).succeeds().stdout, "7 20");
}

#[test]
fn the_advice_for_an_artifact_that_is_left_out_works_outside_its_repository() {
    let home = Home::new();
    let _vendor = vendor_and_user(&home);
    export(&home, "user").1.succeeds().says("`abismith install user@1.0 --from PLACE --prefix DIR`");
    home.shell("rm -r artifacts recipes; \"$ABISMITH\" install user@1.0 --from dist --prefix used").succeeds();
    let code = format!("{DEVELOP}using Stated_jll\nprint(@ccall the_library.answer()::Cint)");
    assert_eq!(julia(&home, "ABISMITH_PREFIX=used", &code).succeeds().stdout, "42");
}

#[test]
fn names_are_checked_and_can_suit_the_general_registry() {
    let home = Home::new();
    let recipe = |julia: &str| format!("[products]\nfiles = ['a']\n[package.julia]\n{julia}");
    home.release("small", "1.2", "echo > a", &recipe(""));
    let (jll, _) = export(&home, "small --for-general-registry");
    assert_eq!([&jll["name"], &jll["version"]], ["Small_jll", "1.2.0"]);
    assert!(home.read("julia/Small_jll/LICENSE").starts_with("MIT License"));
    home.release("small", "1.3rc1", "echo > a", &recipe("variables = { a = 'PATH' }"));
    home.abismith("export julia small@1.3rc1 --for-general-registry").exits(2).says("only three numbers");
    home.abismith("export julia small@1.3rc1").exits(2).says("cannot have a variable `PATH`");

    for (julia, message) in
        [("variables = { b = 'x' }", "`b`, which is not under"), ("name = 'a-b'", "`a-b` cannot be")]
    {
        home.recipe("bad", &format!("[build]\nscript = ''\n{}", recipe(julia)));
        home.abismith("lint bad").says("recipes/bad/recipe.toml").says(message);
    }
}

#[test]
fn a_build_that_julias_libstdcxx_cannot_run_is_not_offered_in_silence() {
    let home = Home::new();
    let source = "#include <stdexcept>
        extern \"C\" API int guarded(void (*call)()) noexcept { try { call(); } catch (std::exception &) { return 1; } return 0; }";
    home.library("shared", "a.cpp", source, "", "").library("inside", "a.cpp", source, "-static-libstdc++", "");
    home.abismith(&format!("build shared inside -p {LINUX},{MINGW}")).succeeds();
    let (jll, run) = export(&home, "shared");
    assert_eq!((platforms(&jll["artifacts"]), platforms(&jll["left_out"])), (vec![LINUX], vec![MINGW]));
    run.succeeds().says("CXXABI_1.3.15, which an older Julia lacks").says("it imports libstdc++-6.dll");
    let (jll, run) = export(&home, "inside");
    assert_eq!(platforms(&jll["artifacts"]).len(), 2);
    run.succeeds().never_says("libstdc++");
}

#[test]
#[ignore = "it repacks 2 GB of Intel's packages; run tests/run --all"]
fn the_support_library_loads_in_a_new_depot_and_factorises_as_julia_does() {
    let home = Home::new();
    let server = serve_artifacts(&home);
    home.build("oneapi-jl-support", "all").succeeds();
    let (jll, run) = export(&home, &format!("oneapi-jl-support --repack-artifacts --url {}", server.url));
    run.succeeds().never_says("older Julia");
    assert_eq!([&jll["name"], &jll["version"]], ["oneAPI_Support_jll", "0.10.0+0"]);
    assert_eq!(jll["uuid"], "b049733a-a71d-5ed3-8eba-7d323ac00b36");
    assert_eq!(platforms(&jll["artifacts"]), [LINUX, MSVC]);

    home.write("functions.txt", Vec::from_iter(bound_functions()).join("\n"));
    // Intel's CPU driver fails if its path has a space in it, as the home's has.
    let outside = tempfile::tempdir().unwrap();
    let [first, moved] = ["first", "moved"].map(|name| outside.path().join(name).display().to_string());
    let depots = |depot: &str| format!("JULIA_DEPOT_PATH=\"{depot}:$PWD/depot:\"");
    home.shell(&format!("mkdir -p {first}/dev; mv julia/*_jll {first}/dev")).succeeds();
    let develop = DEVELOP.replace("\"julia\"", &format!("\"{first}/dev\""));
    let code = include_str!("../../fixtures/onemkl/factorise.jl");
    let expected = "794 functions resolve, and the factors are Julia's\n";
    assert_eq!(julia(&home, &depots(&first), &format!("{develop}{code}")).succeeds().stdout, expected);
    home.shell(&format!("mv {first} {moved}; sed -i s,first/dev,moved/dev, project/Manifest.toml")).succeeds();
    assert_eq!(julia(&home, &depots(&moved), code).succeeds().stdout, expected);

    home.build("oneapi-support", LINUX).succeeds();
    home.abismith("install oneapi-jl-support oneapi-support --prefix both").exits(1).says("liboneapi_support.so");
}
