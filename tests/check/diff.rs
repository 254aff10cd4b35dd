//! `diff`. Where a program can show it, the loader must agree that a change breaks.

use super::*;

/// Each change as `kind name`, with `!` in front if it breaks.
fn changes(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let output = scratch.abismith(&format!("diff {arguments} --format json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)));
    assert_eq!(output.status.code(), Some((report["breaking"] == true).into()));
    let line = |change: &Value| {
        format!("{}{} {}", if change["breaking"] == true { "!" } else { "" }, change["kind"], change["name"])
            .replace('"', "")
    };
    report["changes"].as_array().unwrap().iter().map(line).collect()
}

fn releases(compiler: &str, old: &str, new: &str) -> Scratch {
    Scratch::with(&format!(
        "mkdir old new; printf '{old}' | {compiler} - -shared -fPIC -o old/libx.so; printf '{new}' | {compiler} - -shared -fPIC -o new/libx.so"
    ))
}

#[test]
fn a_removed_export_breaks_and_an_added_one_does_not() {
    let scratch =
        releases("gcc -xc", "int a(void) { return 0; } int b(void) { return 0; }", "int a(void) { return 0; } int c;");
    assert_eq!(changes(&scratch, "old/libx.so new/libx.so"), ["!export-removed b", "export-added c"]);
    scratch.shell(
        "echo 'int b(void); int main(void) { return b(); }' | gcc -xc - -Lold -lx; LD_LIBRARY_PATH=old ./a.out
        ! LD_LIBRARY_PATH=new ./a.out",
    );
    assert!(changes(&scratch, "old old").is_empty());
    let grown = releases("gcc -xc", "int a;", "int a, b;");
    assert_eq!(changes(&grown, "old new"), ["export-added b"]);
}

#[test]
fn a_changed_signature_kind_or_size_is_one_change() {
    let scratch = releases(
        "g++ -xc++",
        "int f(int) { return 0; } int table[4] = {1}; extern \"C\" { int limit = 1; }",
        "int f(long) { return 0; } int table[8] = {1}; extern \"C\" int limit() { return 1; }",
    );
    assert_eq!(
        changes(&scratch, "old new"),
        ["!export-changed f(int)", "!export-changed limit", "!export-changed table"]
    );
    insta::assert_snapshot!(said(&scratch.abismith("diff old new")));
}

#[test]
fn templates_and_inline_functions_come_and_go() {
    let scratch = releases(
        "g++ -xc++",
        "#include <vector>\\ninline int helper() { return 3; } int f() { return std::vector<int>(helper()).size(); }",
        "int f() { return 3; }",
    );
    let exports: Vec<_> = changes(&scratch, "old new").into_iter().filter(|line| line.contains("export")).collect();
    assert_eq!(exports, ["export-removed helper()"]);
}

#[test]
fn a_classs_tables_matter_only_if_callers_cannot_make_their_own() {
    for (body, rest, expected) in
        [("{}", "", "export-removed vtable for A"), (";", "void A::f() {}", "!export-removed vtable for A")]
    {
        let old = format!("struct A {{ virtual void f() {body} }}; {rest} void *make() {{ return new A; }}");
        let found = changes(&releases("g++ -xc++", &old, "void *make() { return 0; }"), "old new");
        assert!(found.contains(&expected.to_owned()), "{found:?}");
    }
}

#[test]
fn symbol_versions_are_followed() {
    let scratch = Scratch::with(
        r#"echo 'int f(void) { return 0; }' > f.c; echo 'V1 { f; };' > 1.map; echo 'V2 { f; };' > 2.map
        echo 'V1 { global: f; local: *; }; V2 { f; } V1;' > both.map
        echo '__asm__(".symver f1,f@V1; .symver f2,f@@V2"); int f1(void) { return 0; } int f2(void) { return 0; }' > both.c
        gcc -shared f.c -o none.so; for v in 1 2; do gcc -shared f.c -Wl,--version-script=$v.map -o $v.so; done
        gcc -shared both.c -Wl,--version-script=both.map -o both.so"#,
    );
    assert_eq!(changes(&scratch, "1.so 2.so"), ["!export-changed f"]);
    assert_eq!(changes(&scratch, "1.so both.so"), ["export-added f"]);
    assert!(changes(&scratch, "none.so 1.so").is_empty());
}

#[test]
fn raised_versions_and_new_dependencies_are_reported() {
    let scratch = Scratch::with(
        "printf '#include <unistd.h>\\nint f(double *p) { return getpid(); }' | gcc -xc - -shared -fPIC -o old.so
        printf '#include <unistd.h>\\n#include <math.h>\\nint f(double *p) { return getentropy(p, 1) + cos(*p); }' | gcc -xc - -shared -fPIC -lm -o new.so",
    );
    assert_eq!(changes(&scratch, "old.so new.so"), ["version-raised GLIBC", "dependency-added libm.so.6"]);
    assert!(said(&scratch.abismith("diff old.so new.so")).contains("needs GLIBC 2.25, up from 2.2.5: for getentropy"));
}

#[test]
fn tarballs_are_paired_whatever_the_versions_in_their_names() {
    let scratch = Scratch::with(
        "lib() { mkdir -p $1/lib; echo \"$5\" | gcc -xc - -shared -Wl,-soname,lib$2.so.$3 -o $1/lib/lib$2.so.$3.$4; ln -s lib$2.so.$3.$4 $1/lib/lib$2.so; }
        lib old a 1 0 'int a;'; lib old b 1 0 'int b;'; lib old c 1 0 'int c;'
        lib new a 1 1 'int a, more;'; lib new b 2 0 'int b;'; lib new d 1 0 'int d;'
        tar -C old -czf old.tar.gz .; tar -C new --zstd -cf new.tar.zst .",
    );
    assert_eq!(
        changes(&scratch, "old.tar.gz new.tar.zst"),
        ["export-added more", "!name-changed name", "!file-removed lib/libc.so.1.0", "file-added lib/libd.so.1.0"]
    );
    assert_eq!(changes(&scratch, "old/lib/liba.so new.tar.zst"), ["export-added more"]);
    scratch.shell("cp -a old linked; ln -s liba.so.1.0 linked/lib/liba.so.1");
    assert_eq!(changes(&scratch, "linked old"), ["!file-removed liba.so.1"]);
    assert_eq!(scratch.abismith("diff old new/lib/libd.so").status.code(), Some(2));
    let output = scratch.abismith("diff old.tar.gz absent");
    assert!(output.status.code() == Some(2) && said(&output).contains("absent"));
}

#[test]
fn dlls_and_other_targets_are_compared() {
    let scratch = Scratch::with(
        "mkdir old new; dll() { echo \"$3\" | $2-w64-mingw32-gcc-posix -xc - -shared -o $1; }
        dll old/x.dll x86_64 'int a, b;'; dll new/x.dll x86_64 'int a;'; dll x.dll i686 'int a;'",
    );
    assert_eq!(changes(&scratch, "old new"), ["!export-removed b"]);
    assert_eq!(changes(&scratch, "new/x.dll x.dll")[0], "!target-changed target");
}
