//! `inspect`, on what real compilers write.

use super::*;

const SOURCES: &str = r#"
echo '#include <string>
    std::string greet(const std::string &name) { return "hello " + name; }' >greet.cpp
echo '#include <stdio.h>
    int show(int n) { return printf("%d", n); }' >show.c
echo '__declspec(dllexport) int twice(int n) { return 2 * n; }
    #ifdef WITH_C
    extern "C" __declspec(dllexport) int once(int n) { return n; }
    #endif' >twice.cpp
echo 'int add(int a) { char page[64]; page[a] = 1; return page[0]; }' >add.c
"#;

#[test]
fn summaries_name_the_abi_and_who_can_call() {
    let scratch = Scratch::with(&format!(
        "{SOURCES}
        mkdir out
        g++ -shared -fPIC greet.cpp -o out/new.so; g++ -shared -fPIC -D_GLIBCXX_USE_CXX11_ABI=0 greet.cpp -o out/old.so
        clang++-19 -stdlib=libc++ -c greet.cpp -o out/libcxx.o; musl-gcc -shared -fPIC show.c -o out/musl.so
        x86_64-w64-mingw32-g++-posix -shared -DWITH_C twice.cpp -o out/mingw.dll
        clang-19 --target=x86_64-pc-windows-msvc -c twice.cpp; lld-link-19 /dll /noentry twice.o /out:out/msvc.dll
        clang-cl-19 --target=i686-pc-windows-msvc /c /GS /MT /Foout/guarded.obj add.c
        clang-19 --target=armv7-linux-gnueabihf -c add.c -o out/arm.o
        for cpu in arm64 x86_64; do clang-19 --target=$cpu-apple-macos12 -c add.c -o $cpu.o; done
        llvm-lipo-19 -create arm64.o x86_64.o -output out/universal.o; echo notes >out/README; ln -s new.so out/link.so"
    ));
    insta::assert_snapshot!(said(&scratch.abismith("inspect out")));
}

#[test]
fn symbols_are_demangled_and_filtered() {
    let scratch = Scratch::with(&format!(
        "{SOURCES}\ngcc -shared -fPIC show.c -o show.so; g++ -D'__declspec(x)=' -c twice.cpp; ar rc twice.a twice.o"
    ));
    let listed = |arguments: &str| said(&scratch.abismith(&format!("inspect {arguments}")));
    assert_eq!(listed("show.so --symbols --filter printf"), "import code printf@GLIBC_2.2.5 (libc.so.6)\n");
    assert_eq!(
        listed("show.so twice.a --exports"),
        "show.so: export code show\ntwice.a(twice.o): export code twice(int)\n"
    );
    assert_eq!(listed("twice.o --mangled --filter twice(int)"), "export code _Z5twicei\n");
}

#[test]
fn packages_are_looked_into_and_damage_is_reported() {
    let scratch = Scratch::with(&format!(
        "{SOURCES}
        mkdir lib; gcc -shared -fPIC show.c -o lib/show.so; tar -caf one.tar.gz lib; zip -qr one.whl lib
        tar -caf pkg-one.tar.zst lib; tar -caf info-one.tar.zst show.c; echo {{}} >metadata.json; zip -q0 one.conda metadata.json *.tar.zst
        head -c 300 lib/show.so >lib/cut.so; head -c 400 one.tar.gz >cut.tar.gz"
    ));
    let report = |arguments: &str, status| {
        let output = scratch.abismith(&format!("inspect {arguments} --format json"));
        assert_eq!(output.status.code(), Some(status), "{}", said(&output));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()
    };
    for package in ["one.tar.gz", "one.whl", "one.conda"] {
        let files = &report(package, 0)["files"];
        assert_eq!((files.as_array().unwrap().len(), &files[0]["path"]), (1, &format!("{package}/lib/show.so").into()));
        assert_eq!(files[0]["triple"], "x86_64-linux-gnu");
    }
    let mixed = report("lib cut.tar.gz show.c absent", 2);
    let unreadable: Vec<&Value> = mixed["unreadable"].as_array().unwrap().iter().map(|file| &file["path"]).collect();
    assert_eq!(unreadable, ["lib/cut.so", "cut.tar.gz", "show.c", "absent"]);
    assert_eq!(mixed["files"][0]["path"], "lib/show.so");
}
