//! Files that cannot be read.

use super::*;

#[test]
fn unreadable_input_is_named_with_the_reason() {
    let scratch = Scratch::with(
        "echo 'int main(void) { return 0; }' >main.c; gcc -c main.c; gcc main.o -o app
        head -c 200 main.o >cut.o; head -c 5000 app >cut; : >empty.a; mkfifo pipe
        ar rc cut.a cut.o 2>/dev/null; cp main.o gone.o; ar rcT thin.a gone.o; rm gone.o
        echo 'INPUT(./pong.so)' >ping.so; echo 'GROUP(ping.so)' >pong.so; echo 'INPUT(libgone.so.1)' >lost.so",
    );
    for (arguments, file, reason) in [
        ("absent.o", "absent.o", "No such file"),
        ("main.o --against absent.a", "absent.a", "No such file"),
        ("main.c", "main.c", "not an object"),
        ("cut.o", "cut.o", "damaged"),
        ("cut", "cut", "damaged"),
        ("empty.a", "empty.a", "empty"),
        (".", ".", "folder"),
        ("pipe", "pipe", "not a regular file"),
        ("main.o --against cut.a", "cut.a", "member cut.o"),
        ("main.o --against thin.a", "thin.a", "gone.o"),
        ("main.o --against ping.so", "ping.so", "includes itself"),
        ("main.o --against lost.so", "lost.so", "libgone.so.1"),
        ("app --sysroot nowhere", "nowhere", "not a folder"),
    ] {
        let output = scratch.check(arguments);
        let message = said(&output);
        assert_eq!(output.status.code(), Some(2), "{arguments}: {message}");
        assert!(
            output.stdout.is_empty() && message.contains(file) && message.contains(reason),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn a_gl_object_is_reported_as_not_inspected() {
    let scratch = Scratch::with(
        "echo 'int one(void); int main(void) { return one(); }' >main.c
        clang-19 --target=x86_64-pc-windows-msvc -c main.c -o msvc.obj
        x86_64-w64-mingw32-gcc-posix -c main.c -o mingw.o",
    );
    // Only Microsoft's compiler writes these: a signature, a version, the machine, a date, then the class.
    let header = hex::decode("0000ffff010064860000000038feb30ca5d9ab4dac9bd6b6222653c2").unwrap();
    fs_err::write(scratch.0.path().join("one.obj"), [header, vec![0; 64]].concat()).unwrap();
    assert_eq!(scratch.verdict("one.obj"), ["warning: not-inspected"]);
    assert_eq!(scratch.verdict("msvc.obj one.obj"), ["warning: missing-symbol", "warning: not-inspected"]);
    assert_eq!(scratch.verdict("mingw.o one.obj"), ["error: format-mismatch", "warning: missing-symbol"]);
}
