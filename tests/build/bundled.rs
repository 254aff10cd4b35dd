//! The recipes that come with abismith. `ABISMITH_TEST_ALL=1` builds each on every platform that it lists.

use crate::harness::{Home, LINUX};

/// These have tests of their own.
const TESTED_APART: [&str; 3] = ["oneapi-support", "onemkl-support", "sycl-geometry"];
/// The others take minutes.
const QUICK: [&str; 2] = ["libvorbis", "checksum"];

fn can_run(platform: &str) -> bool {
    platform.contains("-linux-") || platform.starts_with("x86_64-w64") || platform.starts_with("x86_64-pc-windows")
}

#[test]
fn bundled_recipes_build_pass_the_audit_and_pass_their_tests() {
    let home = Home::new();
    let all = crate::harness::tests_all();
    let folders = fs_err::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/recipes")).unwrap();
    let mut names: Vec<String> = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| if all { !TESTED_APART.contains(&&**name) } else { QUICK.contains(&&**name) });
    assert!(names.len() >= QUICK.len());

    let buildable = home.run(&["platform", "--list"]).succeeds().stdout.lines().count();
    for name in names {
        let builds = home.build(&name, if all { "all" } else { LINUX }).succeeds().builds();
        for build in &builds {
            let expected = if can_run(build["platform"].as_str().unwrap()) { "passed" } else { "not-run" };
            assert_eq!(build["tests"], expected, "{build}");
            assert!(home.listing(build).contains("share/licenses/"), "{build}");
        }
        if all && ["libogg", "lz4"].contains(&&*name) {
            assert_eq!(builds.len(), buildable, "{name}");
        }
    }
    if all {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/oneapi-support");
        home.shell(&format!("cp -r '{source}' own; sed -i s/level-zero-headers/level-zero/ own/recipe.toml"))
            .succeeds();
        let builds = home.build("./own", "all").succeeds().builds();
        assert!(builds.len() == 4 && builds.iter().all(|build| build["tests"] == "passed"), "{builds:#?}");
    }
}
