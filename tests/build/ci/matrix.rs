use super::{COMMIT, copy_ogg_and_vorbis, jobs, outline, recipe, text};
use crate::harness::{Home, LINUX, MINGW};

/// The jobs on Linux that a change selects. It is undone afterwards.
fn selected(home: &Home, change: &str) -> String {
    home.shell(change).succeeds();
    let jobs = jobs(home, &["--changed-since", "HEAD", "-p", LINUX]);
    home.shell("git checkout -q .; git clean -qfd").succeeds();
    outline(&jobs)
}

#[test]
fn the_graph_has_each_recipe_on_each_of_its_platforms_and_downloads_nothing() {
    let home = Home::new();
    home.shell("rm -r cache").succeeds();
    home.recipe("player", "platforms = ['mingw']\n[dependencies]\nlibvorbis = '*'\n[build]\nscript = ''");
    home.recipe("tagged", "[variants]\ntags.gpu = ['a', 'b']\n[build]\nscript = ''");
    let all = jobs(&home, &[]);
    let count = |name: &str| all.iter().filter(|job| job["recipe"] == name).count();
    let platforms = |selector| home.run(&["platform", "--list", selector]).succeeds().stdout.lines().count();
    assert_eq!(
        [count("player"), count("libogg"), count("tagged")],
        [platforms("mingw"), platforms("mingw"), 2 * platforms("all")]
    );
    assert_eq!(outline(&jobs(&home, &["-p", MINGW])), "libogg[] libvorbis[libogg] player[libvorbis] tagged[] tagged[]");
    assert_eq!(outline(&jobs(&home, &["-p", LINUX, "-p", &format!("{LINUX}-gpu+b")])), "tagged[] tagged[]");
    let last = jobs(&home, &["recipes/player", "player", "-p", MINGW]).pop().unwrap();
    assert_eq!((text(&last["id"]), &last["stage"]), (&*format!("player@{MINGW}"), &3.into()));
    assert!(!home.path("cache").exists());
}

#[test]
fn editing_libogg_selects_it_and_libvorbis_and_a_comment_selects_nothing() {
    let home = Home::new();
    copy_ogg_and_vorbis(&home);
    home.recipe("other", "platforms = ['windows']\n[build]\nscript = ''");
    home.shell(COMMIT).succeeds();
    for (change, expected) in [
        (
            "sed -i 's/INSTALL_DOCS = false/INSTALL_DOCS = true/' recipes/libogg/recipe.toml",
            "libogg[] libvorbis[libogg]",
        ),
        ("sed -i 's/^# win32/# Upstream: win32/; 1i # note' recipes/libogg/recipe.toml", ""),
        (r"sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' recipes/libogg/recipe.toml", ""),
        ("sed -i 's/LIBRARY libogg/LIBRARY  libogg/' recipes/libogg/recipe.toml", ""),
        ("echo >> recipes/libogg/smoke.c", "libogg[]"),
        ("sed -i 's/, abi = \"c\"//' recipes/libogg/recipe.toml", "libogg[]"),
        ("sed -i 's/^version.*/&\\nrevision = 1/' recipes/libvorbis/recipe.toml", "libvorbis[]"),
        ("cp -r recipes/other recipes/new; sed -i 's/other/new/; /^platforms/d' recipes/new/recipe.toml", "new[]"),
        (concat!("cp -r '", env!("CARGO_MANIFEST_DIR"), "/recipes/lz4' recipes"), "lz4[]"),
        ("rm -r recipes/other", ""),
        ("sed -i 's/^platforms.*//' recipes/other/recipe.toml", "other[]"),
        ("echo > README.md", ""),
    ] {
        assert_eq!(selected(&home, change), expected, "{change}");
    }
    assert_eq!(home.shell("git status --short").stdout, "");
}

#[test]
fn a_change_to_a_platform_or_an_artifact_selects_what_uses_it() {
    let home = Home::new();
    let from = env!("CARGO_MANIFEST_DIR");
    home.shell(&format!(
        "mkdir -p artifacts platforms/packages; cp '{from}/artifacts/level-zero-headers.toml' artifacts/headers.toml
         cp '{from}/platforms/linux-gnu.toml' platforms; cp '{from}'/platforms/packages/meson.* platforms/packages"
    ))
    .succeeds();
    recipe(&home, "base", &["headers"]);
    recipe(&home, "top", &["base"]);
    home.recipe("own", "[build]\nsystem = 'meson'").shell(COMMIT).succeeds();
    let rehash = |file| format!(r"sed -i -E 's/\b[0-9a-f]{{64}}\b/{}/' {file}", "0".repeat(64));
    assert_eq!(selected(&home, &rehash("artifacts/headers.toml")), "base[] top[base]");
    assert_eq!(selected(&home, &rehash("platforms/packages/meson.lock")), "own[]");
    assert_eq!(selected(&home, "sed -i '1i # note' platforms/*.toml artifacts/*"), "");
    home.shell("sed -i 's/compile = ./&\"-DX\", /' platforms/linux-gnu.toml").succeeds();
    let changed = jobs(&home, &["--changed-since", "HEAD", "-p", &format!("{LINUX},{MINGW}")]);
    assert_eq!(outline(&changed), "base[] own[] top[base]");
    assert!(changed.iter().all(|job| job["platform"] == LINUX));
}

#[test]
fn a_job_waits_for_what_it_needs_through_one_that_is_dropped() {
    let home = Home::new();
    recipe(&home, "a", &[]);
    recipe(&home, "b", &["a"]);
    recipe(&home, "c", &["b"]);
    home.shell(COMMIT).succeeds();
    assert_eq!(selected(&home, "sed -i s/MIT/ISC/ recipes/[ac]/recipe.toml"), "a[] c[a]");
}

#[test]
fn a_new_variant_a_removed_override_and_a_change_behind_a_link_are_selected() {
    let home = Home::new();
    home.recipe("tagged", "[variants]\ntags.gpu = ['a']\n[build]\nscript = ''");
    recipe(&home, "libogg", &[]);
    home.recipe("user", "[dependencies]\nlibogg = '*'\n[build]\nscript = ''").shell(COMMIT).succeeds();
    assert_eq!(selected(&home, "sed -i \"s/'a'/&, 'b'/\" recipes/tagged/recipe.toml"), "tagged[]");
    assert_eq!(selected(&home, "rm -r recipes/libogg"), "user[]");
    home.shell(&format!("mv recipes/libogg apart; ln -s ../apart recipes/libogg; {COMMIT}")).succeeds();
    assert_eq!(selected(&home, "sed -i s/1.0/1.1/ apart/recipe.toml"), "libogg[] user[libogg]");
}

#[test]
fn the_graph_has_the_builds_that_build_would_plan() {
    let home = Home::new();
    home.recipe("base", "[variants]\nstring-abi = ['cxx03', 'cxx11']\ntags.gpu = ['a', 'b']\n[build]\nscript = ''");
    recipe(&home, "tester", &[]);
    let needs =
        "[dependencies]\nbase = '*'\n[test-dependencies]\ntester = '*'\n[target.windows.dependencies]\nbase = false";
    home.recipe("top", &format!("{needs}\n[variants]\nstring-abi = ['cxx03']\n[build]\nscript = ''"));
    let asked = ["top", "-p", LINUX, "-p", MINGW];
    let plans = home.run(&[&["plan", "--format", "json"], &asked[..]].concat()).succeeds().json();
    let names =
        |all: &[serde_json::Value]| Vec::from_iter(all.iter().map(|it| format!("{} {}", it["recipe"], it["platform"])));
    assert_eq!(names(&jobs(&home, &asked)), names(super::list(&plans["plans"])));
    assert_eq!(outline(&jobs(&home, &asked)), "base[] tester[] top[base tester] tester[] top[tester]");
}

#[test]
fn history_may_have_submodules_a_broken_recipe_and_recipes_in_a_subfolder() {
    let home = Home::new();
    home.recipe("user", "[[source]]\npath = 'src'\n[build]\nscript = ''").write("recipes/user/src/file", "1");
    home.recipe("mended", "oops");
    let matrix = |change: &str| {
        let run = home.shell(&format!("cd sub; {change}; \"$ABISMITH\" matrix --changed-since HEAD -p {LINUX}"));
        outline(super::list(&run.succeeds().json()["jobs"]))
    };
    home.shell(&format!("mkdir sub; mv recipes sub; (cd sub/recipes/user/src; {COMMIT}); {COMMIT}")).succeeds();
    assert_eq!(matrix("sed -i \"s/oops/[build]\\nscript = ''/\" recipes/mended/recipe.toml"), "mended[]");
    assert_eq!(matrix("echo 2 > recipes/user/src/file"), "mended[] user[]");
}

#[test]
fn a_long_chain_of_dependencies_does_not_exhaust_the_stack() {
    let home = Home::new();
    recipe(&home, "r500", &[]);
    for number in 0..500 {
        home.recipe(
            &format!("r{number}"),
            &format!("[build-dependencies]\nr{} = '*'\n[build]\nscript = ''", number + 1),
        );
    }
    assert_eq!(
        jobs(&home, &["r0", "-p", LINUX, "--skip-cached", "--shared-cache", "shared"]).pop().unwrap()["stage"],
        501
    );
}

#[test]
fn bad_input_is_refused() {
    let home = Home::new();
    let refused = |flags: &[&str], cause: &str| drop(home.run(&[&["matrix"], flags].concat()).exits(2).says(cause));
    refused(&[], "there is no recipes/NAME/recipe.toml");
    home.recipe("only", "platforms = ['linux']\n[build]\nscript = ''");
    refused(&["-p", "linux,windows"], "has a platform that is `windows`");
    refused(&["--skip-cached"], "needs a shared cache");
    refused(&["--changed-since", "HEAD"], "needs a Git checkout");
    home.shell(COMMIT).succeeds();
    refused(&["--changed-since", "HEAD~1"], "`HEAD~1` is not a commit");
    refused(&["--changed-since=--all"], "`--all` is not a commit");
    home.shell("cp -r recipes/only twin").succeeds();
    refused(&["only", "twin"], "are both recipes of only");
    for (needed, cause) in [("only", "only cannot be built"), ("wide", "wide -> wide"), ("absent", "named `absent`")] {
        recipe(&home, "wide", &[needed]);
        home.run(&["matrix"]).exits(2).says(cause).says("recipes/wide/recipe.toml");
    }
}

#[test]
fn what_git_ignores_or_converts_is_an_input_too() {
    let home = Home::new();
    home.recipe("lib", "[[source]]\npath = 'src'\n[build]\nscript = ''").write("recipes/lib/src/a.c", "text\n");
    home.shell(COMMIT).succeeds();
    home.write(".git/info/exclude", "*.made\n");
    assert_eq!(selected(&home, "echo > recipes/lib/src/b.made"), "lib[]");
    assert_eq!(selected(&home, "rm recipes/lib/src/b.made"), "");
    let convert = "echo '*.c text eol=crlf' > .gitattributes; rm recipes/lib/src/a.c; git checkout -q recipes";
    assert_eq!(selected(&home, convert), "lib[]");
}

#[test]
fn a_recipe_is_selected_when_the_sources_that_it_borrows_change() {
    let home = Home::new();
    let source = "[[source]]\nrecipe = 'lender'\npath = 'src'";
    home.recipe("lender", "[[source]]\npath = 'src'\n[build]\nscript = ''").write("recipes/lender/src/a", "lent");
    home.recipe("borrower", &format!("{source}\n[build]\nscript = 'cp a $prefix'")).shell(COMMIT).succeeds();
    assert_eq!(selected(&home, "echo >> recipes/lender/src/a"), "borrower[] lender[]");
    assert_eq!(selected(&home, "echo > README.md"), "");
    assert_eq!(home.packed_file(&home.build("borrower", LINUX).built(), "a"), "lent");

    for (wrong, message) in [
        (source.replace("lender", "lendre"), "there is no recipe named `lendre`"),
        (source.replace("src", "lib"), "there is no folder"),
        (source.replace("path = 'src'", ""), "`recipe` needs a `path`"),
    ] {
        home.recipe("borrower", &format!("{wrong}\n[build]\nscript = ''"))
            .build("borrower", LINUX)
            .exits(2)
            .says(message);
    }
}
