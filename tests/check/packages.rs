//! `audit` and `check` on wheels, conda packages, Debian packages and folders.

use super::*;

const PRELUDE: &str = r#"mkdir -p w/one w/one.libs w/one/.dylibs w/one-1.dist-info
    echo 'int helper(void) { return 1; }' > helper.c
    echo 'int helper(void); void *PyModule_Create2(void); void *PyInit__one(void) { helper(); return PyModule_Create2(); }' > module.c
    linux() { gcc -shared -fPIC helper.c -Wl,-soname,libhelper-1a2b.so -o w/one.libs/libhelper-1a2b.so
        gcc -shared -fPIC module.c w/one.libs/libhelper-1a2b.so -Wl,-rpath,'$ORIGIN/../one.libs' -o w/one/_one.so "$@"; }
    windows() { mingw=x86_64-w64-mingw32-gcc-posix; $mingw -shared helper.c -o w/one.libs/helper-1a2b.dll
        echo 'void *PyModule_Create2(void) { return 0; }' | $mingw -shared -xc - -o python312.dll
        $mingw -shared module.c w/one.libs/helper-1a2b.dll python312.dll -o w/one/_one.pyd "$@"; }
    macos() { clang-19 --target=$1-apple-macos$2 -c helper.c module.c; link="ld64.lld-19 -arch $1 -platform_version macos $2 $2"
        $link -dylib helper.o -install_name @loader_path/.dylibs/libhelper.dylib -o w/one/.dylibs/libhelper.dylib
        $link -bundle module.o w/one/.dylibs/libhelper.dylib -undefined dynamic_lookup -o w/one/_one.so; }
"#;

/// Zips what the script leaves in `w`, and gives the wheel's name.
fn wheel(tag: &str, script: &str) -> (Scratch, String) {
    let name = format!("one-1-cp312-cp312-{tag}.whl");
    let about = format!("printf 'Wheel-Version: 1.0\\r\\nTag: cp312-cp312-{tag}\\r\\n' > w/one-1.dist-info/WHEEL");
    (Scratch::with(&format!("{PRELUDE}{script}\n{about}; cd w; zip -qry ../{name} .")), name)
}

#[track_caller]
fn audited(tag: &str, script: &str) -> Vec<String> {
    let (scratch, name) = wheel(tag, script);
    let findings = scratch.reported(&format!("audit {name}"));
    assert_eq!(findings, scratch.findings(&name));
    assert!(!Value::from(findings.clone()).to_string().contains("abismith-"), "{findings:#?}");
    findings.iter().map(heading).collect()
}

const MANYLINUX: &str = "manylinux_2_28_x86_64";

#[test]
fn a_sound_wheel_passes_with_no_flag_and_fails_without_its_library() {
    for (tag, script, library) in [
        (MANYLINUX, "linux", "w/one.libs/*"),
        ("musllinux_1_2_x86_64", "gcc() { musl-gcc \"$@\"; }; linux", "w/one.libs/*"),
        ("win_amd64", "windows -Wl,-u,WSACleanup -lws2_32", "w/one.libs/*"),
        ("macosx_11_0_arm64", "macos arm64 11.0", "w/one/.dylibs/*"),
    ] {
        assert_eq!(audited(tag, script), [] as [&str; 0], "{tag}");
        assert_eq!(audited(tag, &format!("{script}; rm {library}")), ["error: missing-library"], "{tag}");
    }
    assert_eq!(audited("any", ""), [] as [&str; 0]);
}

#[test]
fn a_wheel_keeps_the_promises_of_its_tag() {
    let getrandom = "echo 'long getrandom(); long f(void) { return getrandom(); }' > new.c; linux new.c";
    let to_chars = "echo '#include <charconv>\nvoid f(char *p) { std::to_chars(p, p, 1.5); }' | g++ -fPIC -xc++ -c - -o new.o; linux new.o -lstdc++";
    for (tag, script, expected) in [
        (MANYLINUX, getrandom, ""),
        ("manylinux_2_28_x86_64.manylinux2014_x86_64", getrandom, "error: symbol-version"),
        (MANYLINUX, to_chars, "error: symbol-version"),
        ("manylinux_2_34_x86_64", to_chars, ""),
        (MANYLINUX, "linux -Wl,--no-as-needed -lgomp", "error: missing-library"),
        (MANYLINUX, "linux -Wl,--no-as-needed -l:libz.so.1", ""),
        ("linux_x86_64", "linux; rm w/one.libs/*", "warning: missing-library"),
        ("manylinux_2_28_aarch64", "linux", "error: arch-mismatch"),
        ("musllinux_1_2_x86_64", getrandom, "error: libc-mismatch"),
        ("macosx_11_0_arm64", "macos arm64 13.0", "error: os-version"),
        ("macosx_10_13_universal2", "macos arm64 11.0", "error: arch-mismatch"),
        ("win_amd64", "windows -fopenmp -Wl,-u,omp_get_max_threads", "error: missing-library"),
        (MANYLINUX, "linux -Wl,-z,execstack", "warning: executable-stack"),
        (MANYLINUX, "linux; truncate -s 900 w/one.libs/*", "error: not-inspected"),
        (MANYLINUX, "linux; x86_64-w64-mingw32-gcc-posix -shared helper.c -o w/one/launcher.exe", ""),
    ] {
        let mut found = audited(tag, script);
        found.dedup();
        assert_eq!(found.concat(), expected, "{tag}: {script}");
    }
    let (scratch, name) = wheel("macosx_14_0_arm64", "macos arm64 13.0");
    assert_eq!(heading(&scratch.reported(&format!("audit {name} --os-version 12.0"))[0]), "error: os-version");
    let (scratch, name) = wheel("plan9_mips", "");
    assert!(
        said(&scratch.abismith(&format!("audit {name}"))).contains("its platform tag `plan9_mips` is not a known one")
    );
}

#[test]
fn python_must_be_able_to_import_a_wheels_modules() {
    let no_path = "linux; patchelf --remove-rpath w/one/_one.so";
    let preloaded = format!("{no_path}; echo 'ctypes.CDLL(helper)' > w/one/__init__.py");
    let deep = "linux; echo 'int deep;' | gcc -shared -xc - -o w/one.libs/libdeep.so
        patchelf --add-needed libdeep.so w/one.libs/libhelper-1a2b.so";
    let inherited = format!("{deep}; patchelf --force-rpath --set-rpath '$ORIGIN/../one.libs' w/one/_one.so");
    let cxx = "echo 'int *f() { return new int; }' | g++ -fPIC -xc++ -c - -o new.o; linux new.o";
    let named = |name: &str| format!("linux; mv w/one/_one.so w/one/{name}-x86_64-linux-gnu.so");
    let needing = |dll: &str| {
        format!("echo 'int f;' | x86_64-w64-mingw32-gcc-posix -shared -xc - -o {dll}; windows {dll} -Wl,-u,__imp_f")
    };
    for (tag, script, expected) in [
        (MANYLINUX, no_path, "error: search-path"),
        (MANYLINUX, &preloaded, "warning: search-path"),
        (MANYLINUX, deep, "error: search-path"),
        (MANYLINUX, &inherited, ""),
        (MANYLINUX, "linux; mkdir -p w/one-1.data/platlib; mv w/one w/one-1.data/platlib", ""),
        (MANYLINUX, cxx, "error: system-library"),
        (MANYLINUX, &format!("{cxx} -lstdc++"), ""),
        (MANYLINUX, "echo 'double cos(double); double f(double x) { return cos(x); }' > m.c; linux m.c", ""),
        (MANYLINUX, "linux; ln -s libhelper-1a2b.so w/one.libs/libhelper.so", "error: broken-link"),
        (MANYLINUX, &named("_one.cpython-312"), ""),
        (MANYLINUX, &named("_one.cpython-311"), "error: python-module"),
        (MANYLINUX, &named("_other.cpython-312"), "warning: python-module"),
        (MANYLINUX, "echo 'version 1' > w/one/_one.abi3.so", "error: python-module"),
        ("win_amd64", &needing("python311.dll"), "error: python-module"),
        ("win_amd64", &needing("vcomp140.dll"), "warning: missing-library"),
        ("win_amd64", &needing("vcruntime140d.dll"), "error: missing-library"),
        ("win_amd64", &needing("vcruntime140.dll"), ""),
    ] {
        assert_eq!(audited(tag, script).concat(), expected, "{tag}: {script}");
    }
}

#[test]
fn a_wheel_may_take_a_library_from_one_that_it_depends_on() {
    let elsewhere = "linux -Wl,-rpath,'$ORIGIN/../other/lib'; rm w/one.libs/*";
    assert_eq!(audited(MANYLINUX, elsewhere), ["error: missing-library"]);
    let depending = format!("{elsewhere}; echo 'Requires-Dist: other' > w/one-1.dist-info/METADATA");
    assert_eq!(audited(MANYLINUX, &depending), ["warning: missing-library"]);
}

const PROGRAM: &str = r#"mkdir -p p/usr/bin p/usr/lib/one
    echo 'int helper(void) { return 0; }' | gcc -shared -fPIC -xc - -o p/usr/lib/one/libhelper.so
    echo 'int helper(void); int main(void) { return helper(); }' | gcc -xc - -Lp/usr/lib/one -lhelper -Wl,-rpath,'$ORIGIN/../lib/one' -o p/usr/bin/app
    deb() { mkdir -p p/DEBIAN; chmod 755 p/DEBIAN; printf 'Package: one\nVersion: 1\nMaintainer: none\nDescription: one\nArchitecture: %s\nDepends: %s\n' "$2" "$3" > p/DEBIAN/control
        dpkg-deb -b p $1.deb > /dev/null; rm -r p/DEBIAN; }
    conda() { mkdir -p info; echo "{\"subdir\": \"$2\", \"depends\": [$3]}" > info/index.json
        tar --zstd -cf info-one.tar.zst info; tar --zstd -C p/usr -cf pkg-one.tar.zst bin lib; zip -q $1.conda info-one.tar.zst pkg-one.tar.zst; }
"#;

#[test]
fn conda_and_debian_packages_are_held_to_what_they_declare() {
    let scratch = Scratch::with(&format!(
        r#"{PROGRAM}deb sound amd64 'libc6 (>= 2.34)'; deb old amd64 'libc6 (>= 2.17)'; deb arm arm64 libc6
        conda sound linux-64 '"__glibc >=2.34,<3.0.a0"'; conda old linux-64 '"__glibc >=2.17,<3.0.a0"'; conda arm linux-aarch64 ''
        tar -C p -czf sound.tar.gz usr; mkdir -p other/lib; mv p/usr/lib/one/* other/lib
        deb alone amd64 libc6; deb depending amd64 'libc6, libhelper'; conda alone linux-64 ''; conda depending linux-64 '"helper"'"#
    ));
    for kind in ["deb", "conda"] {
        let verdict = |name: &str, options: &str| {
            let mut found =
                Vec::from_iter(scratch.reported(&format!("audit {name}.{kind} {options}")).iter().map(heading));
            found.dedup();
            found.concat()
        };
        let names = ["sound", "old", "arm", "alone", "depending"];
        let expected = ["", "error: symbol-version", "error: arch-mismatch", "error: missing-library", ""];
        assert_eq!(names.map(|name| verdict(name, "")), expected, "{kind}");
        assert!(
            said(&scratch.abismith(&format!("audit depending.{kind}"))).contains("assumed to be present: libhelper.so")
        );
        assert_eq!(
            [verdict("alone", "--with other"), verdict("depending", "--with info")],
            ["", "error: missing-library"]
        );
    }
    assert_eq!(scratch.findings("old.deb")[0]["file"], "usr/bin/app");
    assert_eq!(scratch.verdict("sound.tar.gz"), [] as [&str; 0]);
    assert_eq!(scratch.verdict("p"), ["error: missing-library"]);
    assert_eq!(scratch.verdict("p --against other"), [] as [&str; 0]);
    assert!(said(&scratch.check("info")).contains("has no program or shared library"));
}

#[test]
fn a_program_must_have_a_path_to_a_private_library() {
    let scratch = Scratch::with(&format!(
        "{PROGRAM}patchelf --remove-rpath p/usr/bin/app; deb private amd64 libc6; cp -r p system
        mv system/usr/lib/one system/usr/lib/x86_64-linux-gnu; cp -r p absolute; patchelf --set-rpath /usr/lib/one absolute/usr/bin/app"
    ));
    let verdicts = ["p", "private.deb", "system", "absolute"].map(|package| scratch.verdict(package).concat());
    assert_eq!(verdicts, ["warning: search-path", "warning: search-path", "", ""]);
}
