//! `cache`, `doctor` and `completions`.

use serde_json::{Value, json};

use crate::harness::{Home, LINUX, sha256};

/// A cache with a download, a build and a failed build. Its toolchain is links, which is all that a prune can remove.
fn used_home() -> Home {
    let home = Home::with_empty_store();
    home.write(&format!("cache/store-v1/{}", sha256(b"data")), "data");
    home.recipe("good", "[build]\nscript = 'echo good > $prefix/file'").build("good", LINUX).succeeds();
    home.recipe("bad", "[build]\nscript = 'mkdir locked; touch locked/a; chmod 500 locked; false'")
        .build("bad", LINUX)
        .exits(1);
    home
}

fn cache(home: &Home, arguments: &str, status: i32) -> Value {
    home.shell(&format!("\"$ABISMITH\" cache {arguments} --format json")).exits(status).json()
}

#[test]
fn a_prune_takes_leftovers_then_what_is_old() {
    let home = used_home();
    let size = cache(&home, "size", 0);
    assert_eq!(
        (&size["parts"]["store-v1"], &size["parts"]["work-v1"]["entries"]),
        (&json!({"entries": 1, "bytes": 4}), &json!(1))
    );
    let removed = cache(&home, "prune", 0)["removed"]["bytes"].as_u64().unwrap();
    assert_eq!(cache(&home, "size", 0)["bytes"].as_u64().unwrap() + removed, size["bytes"].as_u64().unwrap());
    assert!(home.list("cache/work-v1").is_empty());

    home.shell("touch -d '40 days ago' cache/builds-v1/* cache/store-v1/*").succeeds();
    assert_eq!(home.build("good", LINUX).built()["status"], "cached");
    cache(&home, "prune --older-than 30", 0);
    assert!(home.list("cache/store-v1").is_empty());
    assert_eq!(home.build("good", LINUX).built()["status"], "cached");
    cache(&home, "prune --all", 0);
    assert_eq!(cache(&home, "size", 0)["bytes"], 0);
    Home::new().recipe("other", "[build]\nscript = ''").run(&["build", "other", "-p", LINUX, "--offline"]).succeeds();
}

#[test]
fn a_prune_waits_for_a_build() {
    let home = Home::with_empty_store();
    home.recipe("slow", "[build]\nscript = 'touch started; until [ -e go ]; do sleep 0.05; done'");
    home.shell(&format!(
        "\"$ABISMITH\" build slow -p {LINUX} & build=$!
        until ls cache/work-v1/*/srcdir/started; do kill -0 $build; sleep 0.05; done
        \"$ABISMITH\" cache prune --all 2> said & prune=$!
        until grep -s Waiting said; do kill -0 $prune; sleep 0.05; done
        touch \"$(echo cache/work-v1/*/srcdir)/go\"; wait $build; wait $prune"
    ))
    .succeeds();
    assert!(home.list("dist").len() == 2 && home.list("cache/builds-v1").is_empty());
}

#[test]
fn verify_names_what_is_damaged() {
    let home = used_home();
    assert_eq!(cache(&home, "verify", 0), json!({"schema": 1, "downloads": 1, "builds": 1, "damaged": []}));
    home.shell("for file in cache/store-v1/* cache/builds-v1/*.zst; do echo more >> $file; done").succeeds();
    assert_eq!(cache(&home, "verify", 1)["damaged"].as_array().unwrap().len(), 3);
    cache(&home, "verify --remove", 0);
    assert_eq!(cache(&home, "verify", 0)["builds"], 0);
}

#[test]
fn the_doctor_tells_what_stops_builds_from_what_stops_tests() {
    let home = Home::new();
    let unwell = |before: &str, status| {
        let report = home.shell(&format!("{before} \"$ABISMITH\" doctor --format json")).exits(status).json();
        let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "ok");
        checks.map(|check| format!("{} {}", check["status"], check["name"]).replace('"', "")).collect::<Vec<_>>()
    };
    assert_eq!(unwell("", 0), [""; 0]);
    assert_eq!(unwell("PATH=/none", 0), ["missing debian", "missing wine", "missing qemu", "missing git"]);
    assert_eq!(unwell("echo [mirror] > bad.toml; ABISMITH_CONFIG=bad.toml", 1), ["failed settings"]);
    assert_eq!(unwell("ABISMITH_CACHE=bad.toml/cache", 1), ["failed cache", "failed sandbox"]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let complete = |words: &str| {
        let call = "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _abismith abismith ${COMP_WORDS[-1]} ${COMP_WORDS[-2]}";
        let script = format!(
            "source <(\"$ABISMITH\" completions bash); COMP_WORDS=(abismith {words}); {call}; echo ${{COMPREPLY[*]}}"
        );
        Home::new().shell(&script).succeeds().stdout
    };
    assert_eq!(complete("au"), "audit\n");
    assert_eq!(complete("build --reb"), "--rebuild\n");
}

#[test]
fn what_the_first_release_stored_is_still_read() {
    let home = used_home();
    let without = |path: &str, keys: &[&str]| {
        let mut stored: Value = serde_json::from_str(&home.read(path)).unwrap();
        keys.iter().for_each(|key| drop(stored.as_object_mut().unwrap().remove(*key).unwrap()));
        home.write(path, stored.to_string());
    };
    let stem = format!("dist/good.v1.0.{LINUX}");
    without(&format!("{stem}.json"), &["compiler_runtimes", "audit", "repairs", "outputs"]);
    let audited = home.run(&["audit", &format!("{stem}.tar.zst"), "--format", "json"]).exits(1).json();
    assert_eq!(audited["findings"][0]["code"], "missing-license");

    let record = home.list("cache/builds-v1").into_iter().find(|name| name.ends_with(".json")).unwrap();
    without(&format!("cache/builds-v1/{record}"), &["preflight", "parts", "repairs"]);
    assert_eq!(cache(&home, "verify", 0)["builds"], 1);
}
