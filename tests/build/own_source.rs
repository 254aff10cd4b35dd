//! A recipe inside its own source folder, as `abismith new .` writes it.

use crate::harness::{Home, LINUX, Run};

/// The cache is in the folder too.
fn project(script: &str) -> Home {
    let home = Home::new();
    let package = "[package]\nname = 'own'\nversion = '1.0'\nlicense = 'MIT'\nlicense-files = ['LICENSE']";
    home.write("recipe.toml", format!("{package}\n[[source]]\npath = '.'\n[build]\nscript = '{script}'\n"));
    home.write("LICENSE", "terms").write("logs/own.log", "the project's").write("data.xml", "<data/>");
    home
}

fn build(home: &Home, flags: &str) -> Run {
    home.abismith(&format!("build . -p {LINUX} --format json {flags}"))
}

#[test]
fn neither_a_comment_nor_what_abismith_writes_there_is_a_change() {
    let home = project("find . -type f | sort > $prefix/seen");
    let vendored = format!("vendor/other.v1.0.{LINUX}.tar.zst");
    let first = build(home.write(&vendored, "an input"), "").built();
    assert_eq!(
        home.packed_file(&first, "seen"),
        format!("./LICENSE\n./data.xml\n./logs/own.log\n./recipe.toml\n./{vendored}\n")
    );

    home.edit("recipe.toml", "[build]", "# A comment.\n[build]");
    for flags in ["", "--results results --junit junit.xml", "--out elsewhere --shared-cache shared", "--out ."] {
        assert_eq!(build(&home, flags).built()["status"], "cached", "{flags}");
    }
    for command in [
        "report results --out report.html",
        "publish --to published",
        "install own --prefix installed",
        "export julia own --url http://127.0.0.1/x",
    ] {
        home.abismith(command).succeeds();
    }
    assert_eq!(
        home.abismith(&format!("plan . -p {LINUX} --format json")).succeeds().json()["plans"][0]["cached"],
        true
    );
    assert_eq!(build(&home, "").built()["status"], "cached");
    assert_eq!(build(home.write("data.xml", "<more/>"), "").built()["status"], "built");
}

#[test]
fn a_build_that_names_its_recipe_still_gets_it() {
    let home = project("cp recipe.toml $prefix");
    build(&home, "").succeeds();
    home.edit("recipe.toml", "[build]", "# A comment.\n[build]");
    assert_eq!(home.packed_file(&build(&home, "").built(), "recipe.toml"), home.read("recipe.toml"));
}
