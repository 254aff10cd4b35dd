use super::statuses;
use crate::harness::{Home, LINUX};

#[test]
fn a_rebuild_names_the_files_and_the_inputs_that_differ() {
    let home = Home::new();
    let recipe = "[[source]]\npath = 'src'\n[outputs]\nextra.files = ['x']\n[build]\nscript = 'cp * $prefix'";
    home.shell("mkdir -p recipes/copy/src; cd recipes/copy/src; for f in a b c d x; do echo $f > $f; done").succeeds();
    let build = home.recipe("copy", recipe).build("copy", LINUX).built();
    for named in [&build["manifest"], &build["tarball"], &"copy@1.0".into()] {
        assert_eq!(
            home.abismith(&format!("verify {named}")).succeeds().stdout,
            format!("same    copy 1.0 for {LINUX}\n")
        );
    }

    let before = home.shell("sha256sum dist/*").stdout;
    home.shell("cd recipes/copy/src; echo > a; rm b; chmod +x c; echo > e; echo > x").succeeds();
    let printed = home.abismith("verify copy --out again").exits(1).stdout;
    let expected = "\
input changed: source 1: a
input removed: source 1: b
input changed: source 1: c
input added: source 1: e
input changed: source 1: x
file changed: a
file removed: b
file mode: c
file added: e
file changed: x (in extra)";
    assert_eq!(printed.lines().skip(1).map(str::trim).collect::<Vec<_>>().join("\n"), expected);
    assert_eq!(home.list("again").len(), 2);
    home.abismith("verify copy --out dist").exits(2).says("name another");
    assert_eq!(home.shell("sha256sum dist/*").stdout, before);

    // A manifest of the first release has no hashes of its inputs.
    let (path, mut manifest) = (build["manifest"].as_str().unwrap(), home.manifest(&build));
    manifest["inputs"].as_object_mut().unwrap().remove("hashes").unwrap();
    let printed = home.write(path, manifest.to_string()).abismith("verify copy").exits(1).stdout;
    assert!(printed.contains("input changed: source 1\n  file changed: a\n"), "{printed}");
}

#[test]
fn the_cache_cannot_hide_a_build_that_is_not_reproducible() {
    let home = Home::new();
    home.release("base", "1.0", "echo a > a", "");
    home.release("clock", "1.0", "cp a steady; date +%N > time", "[dependencies]\nbase = '*'");
    let printed = home.abismith("verify clock").exits(1).stdout;
    assert!(printed.contains("gnu\n  file changed: time\n  the inputs are the same"), "{printed}");
    assert_eq!(statuses(&home.abismith("verify base clock --format json").exits(1)), ["same base", "differs clock"]);
}

#[test]
fn a_manifest_does_not_speak_for_other_bytes() {
    let home = Home::new();
    let build = home.release("plain", "1.0", "echo a > a", "");
    home.shell("mv recipes/plain elsewhere").succeeds();
    home.abismith("verify plain").exits(2).says("--recipe");
    home.shell(&format!("echo >> {}", build["tarball"])).succeeds();
    home.abismith("verify plain --recipe elsewhere").exits(1).says("does not have the SHA-256");
    home.shell(&format!("rm {}", build["tarball"])).succeeds();
    home.abismith(&format!("verify {} --recipe elsewhere", build["manifest"])).succeeds();
    home.write("broken.json", "{").abismith("verify broken.json").exits(2).says("cannot read broken.json");
}

#[test]
fn a_package_that_stores_each_hard_link_as_a_copy_still_verifies() {
    let home = Home::new();
    let build = home.release("linked", "1.0", "echo a > a; ln a b", "");
    let (tarball, manifest) = (&build["tarball"], build["manifest"].as_str().unwrap());
    home.shell(&format!("mkdir copies; tar -C copies -xf {tarball}; cp --remove-destination copies/a copies/b"))
        .succeeds();
    let older = home.abismith(&format!("pack copies {tarball} --format json")).succeeds().json();
    assert_ne!(older["sha256"], build["sha256"]);
    home.edit(manifest, build["sha256"].as_str().unwrap(), older["sha256"].as_str().unwrap());
    home.abismith("verify linked").succeeds();
}
