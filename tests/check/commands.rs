//! `check -- COMMAND`: what it runs, what it refuses, and relocations on every CPU. `tests/abi-cases` has the causes.

use super::*;

const MAIN: &str =
    "echo 'int task(void); int main(void) { return task(); }' > main.c; echo 'int task(void) { return 0; }' > task.c
    gcc -c main.c task.c; ar rcs libtask.a task.o";

#[test]
fn nothing_is_linked_and_only_a_known_driver_is_run() {
    let scratch = Scratch::with(&format!("{MAIN}; printf '#!/bin/sh\\ntouch ran' > tool; chmod +x tool; cp tool ld"));
    for command in
        ["gcc main.o libtask.a -o app", "LC_ALL=C ccache cc main.o libtask.a -o app", "./ld main.o libtask.a -o app"]
    {
        let output = scratch.check(&format!("-- {command}"));
        assert!(
            output.status.success() && said(&output).starts_with("no problems found\n  not examined: "),
            "{}",
            said(&output)
        );
    }
    assert_eq!(scratch.check("-- ./tool main.o").status.code(), Some(2));
    assert!(["app", "ran"].iter().all(|made| !scratch.0.path().join(made).exists()));
    assert_eq!(scratch.verdict("-- main.o"), ["error: missing-symbol"]);
}

#[test]
fn a_command_that_cannot_be_checked_is_refused_with_the_reason() {
    let scratch = Scratch::with(&format!("{MAIN}; echo @loop > loop; echo \"'open\" > open; echo text > text.o"));
    for (arguments, reason) in [
        ("-- make all", "`make` is not a compiler or a linker"),
        ("-- gcc main.c libtask.a", "main.c is a source file"),
        ("-- gcc -c main.o", "links nothing"),
        ("-- gcc main.o absent.o", "absent.o"),
        ("-- gcc main.o text.o", "cannot read text.o"),
        ("-- gcc main.o --no-such-option", "gcc refuses the command"),
        ("-- gcc @absent", "response file absent"),
        ("-- gcc @loop", "nested deeper"),
        ("-- ld @open", "has no end"),
        ("-- ld -ltask", "names no object"),
        ("-L . -- gcc main.o", "names its own libraries"),
    ] {
        let output = scratch.check(arguments);
        assert!(output.status.code() == Some(2) && said(&output).contains(reason), "{arguments}: {}", said(&output));
    }
}

#[test]
fn a_driver_that_is_not_installed_has_its_defaults_assumed() {
    let scratch = Scratch::with(&format!(
        "{MAIN}; echo 'double cos(double); int puts(); double f(double x) {{ puts(); return cos(x); }}' | gcc -w -xc -c - -o f.o"
    ));
    assert_eq!(scratch.verdict("-- absent-gcc libtask.a main.o"), ["error: link-order"]);
    assert_eq!(scratch.verdict("-- absent-gcc main.o f.o libtask.a"), ["error: system-library"]);
    for sound in ["absent-gcc main.o f.o libtask.a -lm", "absent-g++ main.o f.o libtask.a"] {
        assert!(
            said(&scratch.check(&format!("-- {sound}"))).contains("not examined: the compiler's default libraries"),
            "{sound}"
        );
    }
    assert_eq!(scratch.verdict("-- absent-gcc main.o -lelsewhere"), ["warning: missing-symbol"]);
}

#[test]
fn link_exe_has_windows_libraries_that_are_not_at_hand() {
    let scratch = Scratch::with(
        "echo '__declspec(dllimport) int WSACleanup(void), GetTickCount(void); int puts(const char *);
        int main(void) { return WSACleanup() + GetTickCount() + puts(0); }' > main.c
        clang-cl-19 --target=x86_64-pc-windows-msvc /c /MD main.c",
    );
    let findings = scratch.findings("-- link.exe /NOLOGO /OUT:app.exe main.obj");
    assert_eq!(findings.iter().map(heading).collect::<Vec<_>>(), ["error: system-library"]);
    assert!(
        findings[0]["help"].to_string().contains("ws2_32.lib") && findings[0]["symbols"].as_array().unwrap().len() == 1
    );
    for sound in ["link.exe main.obj WS2_32.lib", "cl.exe /Fe:app.exe main.obj /link /DEFAULTLIB:ws2_32"] {
        assert_eq!(scratch.verdict(&format!("-- {sound}")), [] as [&str; 0], "{sound}");
    }
    assert_eq!(scratch.verdict("-- link.exe main.obj ws2_32.lib own.lib"), ["error: missing-library"]);
}

#[test]
fn a_shared_library_that_links_is_warned_of_what_will_not_load() {
    let scratch = Scratch::with(&format!("{MAIN}; gcc -fPIC -c main.c"));
    assert_eq!(scratch.verdict("-- gcc -shared libtask.a main.o"), ["warning: link-order"]);
    assert!(said(&scratch.check("-- gcc -shared main.o")).contains("leaves for the loader"));
    assert_eq!(scratch.verdict("-- gcc -shared main.o -Wl,--no-undefined"), ["error: missing-symbol"]);
}

#[test]
fn lld_agrees_on_position_independence_for_every_cpu() {
    let triples = [
        "x86_64-linux-gnu",
        "i686-linux-gnu",
        "aarch64-linux-gnu",
        "armv7-linux-gnueabihf",
        "armv6-linux-gnueabihf",
        "thumbv7-linux-gnueabihf",
        "riscv64-linux-gnu",
        "powerpc64le-linux-gnu",
        "powerpc-linux-gnu",
        "s390x-linux-gnu",
        "loongarch64-linux-gnu",
        "mipsel-linux-gnu",
    ];
    let sources = [
        "int count; int *get(void) { return &count; }",
        "static int count; int *get(void) { return &count; }",
        "__attribute__((visibility(\"protected\"))) int count; int get(void) { return count; }",
        "int count; int *const table[] = {&count};",
        "static __thread int count; int get(void) { return count++; }
        void __aeabi_read_tp(void) {} void __tls_get_addr(void) {}",
    ];
    let refusals = std::sync::atomic::AtomicUsize::new(0);
    let disagreements = in_parallel(&triples, |triple| {
        let (scratch, mut wrong) = (Scratch::new(), String::new());
        for (source, flag) in
            sources.iter().flat_map(|source| ["-fno-pic", "-fPIE", "-fPIC"].map(|flag| (source, flag)))
        {
            scratch.write("a.c", source);
            scratch.shell(&format!("clang-19 --target={triple} -O1 {flag} -c a.c"));
            for output in ["-shared", "-pie"] {
                let real = scratch.run(Command::new("ld.lld-19").args([output, "a.o", "-o", "out"]));
                let found = scratch.verdict(&format!("-- ld.lld {output} a.o -o out"));
                refusals.fetch_add(found.len(), std::sync::atomic::Ordering::Relaxed);
                if found != Vec::from_iter((!real.status.success()).then_some("error: not-pic")) {
                    wrong += &format!("{triple} {flag} {output} {source}: {found:?} {}\n", said(&real));
                }
            }
        }
        Some(wrong).filter(|wrong| !wrong.is_empty())
    });
    assert!(disagreements.is_empty(), "{}", disagreements.concat());
    assert!(refusals.into_inner() > 60);
}
