//! A JLL package as a dependency, and the Julia settings of a recipe.

use super::julia::{DEVELOP, export, julia, serve_artifacts};
use crate::harness::{Home, LINUX, MINGW};
use crate::server::Server;

#[test]
fn a_recipe_builds_on_a_jll_and_its_export_depends_on_that() {
    let theirs = Home::new();
    let artifacts = serve_artifacts(&theirs);
    theirs.chain().build("low", &format!("{LINUX},{MINGW}")).succeeds();
    export(&theirs, &format!("low --url {}", artifacts.url)).1.succeeds();
    let serve = "cp -r julia/low_jll work; cd work; export GIT_CONFIG_GLOBAL=/dev/null; git init -q; git add .
        git -c user.name=a -c user.email=a@localhost commit -qm a; git tag low-v1
        git clone -q --bare . ../site/low_jll.git; git -C ../site/low_jll.git update-server-info";
    theirs.shell(serve).succeeds();
    let git = Server::of_folder(theirs.path("site"));

    let home = Home::new();
    home.chain()
        .shell(&format!("rm -r recipes/low; mkdir julia; cp -r '{}' julia", theirs.path("julia/low_jll").display()))
        .succeeds();
    home.abismith("lock --jll julia/low_jll").succeeds();
    let pins = |text: String| text.split_once("[[target").unwrap().1.to_owned();
    let from_folder = pins(home.read("artifacts/low.toml"));
    home.abismith(&format!("lock --jll {}/low_jll.git#low-v1", git.url)).succeeds();
    assert_eq!(pins(home.read("artifacts/low.toml")), from_folder);
    assert_eq!(from_folder.matches("sha256").count(), 2);
    home.abismith("lock --update low").succeeds();
    home.abismith("lock --jll recipes").exits(2).says("it has no Project.toml");

    assert_eq!(home.build("top", &format!("{LINUX},{MINGW}")).succeeds().builds().len(), 2);
    home.build("top", "aarch64-linux-musl").exits(2).says("low");
    export(&home, "top").1.succeeds();
    let project: toml::Table = home.read("julia/top_jll/Project.toml").parse().unwrap();
    let uuid = &home.read("julia/low_jll/Project.toml").parse::<toml::Table>().unwrap()["uuid"];
    assert_eq!(&project["deps"]["low_jll"], uuid);
    assert_eq!(home.read("julia/low_jll/Artifacts.toml"), theirs.read("julia/low_jll/Artifacts.toml"));
    let code = "using top_jll\nprint(ccall((:top, libtop), Cint, ()), \" \", readchomp(answer()))";
    assert_eq!(julia(&home, "", &format!("{DEVELOP}{code}")).succeeds().stdout, "42 42");
}

#[test]
fn a_jll_opens_libraries_as_told_runs_its_own_code_and_chooses_a_variant() {
    let home = Home::new();
    let settings = r#"[dependencies]
data = '*'
[variants]
tags.speed = ['slow', 'fast']
[package.julia]
variables = { tuned = 'libspeed' }
dlopen = { tuned = ['RTLD_GLOBAL', 'RTLD_NOW'] }
init = 'print(ccall(:speed, Cint, ()), " ")'
augment = '''
function augment_platform!(platform)
    platform["speed"] = ENV["SPEED"]
    return platform
end'''"#;
    let speed = "-DSPEED=$([[ $FULL_TARGET == *fast ]] && echo 9 || echo 1)";
    home.recipe(
        "data",
        "any-platform = true\n[build]\nscript = 'echo 7 > $prefix/table'\n[products]\nfiles = ['table']",
    )
    .library("tuned", "a.c", "API int speed(void) { return SPEED; }", speed, settings)
    .library(
        "shut",
        "a.c",
        "API int shut(void) { return 0; }",
        "",
        "[package.julia]\ndlopen.shut = false\nlazy = true",
    );
    home.abismith(&format!("build tuned shut -p {LINUX}")).succeeds();
    export(&home, "tuned shut").1.succeeds();
    let is_lazy = |name: &str| home.read(format!("julia/{name}_jll/Artifacts.toml")).contains("lazy = true");
    assert_eq!([is_lazy("shut"), is_lazy("tuned")], [true, false]);
    let code = "using tuned_jll, shut_jll, data_jll
        print(isfile(libspeed), \" \", isfile(libshut), \" \", shut_jll.libshut_handle == C_NULL, \" \", readchomp(table))";
    assert_eq!(julia(&home, "SPEED=fast", &format!("{DEVELOP}{code}")).succeeds().stdout, "9 true true true 7");
}
