use serde_json::Value;

use crate::harness::{Home, LINUX, MINGW, MSVC};

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<String> = names.map(str::to_owned).collect();
    names.sort();
    names
}

/// The functions that a support library's header declares.
pub(crate) fn declared(header: &str) -> Vec<String> {
    let lines = header.lines().filter(|line| line.starts_with("ONE") && line.contains("_SUPPORT_API "));
    sorted(lines.map(|line| line.split('(').next().unwrap().rsplit([' ', '*']).next().unwrap()))
}

/// What binutils finds a build's library to export. The tarball is left unpacked in a folder named for its platform.
pub(crate) fn exported(home: &Home, build: &Value, library: &str) -> Vec<String> {
    let (platform, tarball) = (&build["platform"], &build["tarball"]);
    let list = if platform == LINUX {
        format!("nm -Dj --defined-only lib/lib{library}.so")
    } else {
        format!("objdump -p bin/lib{library}.dll | sed -n '/Name Pointer. Table/,/^$/s/.* //p' | tail -n +2")
    };
    let script = format!("mkdir {platform}; tar -C {platform} -xf {tarball}; cd {platform}; {list}");
    sorted(home.shell(&script).succeeds().stdout.lines())
}

#[test]
fn the_support_library_runs_on_intels_runtime_and_is_reproducible() {
    let home = Home::new();
    let builds = home.run(&["build", "oneapi-support", "--format", "json"]).succeeds().builds();
    assert_eq!(builds.len(), 2);
    for (build, platform) in builds.iter().zip([LINUX, MSVC]) {
        assert_eq!((&build["platform"], &build["tests"]), (&platform.into(), &"passed".into()));
        assert_eq!(build["findings"], serde_json::json!([]));
        home.run(&["audit", build["tarball"].as_str().unwrap()]).succeeds();
        let log = home.read(build["test_log"].as_str().unwrap());
        for expected in
            ["copied data through", "caught from Intel's runtime: sycl error", "Level Zero with no driver: sycl error"]
        {
            assert!(log.contains(expected), "{log}");
        }

        let exports = exported(&home, build, "oneapi_support");
        assert_eq!(exports, declared(&home.read(format!("{platform}/include/oneapi_support.h"))));
        assert!(exports.contains(&"syclQueueWait".to_owned()));

        let manifest = home.manifest(build);
        let files: Vec<&str> =
            manifest["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect();
        assert!(files.iter().all(|path| path.replace('-', "_").contains("oneapi_support")), "{files:?}");
        assert!(files.contains(&"share/licenses/oneapi-support/LICENSE"));
        assert_eq!(manifest["runtime_dependencies"][0]["name"], "intel-sycl-rt");
        assert_eq!(manifest["abi"]["glibc"].as_str(), (platform == LINUX).then_some("2.28"));
    }

    // Intel's libsycl.so.8 needs GLIBCXX_3.4.22 and CXXABI_1.3.11, and a system with glibc 2.28 may have little more.
    for (family, highest) in [("GLIBCXX_3.4", 22), ("CXXABI_1.3", 11)] {
        let script = format!("readelf -V {LINUX}/lib/*.so | grep -oP '{family}.\\K[0-9]+' | sort -n | tail -n 1");
        assert!(home.shell(&script).stdout.trim().parse::<u32>().unwrap() <= highest, "{family}");
    }

    let elsewhere = Home::new();
    elsewhere
        .shell(&format!(
            "cp -r '{}/recipes' .; \"$ABISMITH\" build oneapi-support --rebuild",
            env!("CARGO_MANIFEST_DIR")
        ))
        .succeeds();
    assert_eq!(home.shell("sha256sum dist/*").stdout, elsewhere.shell("sha256sum dist/*").stdout);
}

#[test]
#[ignore = "it unpacks 1.6 GB of Intel's packages; run tests/run --all"]
fn the_support_library_runs_on_the_runtime_of_2026() {
    let home = Home::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/oneapi-support");
    home.shell(&format!("cp -r '{source}' own; sed -i 's/\"2025.3.[*]\"/\"2026.*\"/' own/recipe.toml")).succeeds();
    for (platform, runtime) in [(LINUX, "libsycl.so.9"), (MSVC, "sycl9.dll")] {
        let build = home.build("./own", platform).built();
        assert_eq!((&build["tests"], &build["findings"]), (&"passed".into(), &serde_json::json!([])));
        assert_eq!(home.manifest(&build)["runtime_dependencies"][0]["version"], "2026.2.1");
        home.shell(&format!("tar -xOf {} | grep -aF {runtime} >/dev/null", build["tarball"])).succeeds();
    }
}

#[test]
fn mingw_is_refused_before_anything_is_fetched() {
    let home = Home::new();
    home.shell("rm -r cache").succeeds();
    for spelling in [MINGW, "x86_64-pc-windows-gnu", "mingw"] {
        home.run(&["build", "oneapi-support", "-p", LINUX, "-p", spelling])
            .exits(2)
            .says("Microsoft's C++ ABI")
            .says(&format!("-p {MSVC}"));
    }
    assert!(home.list("").is_empty());
}
