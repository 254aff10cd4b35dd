//! Interpreters and tools that would put a random order or the clock into a package.

use crate::harness::{Home, LINUX};

/// Builds a recipe twice, and gives the listing of the tarball that both times made.
#[track_caller]
fn is_reproducible(home: &Home) -> String {
    let build = || home.run(&["build", "twice", "-p", LINUX, "--rebuild", "--format", "json"]).built();
    let first = build();
    // File times in these formats count whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(home.manifest(&first)["files"], home.manifest(&build())["files"]);
    home.listing(&first)
}

/// Meson brings Python, and is not run.
#[test]
fn python_writes_bytecode_only_when_asked_and_without_a_time() {
    let home = Home::new();
    home.recipe(
        "twice",
        "[build]\nsystem = 'meson'\nbefore = '''
        mkdir $prefix/share; cd $prefix/share
        for name in imported compiled; do echo 'def has(word): return word in {\"a\", \"b\", \"c\"}' > $name.py; done
        python3 -c 'import imported; print(set(\"abcdefghijklmnop\"))' > order
        python3 -m compileall -s $prefix compiled.py; exit'''",
    );
    let listing = is_reproducible(&home);
    assert!(listing.contains("__pycache__/compiled.") && !listing.contains("__pycache__/imported."), "{listing}");
}

/// Autotools brings Perl, so no tool has to be locked.
#[test]
fn perls_hashes_have_one_order() {
    let home = Home::new();
    home.write("recipes/twice/src/configure", "printf 'all:\\ninstall:\\n' > Makefile").recipe(
        "twice",
        "[[source]]\npath = 'src'\n[build]\nsystem = 'autotools'
        after = '''perl -e '%set = map { $_ => 1 } a..z; print keys %set' > $prefix/order'''",
    );
    assert!(is_reproducible(&home).contains("order"));
}

#[test]
fn a_script_has_pythons_seed_and_a_gzip_that_records_no_time() {
    let home = Home::new();
    let script = "echo $PYTHONHASHSEED > $prefix/page; gzip $prefix/page; test $(gzip -dc $prefix/page.gz) = 0";
    home.recipe("twice", &format!("[build]\nscript = '{script}'"));
    assert!(is_reproducible(&home).contains("page.gz"));
}
