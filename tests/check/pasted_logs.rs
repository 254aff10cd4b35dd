//! `explain --log` on logs as people paste them, and on the messages of tools that cannot be run here.

use super::*;

/// Each log, with the file and the symbol that it names.
const LOGS: [(&str, &str, &str); 6] = [
    (
        "/usr/bin/ld: objects/main.o: in function `main':
main.cpp:(.text+0x36): undefined reference to `geometry::Surface::intersect(geometry::Ray const&, double) const'
collect2: error: ld returned 1 exit status",
        "objects/main.o",
        "geometry::Surface::intersect(geometry::Ray const&, double) const",
    ),
    (
        "ld.lld: error: undefined symbol: geometry::Surface::intersect(geometry::Ray const&, double, unsigned long) const
>>> referenced by main.cpp
>>>               objects/main.o:(main)
clang: error: linker command failed with exit code 1",
        "objects/main.o",
        "geometry::Surface::intersect(geometry::Ray const&, double, unsigned long) const",
    ),
    (
        "main.obj : error LNK2019: unresolved external symbol \"int __cdecl geometry::intersect(double)\" (?intersect@geometry@@YAHN@Z) referenced in function main
app.exe : fatal error LNK1120: 1 unresolved externals",
        "main.obj",
        "?intersect@geometry@@YAHN@Z",
    ),
    (
        "lld-link: error: undefined symbol: geometry_surface_intersect_with_a_ray_and_return_the_nearest_distance
>>> referenced by main.obj:(main)",
        "main.obj",
        "geometry_surface_intersect_with_a_ray_and_return_the_nearest_distance",
    ),
    (
        "Undefined symbols for architecture arm64:
  \"geometry::Surface::intersect(geometry::Ray const&, double, unsigned long) const\", referenced from:
      _main in main.o
ld: symbol(s) not found for architecture arm64",
        "main.o",
        "geometry::Surface::intersect(geometry::Ray const&, double, unsigned long) const",
    ),
    (
        "./application: symbol lookup error: ./plugins/libgeometry.so: undefined symbol: geometry_surface_intersect",
        "./plugins/libgeometry.so",
        "geometry_surface_intersect",
    ),
];

/// `%` stands for a line.
const DECORATIONS: [&str; 24] = [
    "2026-03-04T05:06:07.1234567Z %",
    "build (ubuntu)\tRun make\t2026-03-04T05:06:07.1234567Z %",
    "2026-03-04T05:06:07.123Z ##[error]%",
    "2026-03-04T05:06:07.123456Z 01E %",
    "[2026-03-04T05:06:07.123Z] %",
    "[05:06:07] %",
    "05:06:07  %",
    "[  123s] %",
    "#12 34.56 %",
    "34.56 %",
    "3>%",
    "     12>% [C:\\work\\build\\app.vcxproj]",
    "      %",
    "  = note: %",
    "npm ERR! %",
    "[build] %",
    "[INFO] [exec] %",
    "geometry-1.2> %",
    "> %",
    " │ │ %",
    "web_1  | %",
    "\x1b[1m\x1b[31m%\x1b[0m",
    "␛[91m%␛[0m",
    "%\r",
];

fn wrapped(line: &str, width: usize, at_spaces: bool) -> String {
    let mut pieces = vec![String::new()];
    for word in if at_spaces {
        Vec::from_iter(line.split_inclusive(' '))
    } else {
        Vec::from_iter(line.split_inclusive(|_| true))
    } {
        let room = if at_spaces { word.trim_end().len() } else { word.len() };
        if pieces.last().unwrap().len() + room > width {
            pieces.push(String::new());
        }
        pieces.last_mut().unwrap().push_str(word);
    }
    Vec::from_iter(pieces.iter().map(|piece| if at_spaces { piece.trim_end() } else { piece })).join("\n")
}

fn findings(scratch: &Scratch, log: &str) -> Vec<Value> {
    scratch.write("tool.log", log);
    scratch.reported("explain --log tool.log")
}

#[test]
fn a_decorated_or_wrapped_log_reads_as_the_clean_one() {
    let wrong = in_parallel(&LOGS, |(log, file, symbol)| {
        let scratch = Scratch::new();
        let clean = findings(&scratch, log);
        assert_eq!((&clean[0]["file"], &clean[0]["symbols"][0]["wanted"]), (&(*file).into(), &(*symbol).into()));
        let each_line = |change: &dyn Fn(&str) -> String| Vec::from_iter(log.lines().map(change)).join("\n");
        let decorated = DECORATIONS.map(|decoration| each_line(&|line| decoration.replace('%', line)));
        let folded = [(80, false), (100, false), (76, true), (80, true)]
            .map(|(width, how)| each_line(&|line| wrapped(line, width, how)));
        let misread = decorated.into_iter().chain(folded).filter(|pasted| {
            scratch.write("tool.log", pasted);
            let report: Value =
                serde_json::from_slice(&scratch.abismith("explain --log tool.log --format json").stdout)
                    .unwrap_or_default();
            report["findings"] != Value::from(clean.clone())
        });
        Some(Vec::from_iter(misread).join("\n\n")).filter(|misread| !misread.is_empty())
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn the_messages_of_other_loaders_are_known() {
    let scratch = Scratch::new();
    for (log, code, named) in [
        (
            "ImportError: DLL load failed while importing _core: The specified module could not be found.",
            "missing-library",
            "_core",
        ),
        (
            "ImportError: DLL load failed while importing _core: The specified procedure could not be found.",
            "missing-symbol",
            "_core",
        ),
        (
            "ImportError: DLL load failed while importing _core: %1 is not a valid Win32 application.",
            "arch-mismatch",
            "_core",
        ),
        (
            "FileNotFoundError: Could not find module 'C:\\a\\fft.dll' (or one of its dependencies).",
            "missing-library",
            "fft.dll",
        ),
        (
            "OSError: [WinError 126] The specified module could not be found. Error loading \"fft.dll\" or one",
            "missing-library",
            "fft.dll",
        ),
        (
            "ImportError: dlopen(/a/b.so, 0x0002): tried: '/a/b.so' (mach-o file, but is an incompatible architecture (have 'x86_64', need 'arm64'))",
            "arch-mismatch",
            "/a/b.so",
        ),
        (
            "ImportError: Error loading shared library libgomp.so.1: No such file or directory",
            "missing-library",
            "libgomp.so.1",
        ),
        (
            "ImportError: /a/b.so: cannot enable executable stack as shared object requires: Invalid argument",
            "executable-stack",
            "/a/b.so",
        ),
        (
            "ERROR: LoadError: InitError: could not load library \"C:\\a\\libfft.dll\"\nThe specified module could not be found.",
            "missing-library",
            "libfft.dll",
        ),
        (
            "ERROR: could not load library \"libfft.dll\"\nThe specified procedure could not be found.",
            "missing-symbol",
            "libfft.dll",
        ),
        (
            "ERROR: could not load symbol \"plan_fft\":\nThe specified procedure could not be found.",
            "missing-symbol",
            "plan_fft",
        ),
        ("ld: archive has no table of contents file 'libfft.a' for architecture arm64", "archive-index", "libfft.a"),
        (
            "ld: fft.o: can't link soft-float modules with double-float modules",
            "arch-mismatch",
            "fft.o has another float ABI",
        ),
        (
            "Error\tLNK2019\tunresolved external symbol __imp_InternetOpenA referenced in function main\tapp\tmain.obj\t1",
            "system-library",
            "wininet.lib",
        ),
        (
            "a.obj : error LNK2019: Verweis auf nicht aufgelöstes externes Symbol \"int f(void)\" (?f@@YAHXZ)",
            "missing-symbol",
            "?f@@YAHXZ",
        ),
        ("LINK : fatal error LNK1104: Datei \"fft.lib\" kann nicht geöffnet werden.", "missing-library", "fft.lib"),
        (
            "Error\tLNK1112\tmodule machine type 'x64' conflicts with target machine type 'x86'\tapp\tC:\\a\\fft.lib(fft.dll)\t1",
            "arch-mismatch",
            "fft.lib",
        ),
        (
            "ld: in libfft.a(fft.o), building for iOS Simulator, but linking in object file built for iOS, for architecture arm64",
            "arch-mismatch",
            "libfft.a",
        ),
        (
            "OSError: [WinError 126] Das angegebene Modul wurde nicht gefunden. Error loading \"fft.dll\" or one",
            "missing-library",
            "fft.dll",
        ),
        ("main.c:(.text+0x1): undefined reference to `pthread_create'", "system-library", "-pthread"),
        ("/usr/bin/ld: cannot find Scrt1.o: No such file or directory", "missing-library", "start-up file"),
        ("bash: ./app: cannot execute: required file not found", "missing-library", "./app names a loader"),
        ("/usr/bin/ld: attempted static link of dynamic object `libz.so'", "missing-library", "libz.so is a shared"),
        ("/usr/bin/ld: a.out: version node not found for symbol task@ONE_1", "symbol-version", "ONE_1"),
        ("ld: cannot export gone: symbol not defined", "missing-symbol", "gone"),
        ("main.c:(.text+0x1): undefined reference to `dlopen'", "system-library", "-ldl"),
        ("main.c:(.text+0x1): undefined reference to `shm_open'", "system-library", "-lrt"),
        ("main.c:(.text+0x1): undefined reference to `getrandom'", "symbol-version", "2.25"),
        ("main.c:(.text+0x1): undefined reference to `__isoc23_strtol'", "symbol-version", "2.38"),
    ] {
        let found = findings(&scratch, log);
        assert!(
            found.iter().all(|it| it["code"] == code) && Value::from(found.clone()).to_string().contains(named),
            "{log}: {found:#?}"
        );
    }
}

#[test]
fn the_link_that_a_log_shows_is_checked_if_its_files_are_at_hand() {
    let scratch = Scratch::with(
        "mkdir build; cd build; echo 'int task(void); int main(void) { return task(); }' > main.c; echo 'int task(void) { return 0; }' > task.c
        gcc -c main.c task.c; ar rcs libtask.a task.o; printf '#!/bin/sh\\ntouch ran' > gcc; chmod +x gcc
        gcc libtask.a main.o -o app 2> errors || true",
    );
    let errors = String::from_utf8(scratch.read("build/errors")).unwrap();
    for command in [
        ": && cd build && ./gcc -O2 -L. -ltask main.o -o app && :",
        "ninja: Entering directory `build'\n[3/3] cc libtask.a main.o -o app",
        "cd build && /usr/bin/cmake -E cmake_link_script link.txt --verbose=1\n/usr/bin/cc libtask.a main.o -o app",
        "make[1]: Entering directory 'build'\nlibtool: link: cc libtask.a main.o -o app",
        "make: Entering directory 'build'\n  = note: LC_ALL=\"C\" \"cc\" \"libtask.a\" \"main.o\" \"-o\" \"app\"",
    ] {
        let found = findings(&scratch, &format!("gcc -c main.c -o main.o\n{command}\n{errors}"));
        assert_eq!(found.iter().map(heading).collect::<Vec<_>>(), ["error: link-order"], "{command}");
    }
    let others = "ld: other.o: undefined reference to `cos'\nld: cannot find -lz: No such file or directory";
    let found = findings(&scratch, &format!("cd build && cc libtask.a main.o -o app\n{errors}{others}"));
    assert_eq!(found.iter().map(heading).collect::<Vec<_>>(), ["error: link-order", "error: missing-library"]);
    assert!(!scratch.0.path().join("build/ran").exists());
    assert_eq!(findings(&scratch, &format!("cc libtask.a main.o -o app\n{errors}"))[0]["code"], "missing-symbol");
}
