//! What a careless build installs works from any folder once it is repaired.

use crate::harness::{Home, LINUX, MINGW, allowing, sha256};

fn home_with(script: &str, rest: &str) -> Home {
    let home = Home::new();
    home.write("recipes/app/src/low.c", "int low(void) { return 20; }")
        .write("recipes/app/src/high.c", "int low(void);\nint high(void) { return low() + 22; }")
        .write("recipes/app/src/main.c", "int high(void);\nint main(void) { return high(); }")
        .recipe("app", &format!("[[source]]\npath = 'src'\n[build]\nscript = '''\n{script}\n'''\n{rest}"));
    home
}

#[test]
fn two_libraries_and_a_program_run_somewhere_else() {
    let home = home_with(
        r#"mkdir -p $libdir/private $libdir/pkgconfig $libdir/cmake/high
        $CC -shared -fPIC low.c -o $libdir/private/liblow.so
        $CC -shared -fPIC high.c $libdir/private/liblow.so -Wl,-soname,libhigh.so.1,-rpath,$PWD -o $libdir/libhigh.so.1.2
        ln -s libhigh.so.1.2 $libdir/libhigh.so
        $CC -g main.c -lhigh -Wl,-rpath,$libdir:/opt/elsewhere -o $bindir/app; chmod -x $bindir/app
        echo "libdir='$libdir'" > $libdir/libhigh.la
        printf 'prefix=%s\nName: high\nDescription: x\nVersion: 1\nLibs: -L%s -lhigh\n' $prefix $libdir > $libdir/pkgconfig/high.pc
        echo "set(high_LIBRARIES $libdir/libhigh.so /opt/sysroot/usr/lib64/libm.so)" > $libdir/cmake/high/highConfig.cmake"#,
        "",
    );
    let build = home.build("app", LINUX).built();
    assert_eq!(build["findings"].as_array().unwrap().len(), 1, "only the licence: {build:#}");
    let repairs = build["repairs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{}: {}", it["file"], it["change"]).replace('"', ""));
    let repairs: Vec<String> = repairs.collect();
    insta::assert_snapshot!(repairs.join("\n"));
    let log = home.read(build["log"].as_str().unwrap());
    assert!(repairs.iter().all(|repair| log.contains(repair)));
    assert_eq!(home.manifest(&build)["repairs"], build["repairs"]);

    home.shell(&format!("mkdir moved; tar -C moved -xf {}", build["tarball"])).succeeds();
    home.shell("moved/bin/app").exits(42);
    home.shell("gcc recipes/app/src/main.c $(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --libs high); LD_LIBRARY_PATH=moved/lib ./a.out")
        .exits(42);
    assert_eq!(
        home.read("moved/lib/cmake/high/highConfig.cmake"),
        "set(high_LIBRARIES ${CMAKE_CURRENT_LIST_DIR}/../../../lib/libhigh.so m)\n"
    );
    let again = home.run(&["build", "app", "-p", LINUX, "--rebuild", "--format", "json"]).built();
    assert_eq!(again["sha256"], build["sha256"]);
}

#[test]
fn a_dependency_is_reached_and_never_edited() {
    let home = home_with(
        "$CC main.c high.c -llow -o $bindir/app; mkdir $prefix/copies; cp -a $libdir/liblow.so $prefix/copies/libcopy.so",
        "[dependencies]\nbase = '*'",
    );
    home.recipe(
        "base",
        "[build]\nscript = 'echo \"int low(void) { return 20; }\" | $CC -xc - -shared -o $libdir/liblow.so'",
    );
    let builds = home.build("app", LINUX).succeeds().builds();
    home.shell("mkdir moved; for each in dist/*.zst; do tar -C moved -xf $each; done; moved/bin/app").exits(42);
    let tree = format!("cache/trees-v1/base-{}", &builds[0]["sha256"].as_str().unwrap()[..32]);
    let shared = fs_err::read(home.path(&format!("{tree}/lib/liblow.so"))).unwrap();
    assert_eq!(home.manifest(&builds[0])["files"][0]["sha256"], sha256(&shared));
}

#[test]
fn a_repair_keeps_what_worked() {
    let home = home_with(
        r#"mkdir -p $libdir/plugins $libdir/stubs $libdir/pkgconfig $libdir/app/pkgconfig
        $CC -shared -fPIC low.c -o $libdir/liblow.so; cp $libdir/liblow.so $libdir/plugins/plug.so
        echo 'void *dlopen(const char *, int); int low(void); int high(void) { return low() + (dlopen("plug.so", 1) ? 22 : 0); }' > high.c
        $CC -shared -fPIC high.c -llow -ldl -o $libdir/libhigh.so
        $CC main.c -lhigh '-Wl,-rpath,$ORIGIN/../lib:$ORIGIN/../lib/plugins' -o $bindir/app
        $CC -shared -fPIC high.c low.c -ldl -Wl,-soname,libcuda.so.1 -o $libdir/stubs/libcuda.so; $CC main.c $libdir/stubs/libcuda.so -o $bindir/gpu
        $CC main.c -lhigh -o $bindir/packed; echo payload >> $bindir/packed
        printf 'Name: a\nDescription: a\nVersion: 1\nLibs: %s/libhigh.so\n' $libdir > $libdir/app/pkgconfig/a.pc; ln -s ../app/pkgconfig/a.pc $libdir/pkgconfig
        printf 'function(find_app)\nset(app %s/app PARENT_SCOPE)\nendfunction()\n' $bindir > $libdir/app/app.cmake"#,
        &format!("[audit]\nsystem-libraries = ['cuda']{}", allowing(&[])),
    );
    home.shell(&format!("mkdir moved; tar -C moved -xf {}", home.build("app", LINUX).built()["tarball"])).succeeds();
    home.shell("moved/bin/app").exits(42);
    home.shell("! readelf -d moved/bin/gpu | grep stubs").succeeds();
    assert_eq!(home.shell("tail -c 8 moved/bin/packed").stdout, "payload\n");
    home.shell("test -f $(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --libs a)").succeeds();
    home.write("use.cmake", "include(moved/lib/app/app.cmake)\nfind_app()\nfile(SIZE \"${app}\" size)");
    home.shell("cmake -P use.cmake").succeeds();
}

#[test]
fn a_sound_package_is_left_as_it_is() {
    let script = "$CC -shared -fPIC low.c high.c -Wl,-soname,libhigh.so -o $libdir/libhigh.so
        $CC main.c -lhigh '-Wl,-rpath,$ORIGIN/../lib' -o $bindir/app";
    assert_eq!(home_with(script, "").build("app", LINUX).built()["repairs"], serde_json::json!([]));
}

#[test]
fn windows_gets_its_dlls_in_bin_and_no_links() {
    let home = home_with(
        r#"$CC -shared low.c high.c -o $prefix/lib/libhigh.dll -Wl,--out-implib,$prefix/lib/libhigh.dll.a; $CC main.c -lhigh -o $bindir/app.exe
        cd $prefix; echo 'set(location "${_IMPORT_PREFIX}/lib/libhigh.dll" "${_IMPORT_PREFIX}/lib/libhigh.dll.a")' > lib/high.cmake
        ln -s app.exe bin/alias.exe; mkdir include/v1; echo header > include/v1/a.h; ln -s a.h include/v1/b.h; ln -s v1 include/current; ln -s . include/v1/again"#,
        "[products]\nlibraries = ['high']\nexecutables = ['alias']",
    );
    let build = home.build("app", MINGW).built();
    let listing = home.listing(&build);
    assert!(listing.contains(" bin/libhigh.dll") && !listing.contains(" -> "), "{listing}");
    assert_eq!(home.packed_file(&build, "include/v1/again/b.h"), "header\n");
    assert_eq!(
        home.packed_file(&build, "lib/high.cmake"),
        "set(location \"${_IMPORT_PREFIX}/bin/libhigh.dll\" \"${_IMPORT_PREFIX}/lib/libhigh.dll.a\")\n"
    );
}

#[test]
fn a_link_to_a_file_of_the_host_is_neither_read_nor_packed() {
    let home = home_with("", "");
    let secret = home.write("secret.pc", "/workspace/destdir").path("secret.pc");
    home.recipe("app", &format!("[build]\nscript = 'ln -s \"{}\" $prefix/lib/a.pc'", secret.display()));
    for platform in [LINUX, MINGW] {
        let build = &home.build("app", platform).exits(1).says("outside the prefix").builds()[0];
        assert_eq!(build["repairs"], serde_json::json!([]));
    }
}

/// Apple's kernel checks each page of a file against the hash in its signature.
fn signature_is_valid(file: &[u8]) -> bool {
    let directory = memchr::memmem::rfind(file, &0xfade_0c02_u32.to_be_bytes()).unwrap();
    let field = |offset: usize| u32::from_be_bytes(file[directory + offset..][..4].try_into().unwrap()) as usize;
    let (hashes, signed, page) = (directory + field(16), field(32), 1 << file[directory + 39]);
    file[..signed].chunks(page).zip(file[hashes..].chunks(32)).all(|(page, hash)| sha256(page) == hex::encode(hash))
}

#[test]
fn mach_o_gets_relative_install_names_and_a_new_signature() {
    let home = home_with(
                "link=\"$CC -nostdlib -shared -headerpad_max_install_names -Wl,-fixup_chains\"; $link low.c -o $libdir/liblow.dylib -install_name low/liblow.dylib
                mkdir $libdir/deep; $link high.c $libdir/liblow.dylib -o $libdir/deep/libhigh.dylib -Wl,-rpath,/tmp",
            "",
        );
    home.write(
            "platforms/mac.toml",
            "[toolchain.aarch64-apple-darwin]\ndescription = 'Clang'\nc-library = 'none'\ncxx-library = 'none'\npackages = ['clang']
            tools.cc = ['/opt/clang/bin/clang-20', '--target=arm64-apple-macos11', '-fuse-ld=lld']",
        );
    let run = home.build("app", "aarch64-apple-darwin");
    let seen = home.shell(&format!(
        "tar -xf {}; llvm-otool-19 -l lib/deep/libhigh.dylib | grep -oP '(name|path) \\K[@/]\\S+'",
        run.built()["tarball"]
    ));
    assert_eq!(seen.stdout, "@rpath/libhigh.dylib\n@rpath/liblow.dylib\n@loader_path/..\n");
    for library in ["lib/liblow.dylib", "lib/deep/libhigh.dylib"] {
        let mut file = fs_err::read(home.path(library)).unwrap();
        assert!(signature_is_valid(&file));
        file[100] ^= 1;
        assert!(!signature_is_valid(&file));
    }
}
