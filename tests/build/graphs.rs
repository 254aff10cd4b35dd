//! Builds side by side, and one build split into several tarballs.

use crate::harness::{Home, LINUX, MINGW};

/// For each build: its `$JOBS`, and when it started and ended.
fn spans(home: &Home, options: &[&str]) -> Vec<[u64; 3]> {
    let arguments = [&["build", "top", "-p", LINUX, "--rebuild", "--format", "json"], options].concat();
    let builds = home.run(&arguments).succeeds().builds();
    let span = |build| {
        let text = home.packed_file(build, &format!("{}.span", build["recipe"].as_str().unwrap()));
        text.split_whitespace().map(|number| number.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
    };
    builds.iter().map(span).collect()
}

#[test]
fn builds_share_one_budget_and_wait_for_what_they_need() {
    let home = Home::new();
    for (name, needs) in [("a", ""), ("b", ""), ("c", ""), ("top", "[dependencies]\na = '*'\nb = '*'\nc = '*'")] {
        let script = format!("(echo $JOBS; date +%s%N; sleep 0.2; date +%s%N) > $prefix/{name}.span");
        home.recipe(name, &format!("{needs}\n[build]\nscript = '{script}'"));
    }
    // The shares show which were started together: a build that runs alone gets the whole budget.
    for (options, shares) in [(&["-j", "7"][..], [3, 2, 2, 7]), (&["-j", "1"], [1; 4]), (&["-j", "4", "-v"], [4; 4])] {
        let spans = spans(&home, options);
        assert_eq!(spans.iter().map(|[jobs, ..]| *jobs).collect::<Vec<_>>(), shares);
        for [_, start, _] in &spans {
            let running = spans.iter().filter(|[_, from, to]| (from..to).contains(&start));
            assert!(running.map(|[jobs, ..]| jobs).sum::<u64>() <= options[1].parse().unwrap());
        }
        assert!(spans[..3].iter().all(|[.., end]| *end < spans[3][1]));
    }
    home.run(&["build", "top", "-j", "0"]).exits(2);
}

#[test]
fn one_build_is_split_into_library_headers_and_debug_symbols() {
    let home = Home::new();
    home.write("recipes/one/src/LICENSE", "terms")
        .write("recipes/one/src/one.h", "int one(void);")
        .write("recipes/one/src/one.c", "\n\nint one(void) { return 1; }")
        .write("recipes/one/test.c", "#include <one.h>\nint main(void) { return one() - 1; }")
        .recipe(
            "one",
            "license-files = ['LICENSE']\n[[source]]\npath = 'src'\n[build]\nscript = '''
            [[ $dlext == so ]] || import=-Wl,--out-implib,$prefix/lib/libone.dll.a
            $CC $CFLAGS -shared -fPIC one.c -o $libdir/libone.$dlext $import; cp one.h $includedir'''
            [products]\nlibraries = ['one']\nfiles = ['include/one.h']\n[[test]]\nsource = 'test.c'
            [outputs]\ndev.files = ['include/**', 'lib/*.a']\ndebug.debug-symbols = true\ndocs.files = ['share/doc/**']",
        )
        .recipe("user", "[dependencies]\none = '*'\n[build]\nscript = 'test -f $includedir/one.h'");
    for (platform, library) in [(LINUX, "lib/libone.so"), (MINGW, "bin/libone.dll")] {
        let builds = home.build("user", platform).succeeds().builds();
        let (one, stem) = (&builds[0], format!("dist/one.v1.0.{platform}"));
        assert_eq!(one["outputs"], serde_json::json!([format!("{stem}.debug.tar.zst"), format!("{stem}.dev.tar.zst")]));
        let files = |ending: &str| home.shell(&format!("tar -tf {stem}{ending}.tar.zst | grep -v '/$'")).stdout;
        assert_eq!(files(""), format!("{library}\nshare/licenses/one/LICENSE\n"));
        assert!(files(".dev").starts_with("include/one.h\n") && files(".dev").ends_with("LICENSE\n"));
        assert_eq!(home.manifest(&builds[1])["runtime_dependencies"][0]["sha256"], one["sha256"]);
        assert_eq!(home.manifest(one)["outputs"][1]["files"][0]["path"], "include/one.h");
        home.run(&["audit", &format!("{stem}.tar.zst")]).succeeds();

        let line = |ending: &str| {
            let ask = format!("gdb -batch -ex 'info line one' {platform}/{library}");
            home.shell(&format!("mkdir -p {platform}; tar -C {platform} -xf {stem}{ending}.tar.zst; {ask}")).stdout
        };
        assert!(
            !line("").contains("Line 3") && line(".debug").contains("Line 3 of \"./srcdir/one.c\""),
            "{}",
            line("")
        );
    }
    let before = home.shell("sha256sum dist/one*").stdout;
    home.shell(&format!(
        "rm dist/one*; \"$ABISMITH\" build one -p {LINUX} --rebuild; \"$ABISMITH\" build one -p {MINGW}"
    ))
    .succeeds();
    assert_eq!(home.shell("sha256sum dist/one*").stdout, before);
}

/// The limit only ends a run whose work grows with the cube of the depth. `benches/growth` has the times.
#[test]
fn a_deep_chain_is_planned_and_its_root_is_in_every_key() {
    const DEPTH: usize = 1500;
    let home = Home::new();
    for number in 1..=DEPTH {
        home.recipe(&format!("r{number}"), &format!("[dependencies]\nr{} = '*'\n[build]\nscript = ''", number - 1));
    }
    let last_key = |script: &str| {
        home.recipe("r0", &format!("[build]\nscript = '{script}'"));
        let plans = home.shell(&format!("ulimit -t 60; \"$ABISMITH\" plan r{DEPTH} -p {LINUX} --format json"));
        plans.succeeds().json()["plans"][DEPTH]["key"].as_str().unwrap().to_owned()
    };
    assert_ne!(last_key("true"), last_key("false"));
}
