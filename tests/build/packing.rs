use crate::harness::{Home, LINUX, MINGW, MSVC, allowing, fixture, sha256};

#[test]
fn a_cmake_project_builds_and_passes_everywhere_with_the_same_bytes_each_time() {
    let (first, second) = (Home::new(), Home::new());
    let builds = first.run(&["build", &fixture("one"), "--format", "json"]).succeeds().builds();
    assert_eq!(
        builds.iter().map(|build| build["platform"].as_str().unwrap()).collect::<Vec<_>>(),
        [LINUX, MINGW, MSVC]
    );
    for (build, library) in builds.iter().zip(["lib/libone.so", "bin/libone.dll", "bin/one.dll"]) {
        assert_eq!((&build["status"], &build["tests"]), (&"built".into(), &"passed".into()));
        assert_eq!(build["tarball"], format!("dist/one.v1.0.0.{}.tar.zst", build["platform"].as_str().unwrap()));
        assert_eq!(build["sha256"], sha256(&fs_err::read(first.path(build["tarball"].as_str().unwrap())).unwrap()));
        assert_eq!(first.manifest(build)["products"]["libraries"]["one"], library);
    }

    // Another folder, time, time zone, umask and number of cores.
    let script = format!(
        "umask 077; cp -r '{}' copy; TZ=Asia/Tokyo taskset -c 0 \"$ABISMITH\" build copy --rebuild",
        fixture("one")
    );
    second.shell(&script).succeeds();
    assert_eq!(first.list("dist").len(), 6);
    assert_eq!(first.shell("sha256sum dist/*").stdout, second.shell("sha256sum dist/*").stdout);
}

#[test]
fn each_tool_that_a_script_calls_leaves_the_time_out() {
    let home = Home::new();
    home.write("recipes/tools/src/a.c", "int answer(void) { return 42; }")
        .write("recipes/tools/src/a.def", "LIBRARY a.dll\nEXPORTS\nanswer\n");
    let script = "tar --sort=name -cf $prefix/sources.tar .; cd $prefix; $CC -g -c $OLDPWD/a.c -o a.o; $AR cru a.a a.o; $AR -qc b.a a.o; $RANLIB b.a; cp a.a c.a; $STRIP -g c.a
        $CC -shared $OLDPWD/a.c -o a.$dlext; $STRIP a.$dlext -o b.$dlext
        if [ $dlext = dll ]; then
            $DLLTOOL -d $OLDPWD/a.def -l d.a; echo '1 RCDATA { 2 }' > /tmp/a.rc; $RC /tmp/a.rc -o rc.o
        fi";
    let allowed = allowing(&[("dll-exports", "*.dll"), ("missing-import-library", "*.dll")]);
    home.recipe("tools", &format!("[[source]]\npath = 'src'\n[build]\nscript = '''{script}'''{allowed}"));
    let command = format!("\"$ABISMITH\" build tools -p {LINUX},{MINGW},{MSVC} --rebuild >&2");
    let build = || home.shell(&format!("{command}; grep -h sha256 dist/*.json; sleep 1")).succeeds().stdout;
    assert_eq!(build(), build());
}

#[test]
fn entries_are_plain_sorted_and_listed_in_the_manifest() {
    let home = Home::new();
    let long = "n".repeat(120);
    home.write("recipes/files/src/doc/COPYING", "terms").recipe(
        "files",
        &format!(
            "revision = 2\nlicense-files = ['doc/COPYING']\n[[source]]\npath = 'src'\n[build]\nscript = '''
            cd $prefix; mkdir -p empty/inner; echo z > z; ln z y; echo t > bin/tool; chmod 4710 bin/tool; chmod 600 z
            ln -s {long} link; touch {long}'''"
        ),
    );
    let build = home.build("files", LINUX).built();
    assert_eq!(build["tarball"], "dist/files.v1.0+2.x86_64-linux-gnu.tar.zst");
    assert_eq!(build["tests"], "none");
    insta::assert_snapshot!(home.listing(&build).replace(&long, "LONG"));
    let manifest = home.manifest(&build);
    assert_eq!(manifest["sha256"], build["sha256"]);
    assert_eq!(
        manifest["files"][0],
        serde_json::json!({"path": "bin/tool", "sha256": sha256(b"t\n"), "size": 2, "executable": true})
    );
}

#[test]
fn the_glibc_floor_chooses_the_sysroot() {
    let home = Home::new();
    home.write("recipes/floor/src/main.c", "#include <stdio.h>\nint main(void) { printf(\"2.%d\", __GLIBC_MINOR__); }");
    for (setting, floor) in [("", "2.17"), ("glibc = '2.28'", "2.28"), ("glibc = '2.34'", "2.34")] {
        let script = "$CC main.c; ./a.out > $prefix/seen; readelf -d a.out | grep -c PATH >> $prefix/seen || true";
        let build = home
            .recipe("floor", &format!("[[source]]\npath = 'src'\n[build]\nscript = '{script}'\n{setting}"))
            .build("floor", LINUX)
            .built();
        assert_eq!(home.packed_file(&build, "seen"), format!("{floor}0\n"));
        assert_eq!(home.manifest(&build)["abi"]["glibc"], floor);
    }
}

#[test]
fn links_work_outside_the_sandbox_and_a_dangling_one_is_no_product() {
    let home = Home::new();
    home.recipe("base", "[build]\nscript = 'echo base > $includedir/base.h'");
    let recipe = |script: &str| {
        format!("[build-dependencies]\nbase = '*'\n[products]\nlibraries = ['z']\n[build]\nscript = '{script}'")
    };
    home.recipe(
        "top",
        &recipe(
            "echo INPUT\\(z\\) > $libdir/real; ln -s $libdir/real $libdir/libz.so; cp -a $includedir/base.h $includedir/copy.h",
        ),
    );
    let tarball = &home.build("top", LINUX).built()["tarball"];
    assert_eq!(
        home.shell(&format!("tar -xf {tarball}; cat lib/libz.so include/copy.h")).succeeds().stdout,
        "INPUT(z)\nbase\n"
    );
    for target in ["nothing", "libz.so", "/lib64/libc.so.6"] {
        home.recipe("top", &recipe(&format!("ln -s {target} $libdir/libz.so")));
        home.build("top", LINUX).exits(1).says("did not install the library");
    }
}

#[test]
fn a_missing_product_or_licence_fails_the_build() {
    let home = Home::new();
    home.recipe(
        "lost",
        "[build]\nscript = 'mkdir $prefix/lib64; touch $prefix/lib64/libz.so'\n[products]\nlibraries = ['z']",
    );
    home.build("lost", LINUX).exits(1).says("did not install the library `z`").says("it did install lib64/libz.so");
    home.write("recipes/lost/src/LICENCE", "")
        .recipe("lost", "license-files = ['LICENSE']\n[[source]]\npath = 'src'\n[build]\nscript = ''");
    home.build("lost", LINUX).exits(1).says("did you mean `LICENCE`?");
    assert!(home.list("dist").is_empty());
}

#[test]
fn a_failure_shows_the_end_of_its_log_and_other_platforms_go_on() {
    let home = Home::new();
    home.recipe("half", "[build]\nscript = ''\n[target.linux.build]\nscript = '''seq 100; printf 'last\\033[2J' > /dev/stderr; false; echo unreached'''");
    let run = home
        .run(&["build", "half", "-p", LINUX, "-p", MINGW, "--format", "json"])
        .exits(1)
        .says("| 100\n  | last\\u{1b}[2J");
    let builds = run.builds();
    assert_eq!((&builds[0]["status"], &builds[1]["status"]), (&"failed".into(), &"built".into()));
    let log = builds[0]["log"].as_str().unwrap();
    assert!(run.stderr.contains(log) && !run.stderr.contains("| 1\n") && !run.stderr.contains("unreached"));
    assert!(home.read(log).starts_with("1\n2\n"));
}

#[test]
fn a_folder_packs_to_the_same_bytes_on_any_number_of_cores() {
    let home = Home::new();
    // zstd cuts its input into jobs of 16 MiB.
    let run = home.shell(
        "mkdir -p data/deep; for n in {1..30}; do seq $n 200000; done > data/deep/numbers; ln -s deep/numbers data/link
        taskset -c \"$(taskset -cp $$ | grep -oP ': \\K\\d+')\" \"$ABISMITH\" pack data one.tar.zst
        for _ in 1 2; do \"$ABISMITH\" pack data data/all.tar.zst; done
        sha256sum one.tar.zst; tar -xOf one.tar.zst deep/numbers | cmp - data/deep/numbers",
    );
    let hashes: Vec<String> = run.succeeds().stdout.lines().map(|line| line[..64].to_owned()).collect();
    assert_eq!(hashes, vec![hashes[0].clone(); 4]);
    home.run(&["pack", "absent", "a.tar.zst"]).exits(2).says("absent");
    home.run(&["pack", "data", "a.tar.gz"]).exits(2).says("a.tar.gz");
}

#[test]
fn a_link_to_the_prefix_itself_is_made_relative() {
    let home = Home::new();
    let script =
        "touch lib/a; ln -s $prefix usr; ln -s $prefix/ lib/top; ln -s $prefix/ here; ln -s $prefix//./lib/ lib64";
    let listing = home.listing(&home.release("linked", "1.0", script, ""));
    for link in [" usr -> .\n", " lib/top -> ..\n", " here -> .\n", " lib64 -> lib\n"] {
        assert!(listing.contains(link), "{listing}");
    }
    home.abismith("install linked --prefix prefix && test -f prefix/usr/lib/top/lib64/a").succeeds();
    home.release("user", "1.0", "test -f usr/lib/a", "[dependencies]\nlinked = '*'");
}

#[test]
fn hard_links_are_stored_once_even_after_a_repair() {
    let home = Home::new();
    let script = "echo 'int f(void) { return 7; }' | $CC -xc - -shared -fPIC -o lib/libf.so
        echo 'int f(void); int main() { return f() - 7; }' | $CC -xc - -o bin/a -lf
        mkdir -p libexec/deep; for name in bin/b bin/c libexec/deep/d; do ln bin/a $name; done; cp bin/a bin/copy";
    let build = home.release("tools", "1.0", script, "[outputs]\nmore.files = ['bin/c']");
    let listing = home.listing(&build);
    // The repair gives the deeper one another search path.
    let links: Vec<_> = listing.lines().filter_map(|line| line.strip_prefix('h')?.split_once(" bin/")).collect();
    assert_eq!(Vec::from_iter(links.iter().map(|(_, link)| *link)), ["b link to bin/a"], "{listing}");
    home.abismith("install tools --prefix p && p/bin/a && p/bin/b && p/bin/c && p/libexec/deep/d").succeeds();
    home.abismith("verify tools").succeeds();
}

#[test]
fn a_package_may_hold_a_file_that_compresses_like_a_bomb() {
    let home = Home::new();
    let build = home.release("image", "1.0", "truncate -s 1100M disk; echo end >> disk", "");
    let used = home.abismith("install image --prefix prefix >&2 && stat -c '%s %b' prefix/disk").succeeds().stdout;
    let (size, blocks) = used.trim().split_once(' ').unwrap();
    assert_eq!(size, ((1100 << 20) + 4).to_string());
    assert!(blocks.parse::<u64>().unwrap() < 1000);
    home.shell(&format!("cp {} alone.tar.zst", build["tarball"])).succeeds();
    home.abismith(&format!("audit alone.tar.zst -p {LINUX}")).exits(2).says("more than 1 GiB");
}
