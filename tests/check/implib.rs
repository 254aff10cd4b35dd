//! `implib`, with real linkers and wine as the oracles.

use super::*;

const SOURCES: &str = r#"
echo 'int value = 40; int plain(void) { return 1; } int __stdcall standard(int x) { return x; } int nameless(void) { return 0; }' >one.c
printf 'EXPORTS\nvalue DATA\nplain\nnameless @9 NONAME\n' >exports.def
echo '__declspec(dllimport) extern int value; int plain(void), libone_ordinal_9(void); __declspec(dllimport) int __stdcall standard(int);
    int main(void) { return value + plain() + standard(1) + libone_ordinal_9() != 42; }' >main.c
"#;

fn wine(scratch: &Scratch, program: &str) {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("implib-wine").display().to_string();
    // Two starts at once would both set up the prefix.
    scratch.shell(&format!(
        "WINEPREFIX='{prefix}' WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=' flock -o '{prefix}.lock' wine ./{program}"
    ));
}

#[test]
fn both_linkers_use_the_libraries_and_the_def_file() {
    for (cpu, standard) in [("x86_64", "standard"), ("i686", "standard@4")] {
        let gcc = format!("{cpu}-w64-mingw32-gcc-posix");
        let scratch = Scratch::with(&format!(
            "{SOURCES}\necho {standard} >>exports.def; {gcc} -shared one.c exports.def -o libone.dll"
        ));
        let made = scratch.abismith("implib libone.dll --out lib");
        assert_eq!(made.stdout, b"lib/libone.lib\nlib/libone.dll.a\nlib/libone.def\n");
        assert_eq!(said(&made).contains("taken to be __cdecl"), cpu == "i686");
        scratch.shell(&format!(
            "{gcc} main.c lib/libone.dll.a -o mingw.exe
            {cpu}-w64-mingw32-dlltool -d lib/libone.def -l from-def.a; {gcc} main.c from-def.a -o def.exe
            clang-19 --target={cpu}-pc-windows-msvc -c main.c -o main.obj
            lld-link-19 /entry:main /subsystem:console /nodefaultlib main.obj lib/libone.lib /out:msvc.exe"
        ));
        for program in ["mingw.exe", "def.exe", "msvc.exe"] {
            assert!(scratch.verdict(program).is_empty(), "{cpu} {program}");
            // Debian's wine has no 32-bit half unless another architecture is added to apt.
            if cpu == "x86_64" {
                wine(&scratch, program);
            }
        }
    }
}

#[test]
fn microsofts_decorations_are_kept() {
    let scratch = Scratch::with(
        r#"echo 'extern "C" { API int __stdcall a(int) BODY API int __fastcall b(int) BODY API int _c() BODY } API int d(int) BODY' >one.cpp
        cp one.cpp main.cpp; echo 'int main() { return a(0) + b(0) + _c() + d(0); }' >>main.cpp
        compile='clang-19 --target=i686-pc-windows-msvc -c'
        $compile '-DAPI=__declspec(dllexport)' '-DBODY={ return 0; }' one.cpp; lld-link-19 /dll /noentry one.o /implib:theirs.lib
        $compile '-DAPI=__declspec(dllimport)' '-DBODY=;' main.cpp"#,
    );
    assert!(scratch.abismith("implib one.dll").status.success());
    scratch.shell(
        "for library in one theirs; do
            lld-link-19 /entry:main /subsystem:console main.o $library.lib /out:app.exe
            llvm-readobj-19 --coff-imports app.exe | grep Symbol: | cut -d '(' -f 1 | sort >$library.txt
        done
        test $(wc -l <one.txt) = 4; cmp one.txt theirs.txt",
    );
}

#[test]
fn another_file_is_not_replaced_and_a_non_dll_is_refused() {
    let scratch = Scratch::with(&format!(
        "{SOURCES}\nx86_64-w64-mingw32-gcc-posix -shared one.c -o one.dll; gcc -shared one.c -D__stdcall= -o one.so; echo theirs >one.lib"
    ));
    for (arguments, status, text) in [
        ("one.dll", 2, "one.lib is there already"),
        ("one.dll --force", 0, "one.def"),
        ("one.dll", 0, "one.def"),
        ("one.so", 2, "one.so: it is not a DLL"),
        ("absent.dll", 2, "absent.dll"),
    ] {
        let output = scratch.abismith(&format!("implib {arguments}"));
        assert!(output.status.code() == Some(status) && said(&output).contains(text), "{arguments}: {}", said(&output));
    }
}

#[test]
fn odd_names_of_files_and_exports_work_with_gnu_ld() {
    let scratch = Scratch::with(
        "echo 'int one(void) { return 1; } int data(void) { return 2; } int __stdcall _own(int x) { return x; }' > one.c
        echo 'int one(void), data(void), __stdcall _own(int); int main(void) { return one() + data() + _own(4) != 7; }' > main.c
        x86_64-w64-mingw32-gcc-posix -shared one.c -o one.pyd; i686-w64-mingw32-gcc-posix -shared one.c -o narrow.dll",
    );
    assert!(["one.pyd", "narrow.dll"].iter().all(|dll| scratch.abismith(&format!("implib {dll}")).status.success()));
    scratch.shell(
        "i686-w64-mingw32-gcc-posix main.c libnarrow.dll.a -o narrow.exe
        x86_64-w64-mingw32-gcc-posix -shared one.c one.def -o one.pyd; x86_64-w64-mingw32-gcc-posix main.c libone.dll.a -o app.exe",
    );
    wine(&scratch, "app.exe");
    assert!(scratch.verdict("narrow.exe").is_empty());
}
