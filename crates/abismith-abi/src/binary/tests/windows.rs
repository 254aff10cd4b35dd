//! COFF objects, import libraries and PE images.

use super::*;

pub(super) const DLLS: &str = r#"
echo 'int plain(void) { return 0; } int nameless(void) { return 1; } int table = 2; int inner(void) { return 3; }' >one.c
printf 'LIBRARY one.dll\nEXPORTS\nplain\nnameless @9 NONAME\ntable DATA\npassed = other.target\n' >one.def
clang-19 --target=x86_64-pc-windows-msvc -c one.c
lld-link-19 /dll /noentry /def:one.def /out:one.dll /implib:short.lib one.o
x86_64-w64-mingw32-gcc-posix -shared one.c one.def -o gnu.dll -Wl,--out-implib,long.a
x86_64-w64-mingw32-dlltool -d one.def -l dlltool.a
echo 'int plain(void), nameless(void); int __delayLoadHelper2; int main(void) { return plain() + nameless(); }' >main.c
clang-19 --target=x86_64-pc-windows-msvc -c main.c
lld-link-19 /entry:main main.o short.lib /out:app.exe
lld-link-19 /entry:main main.o short.lib /delayload:one.dll /out:late.exe
"#;

#[test]
fn images_agree_with_llvm_readobj() {
    let fixture = Fixture::new(DLLS);
    for name in ["one.dll", "gnu.dll"] {
        let dll = fixture.binary(name);
        let named = dll.exports().filter(|symbol| !symbol.is_ordinal_only());
        assert_eq!(
            names(named),
            fixture.lines(&format!(r"llvm-readobj-19 --coff-exports {name} | sed -n 's/^  Name: \(..*\)/\1/p'"))
        );
        assert_eq!((find(&dll, "#9").kind, find(&dll, "table").kind), (SymbolKind::Code, SymbolKind::Data));
        assert_eq!(
            (find(&dll, "passed").library, find(&dll, "passed").stands_for),
            (Some("other.dll"), Some("target"))
        );
    }
    let gnu = fixture.binary("gnu.dll");
    assert_eq!(gnu.windows_toolchain, Some(WindowsToolchain::Mingw));
    assert!(names(gnu.unexported()).contains("inner"));
    assert_eq!(
        names(gnu.imports()),
        fixture.lines("llvm-readobj-19 --coff-imports gnu.dll | awk '/Symbol:/ { print $2 }'")
    );

    for (name, need) in [("app.exe", NeedKind::Required), ("late.exe", NeedKind::Delayed)] {
        let program = fixture.binary(name);
        assert_eq!((program.needed[0].name, program.needed[0].need), ("one.dll", need));
        assert_eq!((find(&program, "plain").library, find(&program, "#9").ordinal), (Some("one.dll"), Some(9)));
    }
}

#[test]
fn both_forms_of_import_library_read_alike() {
    let fixture = Fixture::new(DLLS);
    for name in ["short.lib", "long.a", "dlltool.a"] {
        let contents = fixture.read(name);
        let exports: Vec<_> = contents.binaries().into_iter().flat_map(|(_, member)| member.exports()).collect();
        let listed = fixture.lines(&format!("llvm-nm-19 -gj --defined-only {name} | grep -E '^(__imp_)?[a-z]+$'"));
        assert_eq!(names(exports.iter().copied()), listed, "{name}");
        assert!(exports.iter().all(|symbol| symbol.library == Some("one.dll")), "{name}");
        let export = |name: &str| exports.iter().find(|symbol| symbol.name == name).unwrap();
        assert_eq!((export("plain").stands_for, export("nameless").ordinal), (Some("plain"), Some(9)), "{name}");
        assert_eq!(export("__imp_table").kind, SymbolKind::Data);
    }
}

#[test]
fn objects_show_their_directives_comdats_and_toolchain() {
    let fixture = Fixture::new(
        r#"cat >one.cpp <<'END'
#pragma detect_mismatch("Key", "two words")
#pragma comment(lib, "my lib")
#pragma comment(linker, "/alternatename:a=b /include:c")
inline int shared() { return 0; }
extern "C" __declspec(dllexport) int single() { return shared(); }
END
        clang-19 --target=x86_64-pc-windows-msvc -ffunction-sections -c one.cpp
        echo 'int main(void) { return 0; }' >f.c
        clang-19 --target=x86_64-pc-windows-msvc -c f.c -o msvc.o
        x86_64-w64-mingw32-gcc-posix -c f.c -o mingw.o"#,
    );
    let object = fixture.binary("one.o");
    for directive in [
        Directive::FailIfMismatch { key: "Key", value: "two words" },
        Directive::DefaultLibrary("my lib.lib"),
        Directive::AlternateName { name: "a", fallback: "b" },
        Directive::Include("c"),
        Directive::Export("single"),
    ] {
        assert!(object.directives.contains(&directive), "{directive:?} in {:?}", object.directives);
    }
    assert_eq!(find(&object, "?shared@@YAHXZ").binding, Binding::Comdat);
    assert_eq!(find(&object, "single").binding, Binding::Strong);
    assert_eq!(fixture.binary("msvc.o").windows_toolchain, Some(WindowsToolchain::Msvc));
    assert_eq!(fixture.binary("mingw.o").windows_toolchain, Some(WindowsToolchain::Mingw));
}
