//! `check -- COMMAND` on what a command's options and variables ask for. The command itself is the oracle.

use super::*;

const SOURCES: &str = r#"put() { printf '%s\n' "$2" > $1; }
    put main.c 'int task(void); int main(void) { return task(); }'; put task.c 'int task(void) { return 0; }'
    put wide.c 'int wmain(void) { return 0; }'
"#;

/// Each row has a command, what `check` finds, and a text of the finding.
#[track_caller]
fn agree(script: &str, rows: &[(&str, &str, &str)]) {
    let scratch = Scratch::with(&format!("{SOURCES}{script}"));
    let mut wrong = String::new();
    for (command, expected, text) in rows {
        let findings = scratch.findings(&format!("-- {command}"));
        let mut found = Vec::from_iter(findings.iter().map(heading));
        found.dedup();
        let (shown, real) = (Value::from(findings).to_string(), scratch.run(Command::new("sh").args(["-c", command])));
        if found.join(", ") != *expected || !shown.contains(text) || real.status.success() != expected.is_empty() {
            wrong += &format!("{command}: {shown}\n{}\n", said(&real));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn variables_before_a_command_are_followed() {
    agree(
        "mkdir own deep; gcc -c main.c; gcc -shared -fPIC task.c -o own/libtask.so
        put pool.c 'int pool(void) { return 0; }'; gcc -shared -fPIC pool.c -o deep/libpool.so
        put user.c 'int pool(void); int task(void) { return pool(); }'; gcc -shared -fPIC user.c -Ldeep -lpool -o libuser.so",
        &[
            ("LIBRARY_PATH=own gcc main.o -ltask", "", ""),
            ("env LIBRARY_PATH=deep gcc main.o -ltask", "error: missing-library", "-ltask"),
            ("LD_LIBRARY_PATH=deep gcc main.o -L. -luser", "", ""),
            ("LD_LIBRARY_PATH=own gcc main.o -L. -luser", "error: missing-library", "libpool.so"),
        ],
    );
}

#[test]
fn options_that_change_the_whole_link_are_followed() {
    agree(
        "gcc -c main.c task.c; ar rcs libtask.a task.o; gcc -shared -fPIC task.c -o libtask.so; touch empty.o
        gcc -flto -c task.c -o slim.o; put m.c 'double cos(double); double f(double x) { return cos(x); }'; gcc -c m.c
        put q.c '__float128 sqrtq(__float128); __float128 g(__float128 x) { return sqrtq(x); }'; gcc -c q.c
        put outer.c 'int task(void); int outer(void) { return task(); }'
        gcc -shared -fPIC outer.c -L. -ltask -Wl,-rpath,\"$PWD\" -o libouter.so",
        &[
            ("gcc main.o empty.o task.o", "", ""),
            ("gcc main.o empty.o", "error: missing-symbol", "task"),
            ("gcc -nodefaultlibs main.o task.o", "error: system-library", "-lc"),
            ("gcc -nodefaultlibs main.o task.o -lc", "", ""),
            ("gcc -static main.o libtask.so", "error: missing-library", "libtask.so is a shared library"),
            ("gcc main.o -Wl,-Bstatic -L. -ltask", "error: missing-library", "-Wl,-Bdynamic"),
            ("gcc main.o -Wl,-Bstatic -L. -ltask -Wl,-Bdynamic", "", ""),
            ("gcc main.o -Wl,--whole-archive libtask.a", "error: duplicate-symbol", "--no-whole-archive"),
            ("gcc -fno-lto main.o slim.o", "error: format-mismatch", "plugin"),
            ("gcc main.o slim.o", "", ""),
            ("ld -m elf_i386 -shared task.o", "error: arch-mismatch", "the command is for"),
            ("ld -melf_x86_64 -shared task.o", "", ""),
            ("gcc main.o task.o m.o", "error: system-library", "-lm"),
            ("gcc main.o task.o q.o", "error: system-library", "-lquadmath"),
            ("gcc main.o -L. -Wl,--no-as-needed -louter", "error: missing-library", "add -ltask"),
        ],
    );
}

#[test]
fn a_version_script_must_match_the_definitions() {
    let script = r#"put old.c '__asm__(".symver first,task@ONE_1"); int first(void) { return 0; }'
        gcc -fPIC -c task.c old.c
        put one.map '/* gone; */ ONE_1 { global: task; ta*; extern "C++" { "a::b()"; a::*; }; local: gone; *; };'
        put two.map 'ONE_2 { global: task; gone; local: *; };'; put c.map 'ONE_1 { task; local: *; };'"#;
    agree(
        script,
        &[
            ("gcc -shared old.o", "error: symbol-version", "ONE_1"),
            ("gcc -shared old.o -Wl,--version-script=two.map", "error: symbol-version", "ONE_1"),
            ("gcc -shared old.o -Wl,--version-script=one.map", "", ""),
            ("gcc -shared task.o -Wl,--version-script,two.map", "", ""),
            ("gcc -shared task.o -Wl,--version-script,two.map,--no-undefined-version", "error: missing-symbol", "gone"),
            ("ld.lld-19 -shared task.o --version-script two.map", "warning: missing-symbol", "version 17"),
            ("ld.lld-19 -shared task.o --version-script two.map --undefined-version", "", ""),
            ("ld.lld-19 -shared task.o --version-script c.map", "", ""),
        ],
    );
    let output =
        Scratch::with(&format!("{SOURCES}{script}")).check("-- gcc -shared task.o -Wl,--version-script=no.map");
    assert!(output.status.code() == Some(2) && said(&output).contains("cannot read no.map"), "{}", said(&output));
}

#[test]
fn exports_and_entry_points_must_be_defined() {
    agree(
        r"for cpu in x86_64 i686; do for name in main task; do clang-cl-19 --target=$cpu-pc-windows-msvc /c /Zl $name.c /Fo$name-$cpu.obj; done; done
        put cxx.cpp 'int plain(int) { return 0; }'; clang-cl-19 --target=x86_64-pc-windows-msvc /c /Zl cxx.cpp
        x86_64-w64-mingw32-gcc-posix -c task.c wide.c; llvm-ar-19 rcs task.lib task-x86_64.obj
        printf 'LIBRARY one\r\nEXPORTS\r\n ; gone\r\n task @1\r\n other = task\r\n nap = kernel32.Sleep\r\n' > sound.def
        put broken.def 'EXPORTS gone'; clang-19 --target=arm64-apple-macos13 -c task.c -o apple.o",
        &[
            ("lld-link-19 /dll /noentry task-x86_64.obj /def:sound.def", "", ""),
            ("lld-link-19 /dll /noentry task-i686.obj /def:sound.def /export:task", "", ""),
            ("lld-link-19 /dll /noentry cxx.obj task.lib /export:plain /export:task", "", ""),
            ("lld-link-19 /dll /noentry task-x86_64.obj /def:broken.def", "error: missing-symbol", "gone"),
            ("lld-link-19 /dll /noentry task-i686.obj /export:gone,DATA", "error: missing-symbol", "_gone"),
            ("lld-link-19 /entry:task /subsystem:console task-i686.obj", "", ""),
            ("lld-link-19 /entry:start /subsystem:console task-x86_64.obj", "error: missing-symbol", "start"),
            ("lld-link-19 task-x86_64.obj", "error: missing-symbol", "main"),
            ("lld-link-19 /dll /noentry /machine:x86 task-x86_64.obj", "error: arch-mismatch", "the command is for"),
            ("x86_64-w64-mingw32-gcc-posix -shared task.o sound.def", "", ""),
            ("x86_64-w64-mingw32-gcc-posix -shared task.o broken.def", "error: missing-symbol", "gone"),
            ("x86_64-w64-mingw32-gcc-posix wide.o", "error: missing-symbol", "link with -municode"),
            ("x86_64-w64-mingw32-gcc-posix wide.o -municode", "", ""),
            ("ld64.lld-19 -arch arm64 -platform_version macos 13.0 13.0 apple.o", "error: missing-symbol", "_main"),
            ("ld64.lld-19 -arch arm64 -platform_version macos 13.0 13.0 apple.o -e _task", "", ""),
        ],
    );
}
