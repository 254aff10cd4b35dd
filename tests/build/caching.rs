use crate::harness::{Home, LINUX, allowing};

const RECIPE: &str = "[[source]]\npath = 'src'\n[dependencies]\nbase = '*'\n[build]\nscript = 'cp a $prefix'\n";

fn home() -> Home {
    let home = Home::new();
    home.recipe("base", "[build]\nscript = ''").recipe("top", RECIPE).write("recipes/top/src/a", "a");
    home
}

#[test]
fn every_input_and_nothing_else_is_in_the_key() {
    let home = home();
    let status_after = |change: &str| {
        home.shell(&format!("cd recipes/top; {change}")).succeeds();
        home.build("top", LINUX).built()["status"].clone()
    };
    assert_eq!(status_after(":"), "built");
    for change in
        ["touch src/a", "echo '# note' >> recipe.toml", "mkdir src/.git; touch src/.git/HEAD", "rm -r ../../dist"]
    {
        assert_eq!(status_after(change), "cached", "{change}");
    }
    assert_eq!(home.list("dist").len(), 4);
    for change in [
        "echo b > src/a",
        "chmod +x src/a",
        "touch src/new",
        "mv src/new src/renamed",
        "sed -i 's/cp a/cp -v a/' recipe.toml",
        "echo 'env = { A = \"1\" }' >> recipe.toml",
        "echo 'glibc = \"2.28\"' >> recipe.toml",
        "sed -i 's/^license.*/&\\nlicense-files = [\"a\"]/' recipe.toml",
        "sed -i \"s/''/':'/\" ../base/recipe.toml",
        concat!(
            "mkdir ../../platforms; sed 's/compile = ./&\"-DX\", /' '",
            env!("CARGO_MANIFEST_DIR"),
            "/platforms/linux-gnu.toml' > ../../platforms/mine.toml"
        ),
    ] {
        assert_eq!(status_after(change), "built", "{change}");
    }
    assert_eq!(home.run(&["build", "top", "-p", LINUX, "--rebuild", "--format", "json"]).built()["status"], "built");
}

#[test]
fn a_dependency_that_comes_out_differently_rebuilds_what_needs_it() {
    let home = home();
    home.recipe("base", "[build]\nscript = 'date +%N > $prefix/stamp'").build("top", LINUX).succeeds();
    home.run(&["build", "base", "-p", LINUX, "--rebuild"]).succeeds();
    assert_eq!(home.build("top", LINUX).built()["status"], "built");
}

#[test]
fn a_damaged_entry_is_built_again() {
    let home = home();
    let first = home.build("top", LINUX).built();
    for damage in ["truncate -s 9 cache/builds-v1/top*.zst", "truncate -s 9 cache/builds-v1/top*.json"] {
        home.shell(&format!("{damage}; truncate -s 9 dist/top*")).succeeds();
        let again = home.build("top", LINUX).built();
        assert_eq!((&again["status"], &again["sha256"]), (&"built".into(), &first["sha256"]));
        assert_eq!(home.packed_file(&again, "a"), "a");
    }
}

#[test]
fn processes_that_race_build_once() {
    let home = Home::new();
    home.recipe("slow", "[build]\nscript = 'sleep 1'");
    let run = home
        .shell("for n in 1 2 3 4; do \"$ABISMITH\" build slow -p x86_64-linux-gnu & done | cut -d ' ' -f 1 | sort")
        .succeeds();
    assert_eq!(run.stdout, "built\ncached\ncached\ncached\n");
}

#[test]
fn the_output_is_no_part_of_a_source_that_holds_it() {
    let home = Home::new();
    home.write("recipe.toml", allowing(&[]) + "[package]\nname = 'here'\nversion = '1'\nlicense = 'MIT'\n[[source]]\npath = '.'\n[build]\nscript = 'ls > $prefix/seen'");
    assert_eq!(home.packed_file(&home.build(".", LINUX).built(), "seen"), "recipe.toml\n");
    assert_eq!(home.build("recipe.toml", LINUX).built()["status"], "cached");
}
