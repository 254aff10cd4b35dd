//! A patch is applied once, and an inexact match is reported.

use crate::harness::{Home, LINUX, Run};

/// One word to a line.
fn lines(words: &str) -> String {
    words.split_whitespace().map(|word| format!("{word}\n")).collect()
}

/// Builds `source` with the patch that `diff` makes from `old` to `new`.
fn patched(home: &Home, diff: &str, old: &str, new: &str, source: &str) -> Run {
    home.write("a/words", lines(old)).write("b/words", lines(new)).write("recipes/p/src/words", lines(source));
    home.shell(&format!("{diff} a/words b/words > recipes/p/fix.patch || true")).succeeds();
    build(home)
}

fn build(home: &Home) -> Run {
    home.recipe("p", "[[source]]\npath = 'src'\npatches = ['fix.patch']\n[build]\nscript = 'cp * $prefix'");
    home.build("p", LINUX)
}

#[test]
fn a_change_that_the_source_has_is_refused_and_one_that_it_lacks_is_made() {
    let home = Home::new();
    for (diff, old, new) in [
        // With fuzz, this matches its own result.
        ("diff -u", "a b c - d e f", "a b c - new - d e f"),
        ("diff -c", "a b c - d e f", "a b c - new - d e f"),
        // This does with no fuzz.
        ("diff -U0", "a b c", "a b new c"),
        ("diff -u", "a b c old d e f", "a b c d e f"),
        ("diff -u", "a b c old d e f", "a b c new d e f"),
    ] {
        let build = patched(&home, diff, old, new, old).built();
        assert_eq!(home.packed_file(&build, "words"), lines(new));
        assert!(!build["findings"].to_string().contains("inexact-patch"));
        patched(&home, diff, old, new, new).exits(1).says("fix.patch is already applied, or is reversed");
    }
}

#[test]
fn a_later_hunk_or_a_new_file_that_the_source_has_is_named() {
    let home = Home::new();
    let words = |first: &str, second: &str| format!("1 2 3 {first} 4 5 6 7 8 9 10 a b c - {second} d e f");
    patched(&home, "diff -u", &words("old", ""), &words("new", "more -"), &words("old", "more -"))
        .exits(1)
        .says("part of the patch fix.patch is already applied:")
        .says("hunk 2 of words")
        .never_says("hunk 1 of");
    home.write("recipes/p/fix.patch", "--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+new\n");
    build(&home).succeeds();
    build(home.write("recipes/p/src/added", "new\n")).exits(1).says("already applied");
}

#[test]
fn a_series_may_undo_its_own_change_and_a_twin_of_the_result_is_no_sign() {
    let home = Home::new();
    let (old, new) = ("x y z new u v w 1 x y z old u v w", "x y z new u v w 1 x y z new u v w");
    assert_eq!(home.packed_file(&patched(&home, "diff -u", old, new, old).built(), "words"), lines(new));

    let (whole, cut) = ("a b c gone d e f", "a b c d e f");
    patched(&home, "diff -u", whole, cut, whole).succeeds();
    home.shell("diff -u b/words a/words >> recipes/p/fix.patch || true").succeeds();
    assert_eq!(home.packed_file(&build(&home).built(), "words"), lines(whole));
}

#[test]
fn fuzz_is_a_warning_and_an_offset_a_note_in_a_cached_build_too() {
    let home = Home::new();
    for (source, severity, detail) in [
        ("1 2 a b c old d e f", "note", "hunk 1 of words: offset 2"),
        ("1 other b c old d e f", "warning", "hunk 1 of words: fuzz 1, offset 1"),
    ] {
        let first = patched(&home, "diff -u", "a b c old d e f", "a b c new d e f", source).says(detail);
        for (run, status) in [(first, "built"), (build(&home), "cached")] {
            let build = run.built();
            assert_eq!(build["findings"][0]["notes"][0], detail);
            let finding = &build["findings"][0];
            assert_eq!([&build["status"], &finding["code"], &finding["severity"]], [status, "inexact-patch", severity]);
        }
    }
}

#[test]
fn a_hunk_that_could_be_for_either_of_two_places_is_an_error_that_a_recipe_can_allow() {
    let home = Home::new();
    let twins =
        |start: &str, first: &str, second: &str| format!("{start} x y z {first} u v w 1 x y z {second} u v w 2");
    let (old, new) = (twins("0", "old", "old"), twins("0", "new", "old"));
    patched(&home, "diff -u", &old, &new, &new).exits(1).says("error[inexact-patch]").says("already have its change");
    let allowed = home
        .read("recipes/p/recipe.toml")
        .replace("allow = [", "allow = [{ code = 'inexact-patch', path = '*', reason = 'checked' }, ");
    home.write("recipes/p/recipe.toml", allowed).build("p", LINUX).succeeds();
    patched(&home, "diff -u", &old, &new, &twins("0 0", "old", "new")).succeeds().says("has its change elsewhere");

    let repeated = "a b c x y z new x y z old";
    patched(&home, "diff -u", "a b c x y z old", repeated, repeated).exits(1).says("already have its change");

    let moved = patched(&home, "diff -U0", "a gone b", "a b", "0 a gone b").built();
    assert_eq!(home.packed_file(&moved, "words"), lines("0 a b"));
}
