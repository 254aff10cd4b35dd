use serde_json::json;

use super::statuses;
use crate::harness::{Home, LINUX};

fn contents(home: &Home, prefix: &str) -> String {
    home.shell(&format!("cd {prefix}; find . -path ./.abismith -prune -o -printf '%p %s\n' | sort")).succeeds().stdout
}

#[test]
fn a_package_goes_with_what_only_it_needs() {
    let home = Home::new();
    home.chain().build("top", LINUX).succeeds();
    home.release("data", "1.0", "mkdir share; echo a > share/a", "");
    home.abismith("install data --prefix used").succeeds();
    let (before, script) = (contents(&home, "used"), home.read("used/activate.sh"));
    home.abismith("install top --prefix used").succeeds();
    let listed = home.abismith("list --prefix used").succeeds().stdout;
    assert_eq!(
        listed,
        format!("data 1.0 for {LINUX} (MIT)\nlow 1.0 for {LINUX} (MIT), as a dependency\ntop 1.0 for {LINUX} (MIT)\n")
    );
    let low = &home.abismith("list low --prefix used --format json").succeeds().json()["packages"][0];
    assert_eq!(
        [&low["needed_by"], &low["files"], &low["changed"]],
        [&json!(["top"]), &json!(["lib/liblow.so"]), &json!(null)]
    );

    let uninstall = |rest: &str| home.abismith(&format!("uninstall --prefix used --format json {rest}"));
    uninstall("low").exits(1).says("low is needed by top");
    uninstall("top lwo").exits(2).says("`low`");
    assert_eq!(home.shell("used/bin/answer").stdout, "42");
    assert_eq!(statuses(&uninstall("top").succeeds()), ["removed top", "removed low"]);
    assert_eq!((contents(&home, "used"), home.read("used/activate.sh")), (before, script));

    for (first, rest) in [("top", "--keep-dependencies"), ("low", "")] {
        home.abismith(&format!("install {first} --prefix used; \"$ABISMITH\" install top --prefix used")).succeeds();
        assert_eq!(statuses(&uninstall(&format!("top {rest}")).succeeds()), ["removed top"]);
    }
    uninstall("low data").succeeds();
    assert_eq!(home.list("used"), [".abismith"]);
    home.abismith("list --prefix used").exits(2).says("has installed nothing");
    home.abismith("uninstall low --prefix absent").exits(2);
    assert!(!home.path("absent").exists());
}

#[test]
fn edits_and_shared_files_stay() {
    let home = Home::new();
    home.release(
        "left",
        "1.0",
        "echo l > l; echo e > edited; echo s > same; echo l > differs; mkdir d; echo f > d/f",
        "",
    );
    home.release("right", "1.0", "echo s > same; echo r > differs", "");
    home.write("used/l", "l\n");
    home.abismith("install left right --prefix used --overwrite; \"$ABISMITH\" list --prefix used --check").succeeds();
    home.shell("cd used; echo mine > edited; echo mine > own; mv d ../outside; ln -s ../outside d").succeeds();
    assert!(home.abismith("list --prefix used --check").exits(1).stdout.contains("missing or edited: edited"));
    home.abismith("uninstall left --prefix used").succeeds().says("so stay: edited").says("right now lacks differs");
    assert_eq!(home.list("used"), [".abismith", "activate.sh", "d", "edited", "l", "own", "same"]);
    assert_eq!(home.list("outside"), ["f"]);
    home.abismith("install right --prefix used").succeeds();
    assert_eq!(home.read("used/differs"), "r\n");
}

#[test]
fn a_compilers_library_goes_with_its_last_user() {
    let home = Home::new();
    for name in ["first", "second"] {
        home.library(name, "a.cpp", "extern \"C\" API int *make() { return new int; }", "", "")
            .build(name, LINUX)
            .succeeds();
    }
    home.release("data", "1.0", "echo a > a", "");
    home.abismith("install first second data --prefix used --runtimes all").succeeds();
    for (name, stays) in [("first", true), ("second", false)] {
        home.abismith(&format!("uninstall {name} --prefix used")).succeeds();
        assert_eq!(home.path("used/lib/libstdc++.so.6").exists(), stays);
    }
}
