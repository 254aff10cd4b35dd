use crate::harness::{Home, LINUX};
use crate::server::Server;

const PATCH: &str = "--- a/words\n+++ b/words\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n";

/// Serves `site/` as Git's plain HTTP protocol needs. `top.git` has two commits, and the first has a submodule.
/// The result has that commit.
fn repositories(home: &Home) -> (Server, String) {
    let made = home.shell(
        r#"export GIT_CONFIG_GLOBAL=/dev/null
        commit() { git -c user.name=a -c user.email=a@localhost commit -qm "$PWD"; }
        git init -q inner; cd inner; echo deep > file; git add .; commit; inner=$(git rev-parse HEAD); cd ..
        git init -q top; cd top
        printf 'echo first\n' > run; chmod +x run; ln -s run link; echo 'run export-ignore' > .gitattributes
        printf '[submodule "a.b"]\npath = vendor/é b\nurl = ../inner.git\n' > .gitmodules
        git add .; git update-index --add --cacheinfo "160000,$inner,vendor/é b"; commit; git rev-parse HEAD
        echo 'echo second' > run; git add run; commit; cd ..
        for name in top inner; do git clone -q --bare $name site/$name.git; git -C site/$name.git update-server-info; done"#,
    );
    (Server::of_folder(home.path("site")), made.succeeds().stdout.trim().to_owned())
}

#[test]
fn a_commit_and_its_submodules_are_stored_and_then_need_no_server() {
    let home = Home::new();
    let (server, commit) = repositories(&home);
    let recipe = |commit: &str, more: &str| {
        let (url, script) = (&server.url, "{ ./link; cat vendor/*/file || true; } > $prefix/seen");
        let source = format!("git = ['{url}/gone.git', '{url}/top.git']\ncommit = '{commit}'\n{more}");
        home.recipe("cloned", &format!("[[source]]\n{source}\n[build]\nscript = '{script}'"))
    };
    let offline = ["build", "cloned", "-p", LINUX, "--offline", "--rebuild", "--format", "json"];
    recipe("v1.0", "").build("cloned", LINUX).exits(2).says("not the whole hash");
    recipe(&"1".repeat(40), "").build("cloned", LINUX).exits(1).says("no such commit");
    recipe(&commit.to_uppercase(), "").run(&offline).exits(1).says("--offline was given");

    home.run(&["fetch", "cloned", "-p", LINUX]).succeeds();
    let asked = server.requests().len();
    let build = home.run(&offline).built();
    assert_eq!(home.packed_file(&build, "seen"), "first\ndeep\n");
    assert_eq!(home.manifest(&build)["inputs"]["sources"][0]["commit"], commit);
    assert_eq!(
        home.packed_file(&recipe(&commit, "submodules = false").build("cloned", LINUX).built(), "seen"),
        "first\n"
    );

    let pack = format!("cache/store-v1/git-{commit}.pack");
    home.shell(&format!("mkdir carried; cp {pack} carried; truncate -s -30 {pack}")).succeeds();
    home.run(&offline).exits(1).says("is damaged");
    home.run(&[&offline[..], &["--sources-dir", "carried"]].concat()).succeeds();
    assert_eq!(server.requests().len(), asked);
    home.shell(&format!("rm {pack} cache/store-v1/git-$(git -C inner rev-parse HEAD).pack")).succeeds();
}

#[test]
fn the_hash_of_an_annotated_tag_pins_its_commit() {
    let home = Home::new();
    let (server, _) = repositories(&home);
    let tag = "cd site/top.git; git -c user.name=a -c user.email=a@localhost tag -am a v2; git update-server-info";
    let hash = home.shell(&format!("{tag}; git rev-parse v2")).succeeds().stdout;
    let source = format!("git = '{}/top.git'\ncommit = '{}'\nsubmodules = false", server.url, hash.trim());
    home.recipe("tagged", &format!("[[source]]\n{source}\n[build]\nscript = './run > $prefix/seen'"));
    home.run(&["fetch", "tagged", "-p", LINUX]).succeeds();
    let build = home.run(&["build", "tagged", "-p", LINUX, "--offline", "--format", "json"]).built();
    assert_eq!(home.packed_file(&build, "seen"), "second\n");
    home.shell(&format!("rm cache/store-v1/git-{}.pack", hash.trim())).succeeds();
}

fn patched(home: &Home, patch: impl AsRef<[u8]>) -> crate::harness::Run {
    let source = "[[source]]\npath = 'src'\ninto = 'inner'\npatches = ['mend é.patch']";
    let script = "{ cat inner/words; stat -c %Y inner/words; ls inner; } > $prefix/seen";
    home.write("recipes/mended/mend é.patch", patch)
        .recipe("mended", &format!("{source}\n[build]\nscript = '{script}'"));
    home.build("mended", LINUX)
}

#[test]
fn a_patch_is_in_the_key_and_is_the_same_however_it_was_saved() {
    let home = Home::new();
    home.write("recipes/mended/src/words", "one\ntwo\n");
    let build = patched(&home, PATCH).built();
    assert_eq!(home.packed_file(&build, "seen"), "one\nthree\n315532800\nwords\n");
    assert_eq!(home.manifest(&build)["inputs"]["patches"][0]["path"], "mend é.patch");
    let windows = format!("\u{feff}{}", PATCH.replace('\n', "\r\n"));
    for saved in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(patched(&home, saved).built()["status"], "cached");
    }
    assert!(home.packed_file(&patched(&home, PATCH.replace("three", "four")).built(), "seen").contains("four"));
}

#[test]
fn a_patch_that_fails_shows_its_hunk_or_names_the_line_ends() {
    let home = Home::new();
    home.write("recipes/mended/src/words", "one\nother\n");
    patched(&home, PATCH).exits(1).says("mend é.patch does not apply").says("| -two\n").says("| +three\n");
    patched(&home, "no patch at all\n").exits(1).says("does not apply");
    home.write("recipes/mended/src/words", "one\r\ntwo\r\n");
    patched(&home, PATCH).exits(1).says("differ in line ends");
    let for_windows_file =
        PATCH.replace("one\n", "one\r\n").replace("two\n", "two\r\n").replace("three\n", "three\r\n");
    assert!(home.packed_file(&patched(&home, for_windows_file).built(), "seen").starts_with("one\r\nthree\r\n"));
}

#[test]
fn a_patch_cannot_write_outside_its_source() {
    let home = Home::new();
    home.write("outside/words", "one\ntwo\n").link(home.path("outside"), "recipes/mended/src/door");
    for path in ["door/words", "../words"] {
        patched(&home, format!("--- /dev/null\n+++ b/{path}.new\n@@ -0,0 +1 @@\n+new\n"))
            .exits(1)
            .says("does not apply");
        patched(&home, PATCH.replace("words", path)).exits(1).says("does not apply");
    }
    assert_eq!((home.list("outside").len(), &*home.read("outside/words")), (1, "one\ntwo\n"));
}
