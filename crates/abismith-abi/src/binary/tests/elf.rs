//! Linked ELF files.

use super::*;

#[test]
fn versioned_symbols_agree_with_llvm_nm() {
    let fixture = Fixture::new("for l in libc.so.6 libstdc++.so.6; do ln -s \"$(gcc -print-file-name=$l)\" .; done");
    for name in ["libc.so.6", "libstdc++.so.6"] {
        let library = fixture.binary(name);
        assert_eq!((library.kind, library.soname), (BinaryKind::SharedLibrary, Some(name)));
        let spelled = |symbol: &Symbol<'_>| match symbol.version {
            Some(SymbolVersion { name, is_default }) => {
                format!("{}{}{name}", symbol.name, if is_default { "@@" } else { "@" })
            }
            None => symbol.name.to_owned(),
        };
        let exports: BTreeSet<_> = library.exports().map(spelled).collect();
        assert_eq!(exports, fixture.lines(&format!("llvm-nm-19 -Dj --defined-only {name}")));
        let imports: BTreeSet<_> = library.imports().map(spelled).collect();
        assert_eq!(imports, fixture.lines(&format!("llvm-nm-19 -Dju {name}")));
    }
}

#[test]
fn programs_and_libraries_show_what_the_loader_needs() {
    let fixture = Fixture::new(
        r#"echo 'int count = 1; __attribute__((visibility("hidden"))) int secret(void) { return 0; }' >one.c
        echo 'extern int count; int main(void) { return count; }' >main.c
        gcc -shared -fPIC one.c -Wl,-soname,libone.so.1,--disable-new-dtags,-rpath,/a:/b -o libone.so
        gcc -no-pie -fno-pic main.c libone.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN' -o app"#,
    );
    let library = fixture.binary("libone.so");
    assert_eq!((library.soname, &library.rpath), (Some("libone.so.1"), &vec!["/a", "/b"]));
    assert_eq!(find(&library, "count").kind, SymbolKind::Data);
    assert!(names(library.unexported()).contains("secret"));

    let program = fixture.binary("app");
    assert_eq!(
        (program.kind, program.target.os, &program.runpath),
        (BinaryKind::Program, Some(Os::Linux), &vec!["$ORIGIN"])
    );
    assert!(program.interpreter.unwrap().contains("ld-linux"));
    let needed: BTreeSet<_> = program.needed.iter().map(|needed| needed.name.to_owned()).collect();
    assert_eq!(needed, fixture.lines("llvm-readobj-19 --needed-libs app | sed -n 's/^  //p'"));
    assert!(program.needed[1].versions.iter().any(|version| version.starts_with("GLIBC_")));
    assert_eq!(find(&program, "count").state, SymbolState::Undefined, "a copied variable is an import");
}
