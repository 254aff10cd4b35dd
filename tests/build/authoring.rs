//! `new`, `lint`, `schema`, `plan` and `shell`.

use serde_json::{Value, json};

use crate::harness::{Home, LINUX, MINGW, fixture, sha256};
use crate::server::Server;

#[test]
#[ignore = "it compiles for half a minute; run tests/run --all"]
fn expat_goes_from_its_archive_to_a_tarball_with_no_editing() {
    let home = Home::new();
    let written = home.run(&["new", "pool/main/e/expat/expat_2.5.0.orig.tar.gz"]).succeeds();
    assert_eq!(written.stdout, "recipes/expat/recipe.toml\n");
    home.run(&["new", "--products", "expat"]).exits(2).says("no build of");
    home.build("expat", LINUX).succeeds();
    home.run(&["new", "--products", "expat"]).succeeds();
    insta::assert_snapshot!(home.read("recipes/expat/recipe.toml"));
    home.run(&["lint", "expat"]).succeeds().says("it has no test");
}

fn recipe_of(home: &Home, path: &str) -> toml::Table {
    home.read(path).parse().unwrap()
}

#[test]
fn a_url_is_pinned_and_an_existing_recipe_is_kept() {
    let home = Home::with_empty_store();
    home.write("tiny-1.2/meson.build", "project('other', 'c', version: '9')");
    home.shell("cp /usr/share/common-licenses/Apache-2.0 tiny-1.2/LICENSE.txt; mkdir site; tar -cJf site/tiny-1.2.tar.xz tiny-1.2").succeeds();
    let server = Server::of_folder(home.path("site"));
    let url = format!("{}/tiny-1.2.tar.xz", server.url);
    home.run(&["new", &url.replace("://", "://me:secret@")]).succeeds();
    let hash = sha256(&fs_err::read(home.path("site/tiny-1.2.tar.xz")).unwrap());
    let expected = json!({
        "package": { "name": "tiny", "version": "1.2", "license": "Apache-2.0", "license-files": ["LICENSE.txt"] },
        "source": [{ "url": url, "sha256": hash }],
        "build": { "system": "meson" },
    });
    assert_eq!(json!(recipe_of(&home, "recipes/tiny/recipe.toml")), expected);
    home.write("recipes/tiny/recipe.toml", "mine").run(&["new", &url]).exits(2).says("exists already");
    assert_eq!(home.read("recipes/tiny/recipe.toml"), "mine");
    home.run(&["new", "no-such-folder"]).exits(2).says("no-such-folder is not a folder");
}

#[test]
fn a_folder_shows_its_system_name_and_version() {
    for (file, text, system, folder) in [
        ("CMakeLists.txt", "PROJECT (Tiny\n VERSION 1.2 LANGUAGES C)", "cmake", None),
        ("build/cmake/CMakeLists.txt", "project(tiny VERSION \"1.2\")", "cmake", Some("build/cmake")),
        ("meson.build", "project('tiny', 'c',\n meson_version: '>=0.50',\n version: '1.2')", "meson", None),
        ("configure.ac", "AC_INIT([tiny], [1.2], [bugs])", "autotools", None),
        ("Cargo.toml", "[package]\r\nname = \"tiny\"\r\nversion = \"1.2\"", "cargo", None),
        ("Makefile", "NAME = tiny\nVERSION := 1.2", "make", None),
    ] {
        let home = Home::new();
        home.write("my source/Makefile", "")
            .write("my source/tests/CMakeLists.txt", "")
            .write(&format!("my source/{file}"), text);
        home.run(&["new", "my source"]).succeeds().says("cannot detect its licence");
        let recipe = json!(recipe_of(&home, "my source/recipe.toml"));
        assert_eq!(
            (&recipe["package"]["name"], &recipe["package"]["version"]),
            (&json!("tiny"), &json!("1.2")),
            "{file}"
        );
        assert_eq!((&recipe["build"]["system"], &recipe["build"]["folder"]), (&json!(system), &json!(folder)));
    }
}

fn problems(home: &Home, recipe: &str, status: i32) -> Vec<Value> {
    home.run(&["lint", recipe, "--format", "json"]).exits(status).json()["recipes"][0]["problems"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn lint_finds_each_fault_once_with_nothing_fetched() {
    let home = Home::new();
    home.shell(&format!("rm -r cache; cp -r '{}' one", fixture("one"))).succeeds();
    let sound = home.read("one/recipe.toml");
    assert_eq!(problems(&home, "one", 0), [] as [Value; 0]);
    for (more, status, message) in [
        ("[target.mingw.dependencies]\nlibog = '*'", 1, "no recipe or artifact named `libog`"),
        ("[target.msvc.build]\nsystem = 'autotools'", 1, "cannot build for x86_64-pc-windows-msvc"),
        ("[target.windows.build]\nafter = 'if true; then'", 1, "bash cannot read `after`"),
        ("[target.all.build]\nenv.CFLAGS = '-march=native'", 1, "-march=native"),
        ("[target.all.build]\nfolder = 'sub'", 1, "no folder sub"),
        ("[target.macos.build]\nafter = ''", 0, "selects none"),
        ("[[audit.allow]]\ncode = 'build-path'\npath = '**'\nreason = 'why not'", 0, "for every file"),
        ("[targets]", 2, "unknown key"),
    ] {
        home.write("one/recipe.toml", format!("{sound}\n{more}"));
        let found = problems(&home, "one", status);
        assert!(found.len() == 1 && found[0]["message"].as_str().unwrap().contains(message), "{found:#?}");
        home.run(&["lint", "one", "--strict"]).exits(status.max(1));
    }
    home.write("one/recipe.toml", format!("{sound}\n[target.mingw.dependencies]\nlibog = '*'"));
    let problem = &problems(&home, "one", 1)[0];
    assert_eq!((&problem["platforms"], &problem["line"]), (&json!([MINGW]), &json!(sound.lines().count() + 3)));
    assert_eq!(home.list(""), ["one"]);
}

#[test]
fn bundled_recipes_pass_lint_and_the_schema() {
    let (home, source) = (Home::new(), env!("CARGO_MANIFEST_DIR"));
    home.shell(&format!("cp -r '{source}/recipes' .; \"$ABISMITH\" lint --strict recipes/*")).succeeds();

    let schema = home.run(&["schema"]).succeeds().stdout;
    home.write("schema.json", schema).write(
        "valid.py",
        "import json, jsonschema, sys, tomllib\nschema = json.load(open('schema.json'))\njsonschema.Draft7Validator.check_schema(schema)
for path in sys.argv[1:]: jsonschema.validate(tomllib.load(open(path, 'rb')), schema)",
    );
    home.shell(&format!("/usr/bin/python3 valid.py recipes/*/recipe.toml '{source}'/tests/fixtures/*/recipe.toml"))
        .succeeds();
    for mistake in ["[biuld]", "[build]\nsystem = 'scons'", "[target.linux.products]\nlibraries = [{ abi = 'c' }]"] {
        home.recipe("bad", mistake)
            .shell("/usr/bin/python3 valid.py recipes/bad/recipe.toml")
            .exits(1)
            .says("ValidationError");
    }
}

#[test]
fn plan_names_the_input_that_changed() {
    let home = Home::new();
    home.recipe("base", "[build]\nscript = ''")
        .write("recipes/top/src/a.c", "a")
        .recipe("top", "[[source]]\npath = 'src'\n[dependencies]\nbase = '*'\n[build]\nscript = 'true'\n");
    let plan = || home.run(&["plan", "top", "-p", LINUX, "--format", "json"]).succeeds().json()["plans"][1].clone();
    assert_eq!(
        (&plan()["cached"], &plan()["changes"], &plan()["commands"]),
        (&json!(false), &Value::Null, &json!("true"))
    );
    for (edit, change, input) in [
        ("echo b > src/a.c", "changed", "source 1: a.c"),
        ("rm src/a.c", "removed", "source 1: a.c"),
        ("echo 'env.FAST = \"1\"' >> recipe.toml", "added", "variable FAST"),
        ("sed -i s/true/:/ recipe.toml", "changed", "build commands"),
        ("sed -i \"s/''/':'/\" ../base/recipe.toml", "changed", "dependency base"),
    ] {
        let key = home.manifest(&home.build("top", LINUX).built())["inputs"]["key"].clone();
        assert_eq!((&plan()["cached"], &plan()["key"]), (&json!(true), &key));
        home.shell(&format!("cd recipes/top; {edit}")).succeeds();
        assert_eq!(plan()["changes"], json!([{ "input": input, "change": change }]));
    }
    assert!(home.run(&["plan", "top", "-p", LINUX]).stdout.contains("changed dependency base"));
}

#[test]
fn an_edit_in_a_failed_builds_shell_becomes_the_patch_that_mends_it() {
    let home = Home::new();
    let recipe = |patches: &str| {
        let build = "script = 'touch started; $CC \"ma in.c\" -o $bindir/app'\nfolder = 'inner'";
        format!("[dependencies]\nbase = '*'\n[[source]]\npath = 'src'\ninto = 'inner'\n{patches}\n[build]\n{build}")
    };
    home.recipe("base", "[build]\nscript = 'echo \"#define ZERO 0\" > $includedir/base.h'")
        .write("recipes/app/src/ma in.c", "#include \"new.h\"\r\nint main(void) { return NOUGHT; }\r\n")
        .write("recipes/app/src/unwanted", "text\n")
        .recipe("app", &recipe(""));
    home.build("app", LINUX).exits(1);
    let shell = |arguments: &[&str]| home.run(&[&["shell", "app", "-p", LINUX], arguments].concat());
    shell(&["-c", "test -f started && exit 7"]).exits(7).says("as it was left");
    shell(&["-c", "true", "--save-patch", "none.patch"]).exits(1).says("no source file was changed");
    shell(&["-c", "sed -i s/NOUGHT/ZERO/ *.c; rm unwanted; echo '#include <base.h>' > new.h; bash -e /opt/build.sh"])
        .succeeds();
    shell(&["-c", "true", "--save-patch", "recipes/app/fix.patch", "--add", "inner/new.h"]).succeeds();
    assert!(!home.read("recipes/app/fix.patch").contains("started"));
    shell(&["-c", "test -f started", "--fresh"]).exits(1);
    home.recipe("app", &recipe("patches = ['fix.patch']")).build("app", LINUX).succeeds();
    shell(&["-c", "test ! -e unwanted"]).succeeds();
    home.run(&["shell", "app"]).exits(2).says("a shell is for one build");
}

#[test]
fn a_shell_at_a_terminal_has_one_of_its_own() {
    let home = Home::new();
    home.recipe("app", "[build]\nscript = ''");
    // The seventh field is the controlling terminal, without which Ctrl-C would end abismith.
    // The terminal also shows abismith's progress, which has numbers of its own.
    let show = "cut -d ' ' -f 7 /proc/self/stat | sed s/^/terminal=/";
    home.write("visit", format!("{show}; \"$ABISMITH\" shell app -p {LINUX} -c \"{show}\""));
    let seen = home.shell("script -qec 'bash visit' /dev/null < /dev/null").succeeds().stdout;
    let terminals: Vec<u32> =
        seen.lines().filter_map(|line| line.split_once("terminal=")?.1.trim().parse().ok()).collect();
    assert!(terminals.len() == 2 && terminals[1] != 0 && terminals[0] != terminals[1], "{seen}");
}
