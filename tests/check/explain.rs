//! `explain`. Real GNU and LLVM logs are covered with each case. The tools here are not at hand, so their lines are
//! written to the formats that they print.

use super::*;

#[test]
fn a_page_is_printed_and_a_slip_is_corrected() {
    let scratch = Scratch::new();
    assert!(said(&scratch.abismith("explain rtti-mismatch")).contains("-fno-rtti"));
    assert_eq!(said(&scratch.abismith("explain")).lines().count(), abismith_abi::Code::ALL.len());
    let slip = scratch.abismith("explain rtti-mismach");
    assert!(slip.status.code() == Some(2) && said(&slip).contains("did you mean `rtti-mismatch`?"));
}

#[test]
fn link_exes_errors_are_read() {
    let scratch = Scratch::of_case("msvc-mingw-class");
    let unresolved = r#"1>main.obj : error LNK2019: unresolved external symbol "__declspec(dllimport) public: __cdecl photo::Frame::Frame(int)" (__imp_??0Frame@photo@@QEAA@H@Z) referenced in function main"#;
    assert_eq!(scratch.explained(unresolved, "--against libphoto.dll.a"), ["cxx-abi-mismatch"]);
    let as_powershell_saves: Vec<u8> =
        format!("\u{feff}{unresolved}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(scratch.explained(as_powershell_saves, "--against libphoto.dll.a"), ["cxx-abi-mismatch"]);
    let as_pasted = format!("[1/2] Linking\r{}", unresolved.replace(' ', "\u{a0}"));
    assert_eq!(scratch.explained(as_pasted, "--against libphoto.dll.a"), ["cxx-abi-mismatch"]);
    for (line, code) in [
        ("a.obj : error LNK2001: unresolved external symbol absent", "missing-symbol"),
        ("a.obj : error LNK2001: unresolved external symbol ___chkstk_ms", "crt-mismatch"),
        (
            "b.lib(b.obj) : error LNK2038: mismatch detected for 'RuntimeLibrary': value 'MT_StaticRelease' doesn't match",
            "crt-mismatch",
        ),
        ("b.obj : error LNK2005: total already defined in a.obj", "duplicate-symbol"),
        (
            "b.obj : fatal error LNK1112: module machine type 'x86' conflicts with target machine type 'x64'",
            "arch-mismatch",
        ),
        ("LINK : fatal error LNK1181: cannot open input file 'b.lib'", "missing-library"),
    ] {
        assert_eq!(scratch.explained(line, ""), [code], "{line}");
    }
}

#[test]
fn ld64s_and_dylds_errors_are_read() {
    let scratch = Scratch::of_case("externc-macho");
    let undefined = |cpu| {
        format!(
            "Undefined symbols for architecture {cpu}:\n  \"demux_create()\", referenced from:\n      _main in main.o\n"
        )
    };
    let cpu = if said(&scratch.abismith("inspect libdemux.dylib")).contains("aarch64") {
        ["arm64", "x86_64"]
    } else {
        ["x86_64", "arm64"]
    };
    assert_eq!(scratch.explained(undefined(cpu[0]), "--against libdemux.dylib"), ["extern-c-mismatch"]);
    assert!(said(&scratch.abismith("explain --log tool.log")).contains("main.o wants"));
    assert_eq!(scratch.explained(undefined(cpu[1]), "--against libdemux.dylib"), ["arch-mismatch"]);
    let at_load = "dyld[7]: Symbol not found: __Z12demux_createv\n  Referenced from: <0A-1B> /opt/app\n";
    assert_eq!(scratch.explained(at_load, "--against libdemux.dylib"), ["extern-c-mismatch"]);
    assert_eq!(scratch.explained("dyld[7]: Library not loaded: @rpath/libz.dylib", ""), ["missing-library"]);
}

#[test]
fn a_coloured_log_on_stdin_names_a_wrong_order_or_driver() {
    let scratch = Scratch::with(
        "echo 'namespace n { int one(const char *) { return 0; } }' >one.cpp; g++ -c one.cpp; ar rc libone.a one.o
        echo 'namespace n { int one(const char *); } int main() { return n::one(new char); }' >main.cpp; g++ -c main.cpp",
    );
    let explain = format!(
        "2>&1 | sed 's/undefined/\\x1b[31m&\\x1b[0m/' | '{}' explain --against libone.a",
        env!("CARGO_BIN_EXE_abismith")
    );
    for demangling in ["--demangle", "--no-demangle"] {
        scratch.shell(&format!(
            "LC_ALL=C g++ libone.a main.o -Wl,{demangling} {explain} | grep 'after the files that use it'"
        ));
        scratch.shell(&format!(
            "LC_ALL=C gcc main.o libone.a -Wl,{demangling} {explain} | grep 'link with the C++ driver'"
        ));
    }
}

#[test]
fn both_files_of_a_duplicate_are_named() {
    let scratch = Scratch::with(
        "echo 'int main(void) { return 0; }' >a.c; cp a.c b.c; gcc -c a.c b.c; ! LC_ALL=C gcc a.o b.o 2>link.log",
    );
    assert!(said(&scratch.abismith("explain --log link.log")).contains(": b.o and a.o define the same"));
}

#[test]
fn an_absurd_name_is_shown_raw() {
    let scratch = Scratch::new();
    for name in
        ["a<".repeat(20_000), format!("f({})", "int (*)(".repeat(5000)), format!("f(int{})", "*".repeat(50_000))]
    {
        assert_eq!(scratch.explained(format!("main.o: undefined reference to `{name}'"), ""), ["missing-symbol"]);
    }
}
