use crate::harness::{Home, LINUX, MINGW};

#[test]
fn each_mistake_gets_its_line_a_caret_and_advice() {
    let home = Home::new();
    home.write("recipes/bad/src/a.c", "").write("recipes/bad/smoke.c", "");
    home.recipe("low", "[build]\nscript = ''").recipe("loop", "[dependencies]\nbad = '*'\n[build]\nscript = ''");
    home.recipe("windows-only", "platforms = ['x86_64 && windows']\n[build]\nscript = ''");
    let mut report = String::new();
    for mistake in [
        "licence-files = []",
        "revision = '1'",
        "platforms = 'linux'",
        "platforms = ['linux', 'widnows']",
        "platforms = ['x86_64-windows']",
        "[biuld]",
        "description\u{a0}= 'a'",
        "description = “a”",
        "[build]\nsystem = 'CMake'",
        "[build]\nsystem = 'cmake'\nscript = 'make'",
        "[build]\nsystem = 'cmake'\noptions = { A = 1.5 }",
        "[build]\nscript = 'make'\noptions = { A = 1 }",
        "[build]\nscript = 'make'\nglibc = 2.28",
        "[build]\nscript = 'make'\nglibc = '2.20'",
        "[build]\nscript = 'unclosed",
        "[target.'linux & musl'.build]",
        "[target.linux.build]\nscrpit = ''",
        "[target.windows.build]\nscript = ''",
        "[source]\npath = 'src'",
        "[[source]]\npath = 'scr'",
        "[[source]]\npath = '../src'",
        "[[source]]\npath = 'src'\nurl = 'http://localhost/a'",
        "[[source]]\nurl = 'localhost/a'",
        "[[source]]\nurl = 'http://localhost/a'\nsha256 = 'abc'",
        "[build]\nscript = ''\n[dependencies]\nlwo = '*'",
        "[build]\nscript = ''\n[dependencies]\nlow = '^1'",
        "[build]\nscript = ''\n[dependencies]\nlow = '>=2'",
        "[build]\nscript = ''\n[dependencies]\nloop = '*'",
        "[build]\nscript = ''\n[dependencies]\nwindows-only = '*'",
        "[build]\nscript = ''\n[dependencies]\nintel-sycl-rt = '*'",
        "[build]\nscript = ''\n[[test]]\nsource = 'smok.c'",
        "[build]\nscript = ''\n[[test]]\nexecutable = 'tool'",
        "[build]\nscript = ''\n[[test]]\nsource = 'smoke.c'\nplatform = 'x86_64-w64-mingw32'",
    ] {
        let run = home.recipe("bad", mistake).build("bad", LINUX).exits(2).says("recipe.toml:").says("^");
        report += &format!("{}\n", run.stderr);
    }
    for whole in [
        "",
        "format = 2\nnew-key = 1",
        "[package]\nname = '../up'",
        "[package]\nversion = 1.0",
        "[package]\nname = 'a'\nversion = '1'",
    ] {
        report += &format!("{}\n", home.write("recipes/bad/recipe.toml", whole).build("bad", LINUX).exits(2).stderr);
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_recipe_that_is_missing_huge_or_not_utf8_is_named() {
    let home = Home::new();
    home.build("oneapi-suport", LINUX).exits(2).says("did you mean `oneapi-support`?");
    home.build("some/folder", LINUX).exits(2).says("some/folder does not exist");
    home.write("big.toml", vec![b'#'; 2 << 20]).build("big.toml", LINUX).exits(2).says("big.toml is larger than");
    home.write("latin.toml", b"\n# caf\xe9")
        .build("latin.toml", LINUX)
        .exits(2)
        .says("latin.toml:2")
        .says("save the file as UTF-8");
}

#[test]
fn a_recipe_as_windows_saves_it_is_the_same_recipe() {
    let home = Home::new();
    home.recipe("saved", "[build]\nscript = '''\necho é \\\n  two > $prefix/seen\n'''\n");
    assert_eq!(home.packed_file(&home.build("saved", LINUX).built(), "seen"), "é two\n");
    let windows = format!("\u{feff}{}", home.read("recipes/saved/recipe.toml").replace('\n', "\r\n"));
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(home.write("recipes/saved/recipe.toml", bytes).build("saved", LINUX).built()["status"], "cached");
    }
}

#[test]
fn overrides_merge_tables_and_replace_lists_in_the_order_written() {
    let home = Home::new();
    home.write("recipes/layers/common/inner/a", "").write("recipes/layers/other/b", "").recipe(
        "layers",
        "[[source]]\npath = 'common'
        [build]\nscript = 'echo $A $B $C * > $prefix/seen'\nfolder = 'inner'\nenv = { A = 'base', B = 'base', C = 'base' }
        [products]\nfiles = ['absent']
        [target.x86_64]\nbuild.env = { B = 'cpu', C = 'cpu' }\nproducts.files = ['seen']
        [target.'windows && !msvc']\nbuild.env = { C = 'mingw' }\nsource = [{ path = 'other', into = 'inner' }]",
    );
    assert_eq!(home.packed_file(&home.build("layers", LINUX).built(), "seen"), "base cpu cpu a\n");
    assert_eq!(home.packed_file(&home.build("layers", MINGW).built(), "seen"), "base cpu mingw b\n");
}
