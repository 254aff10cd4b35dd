//! What each release did and wrote, as `tests/release/record` saved it, must still hold.

use std::collections::HashSet;

use crate::harness::{Home, LINUX, sha256};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/release");

/// Each release's commit, and a hash of its record. A record is never edited to make a test pass.
const RELEASES: [(&str, &str); 1] = [("0ec5b04", "09bd850f63bc7df10197d6ec9e132247b04429b729787a9fba5bec9d4d658585")];

/// Runs `test` for each release, in a home with the recipes and with the files that the release wrote from them.
fn with_stored_files(test: impl Fn(&Home)) {
    for (commit, _) in RELEASES {
        let home = Home::new();
        home.shell(&format!("cp -r '{FOLDER}/project/.' '{FOLDER}/{commit}/.' .")).succeeds();
        test(&home);
    }
}

fn statuses(report: &serde_json::Value) -> Vec<String> {
    let rows = report["packages"].as_array().unwrap().iter();
    rows.map(|row| format!("{} {} {}", row["name"], row["version"], row["status"]).replace('"', "")).collect()
}

#[test]
fn the_records_are_as_the_releases_made_them() {
    for (commit, expected) in RELEASES {
        let list = format!("cd '{FOLDER}/{commit}'; find . -type f | LC_ALL=C sort | xargs sha256sum");
        assert_eq!(sha256(Home::new().shell(&list).succeeds().stdout.as_bytes()), expected, "{commit}");
    }
}

#[test]
fn commands_flags_statuses_keys_and_codes_are_kept() {
    let observed = Home::new().shell(&format!("'{FOLDER}/observe'")).succeeds().stdout;
    let observed: HashSet<&str> = observed.lines().collect();
    for (commit, _) in RELEASES {
        let facts = fs_err::read_to_string(format!("{FOLDER}/{commit}/facts.txt")).unwrap();
        // An argument that was required may become optional.
        let holds = |fact: &str| observed.contains(fact) || observed.contains(&*fact.replace(": <X>", ": [X]"));
        let broken: Vec<_> = facts.lines().filter(|fact| !holds(fact)).collect();
        assert!(broken.is_empty(), "{commit} promised these: {broken:#?}");
    }
}

#[test]
fn a_recipe_and_a_lock_still_build() {
    with_stored_files(|home| {
        let lock = home.read("recipes/top/recipe.lock");
        home.abismith("lock --check top").succeeds();
        assert_eq!(home.build("top", LINUX).built()["tests"], "passed");
        assert_eq!(home.read("recipes/top/recipe.lock"), lock);

        // `new` wrote this one.
        assert!(home.listing(&home.build("./fresh", LINUX).built()).contains("share/fresh/LICENSE"));
    });
}

#[test]
fn a_manifest_is_still_audited_verified_exported_and_published() {
    with_stored_files(|home| {
        home.shell("mkdir dist; cp published/*/*.v1.0.* dist").succeeds();
        let audit = home.abismith(&format!("audit dist/top.v1.0.{LINUX}.tar.zst --format json")).succeeds();
        assert_eq!(audit.json()["findings"], serde_json::json!([]));
        assert_eq!(statuses(&home.abismith("verify top --format json").succeeds().json()), ["top 1.0 same"]);
        home.abismith("export julia top").succeeds();
        assert!(home.read("julia/top_jll/Project.toml").contains("low_jll"));
        let published = home.abismith("publish --to again --format json").succeeds().json();
        assert_eq!(statuses(&published), ["low 1.0 published", "top 1.0 published"]);
        assert_eq!(home.read_json("again/top/index.json"), home.read_json("published/top/index.json"));
    });
}

#[test]
fn an_index_is_still_installed_from_and_added_to() {
    with_stored_files(|home| {
        home.edit("recipes/low/recipe.toml", "version = \"1.0\"", "version = \"1.1\"").build("low", LINUX).succeeds();
        home.abismith("publish --to published").succeeds();
        let install = |names: &str| {
            let run = home.abismith(&format!("install {names} --from published --prefix 'for {names}' --format json"));
            statuses(&run.succeeds().json())
        };
        assert_eq!(install("low"), ["low 1.1 installed"]);
        assert_eq!(install("low@1.0"), ["low 1.0 installed"]);
        install("top");
        assert!(home.read("for top/include/top.h").contains("TOP = 2 * LOW"));
    });
}

#[test]
fn a_receipt_still_says_what_a_prefix_holds() {
    with_stored_files(|home| {
        let unpack = "for tarball in published/*/*.tar.zst; do tar -xf $tarball -C prefix; done";
        home.shell(&format!("mkdir -p prefix/.abismith; mv installed.json prefix/.abismith; {unpack}")).succeeds();
        let again = home.abismith("install top --from published --prefix prefix --format json").succeeds();
        let mut found = statuses(&again.json());
        found.sort();
        assert_eq!(found, ["low 1.0 unchanged", "top 1.0 unchanged"]);
    });
}

#[test]
fn results_still_make_a_report() {
    with_stored_files(|home| {
        let page = home.abismith("report results --out -").succeeds().stdout;
        let log = home.list("results/logs").into_iter().find(|name| name.ends_with(".test.log")).unwrap();
        let logged = home.read(format!("results/logs/{log}"));
        for text in [">low<", ">top<", LINUX, logged.lines().last().unwrap()] {
            assert!(page.contains(text), "{text}");
        }
    });
}

#[test]
fn the_rust_api_keeps_its_paths() {
    use abismith::platform::{Arch, ParseError, Platform, Selector, System};

    let _: fn() -> std::process::ExitCode = abismith::cli::main;
    let host: Platform = "x86_64-pc-linux-gnu-cxx11".parse().unwrap();
    let offered: [Platform; 2] = ["x86_64-linux-gnu-cxx03", "x86_64-linux-gnu"].map(|triple| triple.parse().unwrap());
    assert_eq!((host.arch(), host.system()), (Arch::X86_64, System::LinuxGlibc));
    assert_eq!((host.arch().name(), host.arch().bits()), ("x86_64", 64));
    assert_eq!((host.system().os(), host.system().is_windows()), ("linux", false));
    assert_eq!((host.tag("cxxstring_abi"), &*host.to_string()), (Some("cxx11"), "x86_64-linux-gnu-cxx11"));
    assert!(!host.accepts(&offered[0]));
    assert_eq!(host.best_match(&offered), Some(&offered[1]));

    let selector: Selector = "linux".parse().unwrap();
    assert!(selector.selects(&host) && HashSet::from([selector.clone()]).contains(&selector));
    let error: ParseError = "no-such-triple".parse::<Platform>().unwrap_err();
    assert!((&error as &dyn std::error::Error).to_string().contains("no-such-triple"));
}
