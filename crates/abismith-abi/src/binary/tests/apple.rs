//! Mach-O libraries, universal files and text stubs.

use std::path::Path;

use super::*;

pub(super) const DYLIBS: &str = r#"
echo 'int base(void) { return 0; }' >base.c
echo 'int base(void); int count = 1; __attribute__((weak)) int soft(void) { return base(); }
    __attribute__((visibility("hidden"))) int secret(void) { return 0; } int ONLY(void) { return 0; }' >one.c
for cpu in arm64 x86_64; do
    clang-19 --target=$cpu-apple-macos13 -DONLY=only_$cpu -c base.c one.c
    link="ld64.lld-19 -arch $cpu -platform_version macos 13.1 13.1 -dylib -fixup_chains"
    $link base.o -install_name @rpath/libbase.dylib -o libbase.dylib
    $link one.o libbase.dylib -rpath @loader_path -install_name /opt/libone.dylib -o $cpu.dylib
done
llvm-lipo-19 -create arm64.dylib x86_64.dylib -output both.dylib
llvm-lipo-19 -create -fat64 arm64.dylib x86_64.dylib -output wide.dylib
for version in 3 4 5; do llvm-readtapi-19 -stubify --filetype=tbd-v$version both.dylib -o v$version.tbd; done
"#;

#[test]
fn slices_and_stubs_agree_with_llvm_nm() {
    let fixture = Fixture::new(DYLIBS);
    for file in ["both.dylib", "wide.dylib", "v3.tbd", "v4.tbd", "v5.tbd"] {
        let contents = fixture.read(file);
        assert_eq!(contents.binaries().len(), 2, "{file}");
        for (_, library) in contents.binaries() {
            let thin = if library.target.cpu == Cpu::X86_64 { "x86_64" } else { "arm64" };
            let listed = fixture.lines(&format!("llvm-nm-19 -gj --defined-only {thin}.dylib"));
            assert_eq!(names(library.exports()), listed, "{file}");
            assert_eq!((library.soname, library.target.os), (Some("/opt/libone.dylib"), Some(Os::MAC_OS)), "{file}");
        }
    }
    let library = fixture.binary("arm64.dylib");
    assert_eq!(library.target.os_version.as_ref().unwrap().to_string(), "13.1");
    assert_eq!(library.rpath, ["@loader_path"]);
    assert_eq!(find(&library, "_base").library, Some("@rpath/libbase.dylib"));
    assert_eq!((find(&library, "_count").kind, find(&library, "_soft").binding), (SymbolKind::Data, Binding::Weak));
    assert!(names(library.unexported()).contains("_secret"));
}

#[test]
fn a_stub_may_have_empty_lists_but_no_key_twice() {
    let start = "--- !tapi-tbd\ntbd-version: 4\ntargets: [ arm64-macos ]\ninstall-name: one\nreexports:\nexports:\n";
    let stub = format!("{start}  - targets: [ arm64-macos ]\n    weak-symbols:\n    symbols: [ _one ]\n");
    let store = FileStore::default();
    let contents = store.parse(Path::new("one.tbd"), stub.as_bytes()).unwrap().unwrap();
    assert_eq!(Vec::from_iter(names(contents.binaries()[0].1.exports())), ["_one"]);

    let repeated = stub.clone() + "    symbols: [ _two ]\n";
    let reason = store.parse(Path::new("one.tbd"), repeated.as_bytes()).err().unwrap().to_string();
    assert!(reason.contains("symbols") && !reason.contains("Options"), "{reason}");
}

#[test]
fn a_trie_with_a_loop_is_a_parse_error() {
    assert!(macho_exports::read(&FileStore::default(), &[0, 1, b'a', 0, 0], &[]).is_err());
}
