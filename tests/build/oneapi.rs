use crate::harness::{Home, LINUX, MINGW, MSVC};

/// The functions that the header declares.
fn declared(header: &str) -> Vec<String> {
    let lines = header.lines().filter(|line| line.starts_with("ONEAPI_SUPPORT_API"));
    let mut names: Vec<String> =
        lines.map(|line| line[line.find("sycl").unwrap()..line.find('(').unwrap()].to_owned()).collect();
    names.sort();
    names
}

#[test]
fn the_support_library_runs_on_intels_runtime_and_is_reproducible() {
    let home = Home::new();
    let builds = home.run(&["build", "oneapi-support", "--format", "json"]).succeeds().builds();
    let listers = [
        (LINUX, "nm -Dj --defined-only lib/liboneapi_support.so"),
        (MSVC, "objdump -p bin/liboneapi_support.dll | sed -n '/Name Pointer. Table/,/^$/s/.* //p' | tail -n +2"),
    ];
    assert_eq!(builds.len(), listers.len());
    for (build, (platform, list_exports)) in builds.iter().zip(listers) {
        assert_eq!((&build["platform"], &build["tests"]), (&platform.into(), &"passed".into()));
        assert_eq!(build["findings"], serde_json::json!([]));
        home.run(&["audit", build["tarball"].as_str().unwrap()]).succeeds();
        let log = home.read(build["test_log"].as_str().unwrap());
        for expected in
            ["copied data through", "caught from Intel's runtime: sycl error", "Level Zero with no driver: sycl error"]
        {
            assert!(log.contains(expected), "{log}");
        }

        let exports = home.shell(&format!(
            "mkdir {platform}; tar -C {platform} -xf {}; cd {platform}; {list_exports}",
            build["tarball"]
        ));
        let mut exports: Vec<String> = exports.succeeds().stdout.lines().map(str::to_owned).collect();
        exports.sort();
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
