//! What is newer than a platform's oldest system is not there for a build to use.

use super::{ZIG_MACOS, home_with_script, output_of, platforms};
use crate::harness::{Home, LINUX};

const CALL: &str = "#include <string.h>\nchar *find(const char *text) { return strchrnul(text, 47); }";
const GUARDED_CALL: &str = "#include <string.h>
    char *find(const char *text) { if (__builtin_available(macOS 15.4, *)) return strchrnul(text, 47); return 0; }";

/// A recipe that makes a library of the source, and lists its imports.
fn library(source: &str, flags: &str) -> Home {
    let script = format!("$CC -shared -xc - -o a.dylib {flags} <<'END'\n{source}\nEND\n$NM -um a.dylib > $prefix/seen");
    home_with_script(&script, "")
}

fn imports(home: &Home, platform: &str) -> String {
    home.packed_file(&home.build("it", platform).built(), "seen")
}

#[test]
fn an_unguarded_call_of_a_newer_macos_function_fails_the_build() {
    let own_declaration = "char *strchrnul(const char *, int); char *find(char *text) { return strchrnul(text, 47); }";
    for (source, flags, cause) in [
        (CALL, "", "only available on macOS 15.4"),
        (CALL, "-w", "only available on macOS 15.4"),
        (own_declaration, "", "_strchrnul needs macOS 15.4"),
        (own_declaration, "-flto -Wl,-undefined,dynamic_lookup", "_strchrnul needs macOS 15.4"),
        (own_declaration, "-o /dev/null", "_strchrnul needs macOS 15.4"),
        // Apple's header gives no release for this one.
        ("#include <stdlib.h>\nvoid leave(void) { quick_exit(0); }", "", "undeclared function 'quick_exit'"),
    ] {
        library(source, flags).build("it", ZIG_MACOS).exits(1).says(cause);
    }
}

#[test]
fn a_guarded_call_is_imported_weakly() {
    let opted_out = (CALL, "-Wno-unguarded-availability-new");
    for (source, flags) in [(GUARDED_CALL, ""), (GUARDED_CALL, "-w -flto"), opted_out] {
        let seen = imports(&library(source, flags), ZIG_MACOS);
        assert!(seen.contains("weak external _strchrnul (from libSystem)"), "{flags}: {seen}");
    }
}

#[test]
fn a_projects_own_function_takes_the_place_of_a_newer_one() {
    // -lm is libSystem, and comes before the project's library.
    let script = r#"echo 'char *strchrnul(const char *text, int c) { return 0; }' > own.c
        printf '#include <string.h>\nchar *strchrnul(const char *, int);\nint main(void) { return !strchrnul("a", 47); }' > main.c
        printf '#include <sys/stat.h>\nstatic int mkfifoat(void) { return 0; }\nint use(void) { return mkfifoat(); }' > other.c
        $CC -Werror -c own.c other.c; $AR rcs libown.a own.o
        $CC -Werror main.c other.o -lm libown.a -o main; $NM -m main | grep strchrnul"#;
    let seen = output_of(script, ZIG_MACOS);
    assert!(seen.ends_with("(__TEXT,__text) external _strchrnul\n"), "{seen}");
}

#[test]
fn a_triple_for_a_newer_macos_has_that_releases_functions() {
    let home = library("#include <sys/stat.h>\nint make(void) { return mkfifoat(3, \"a\", 0); }", "");
    home.build("it", &format!("{ZIG_MACOS}21")).exits(1).says("only available on macOS 13.0");
    assert!(imports(&home, &format!("{ZIG_MACOS}22")).contains("(undefined) external _mkfifoat"));
}

#[test]
fn a_users_sdk_is_held_to_the_floor() {
    let home = library("#include <Mock/Mock.h>\nint ask(void) { return mock_answer(); }", "-Wl,-U,_mock_answer");
    home.write(
        "sdk/System/Library/Frameworks/Mock.framework/Headers/Mock.h",
        "int mock_answer(void) __attribute__((availability(macos, introduced = 12.0)));",
    );
    let build = |home: &Home, sdk: &str| home.run(&["build", "it", "-p", ZIG_MACOS, "--macos-sdk", sdk]);
    let sdk = home.path("sdk").display().to_string();
    build(&home, &sdk).exits(1).says("only available on macOS 12.0");
    let probe = library("char strchrnul(); int probe(void) { return strchrnul(); }", "");
    build(&probe, &sdk).exits(1).says("_strchrnul needs macOS 15.4");
    build(&library(GUARDED_CALL, ""), &sdk).succeeds();
}

/// `preadv` came with macOS 11.0, and `strchrnul` after it.
#[test]
fn the_probes_of_each_build_system_find_only_what_the_floor_has() {
    let cmake = r#"cmake_minimum_required(VERSION 3.20)
        project(it C)
        include(CheckFunctionExists)
        include(CheckSymbolExists)
        foreach(name preadv strchrnul)
          check_function_exists(${name} links_${name})
          check_symbol_exists(${name} "string.h;sys/uio.h" declared_${name})
          file(APPEND $ENV{PREFIX}/seen "${name}=${links_${name}},${declared_${name}}\n")
        endforeach()
        install(CODE "")"#;
    let meson = r"project('it', 'c')
        cc = meson.get_compiler('c')
        seen = ''
        foreach name : ['preadv', 'strchrnul']
          declared = cc.has_function(name, prefix: '#include <string.h>\n#include <sys/uio.h>')
          seen += '@0@=@1@,@2@\n'.format(name, cc.has_function(name) ? '1' : '', declared ? '1' : '')
        endforeach
        run_command('sh', '-c', 'cat > $PREFIX/seen <<END\n' + seen + 'END', check: true)";
    let autoconf = r#"AC_INIT([it], [1])
        m4_foreach_w([name], [preadv strchrnul], [
          AC_CHECK_FUNC(name, [links=1], [links=])
          AC_CHECK_DECL(name, [declared=1], [declared=], [@%:@include <string.h>
@%:@include <sys/uio.h>])
          echo "name=$links,$declared" >> $PREFIX/seen
        ])
        echo 'all install:' > Makefile"#;
    for (system, file, text) in
        [("cmake", "CMakeLists.txt", cmake), ("meson", "meson.build", meson), ("autotools", "configure.ac", autoconf)]
    {
        let home = Home::new();
        home.write(&format!("recipes/it/src/{file}"), text);
        home.recipe("it", &format!("[[source]]\npath = 'src'\n[build]\nsystem = '{system}'"));
        assert_eq!(imports(&home, ZIG_MACOS), "preadv=1,1\nstrchrnul=,\n", "{system}");
    }
}

/// GCC's platform has the real glibc of each floor, and so is the oracle.
#[test]
#[ignore = "it prepares Zig's runtime for three glibc floors; run tests/run --all"]
fn zigs_glibc_has_the_headers_and_functions_of_its_floor() {
    let script = r#"for header in sys/auxv.h proc_service.h sys/random.h threads.h sys/single_threaded.h sys/platform/x86.h sys/pidfd.h stdbit.h sgidefs.h sys/io.h sys/platform/ppc.h; do
            printf '#if __has_include(<%s>)\nfound %s\n#endif\n' $header $header | $CC -E -P - | grep found || true
        done
        for header in aio.h dirent.h malloc.h math.h pthread.h resolv.h semaphore.h signal.h spawn.h stdlib.h string.h sys/stat.h sys/uio.h sys/io.h time.h unistd.h; do
            printf '#include <%s>\n' $header
        done > all.h
        for name in strchrnul inb res_send nextup explicit_bzero preadv2 gettid getdents64 sem_clockwait mallinfo2 _Fork timespec_getres; do
            echo "int probe(void) { return !&$name; }" | $CC -D_GNU_SOURCE -include all.h -fsyntax-only -xc - 2>/dev/null && echo $name || true
        done"#;
    for floor in ["2.17", "2.28", "2.34"] {
        let home = home_with_script(&format!("exec > $prefix/seen\n{script}"), &format!("glibc = '{floor}'"));
        let expected = imports(&home, LINUX);
        assert!(expected.contains("found sys/auxv.h\n") && expected.contains("res_send\n"), "{expected}");
        assert_eq!(imports(&home, "i686-linux-gnu"), expected, "{floor}");
    }
}

/// A header's inline code may call what another header no longer declares.
#[test]
#[ignore = "it prepares Zig's runtime for each glibc platform; run tests/run --all"]
fn glibcs_headers_compile_without_the_newer_functions() {
    let script = "printf '#include <%s>\n' complex.h dlfcn.h fcntl.h fenv.h inttypes.h malloc.h math.h netdb.h pthread.h resolv.h \
            sched.h signal.h spawn.h stdio.h stdlib.h string.h sys/epoll.h sys/mman.h sys/stat.h termios.h uchar.h unistd.h wchar.h > a.c
        for language in c c++; do
            $CC -x$language -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_FORTIFY_SOURCE=2 -O2 -Wall -Werror -fsyntax-only a.c
        done";
    for platform in platforms("glibc") {
        home_with_script(script, "").build("it", &platform).succeeds();
    }
}

#[test]
#[ignore = "it prepares Zig's runtime for each glibc platform; run tests/run --all"]
fn a_shared_library_cannot_call_a_function_of_a_newer_glibc() {
    let script = "echo '#include <unistd.h>\nint id(void) { return gettid(); }' > a.c
        $CC -D_GNU_SOURCE -shared -fPIC a.c -o $libdir/libid.so";
    for platform in platforms("glibc") {
        home_with_script(script, "").build("it", &platform).exits(1).says("gettid");
    }
}

#[test]
#[ignore = "it prepares Zig's runtime for glibc and FreeBSD; run tests/run --all"]
fn a_newer_function_that_a_shared_library_declares_itself_fails_the_audit() {
    let calling = |name: &str, before: &str, flags: &str| {
        let source = format!("int {name}(void); int id(void) {{ return {name}(); }}");
        home_with_script(
            &format!("{before}\necho '{source}' | $CC -w -shared -fPIC -xc - -o $libdir/libid.so {flags}"),
            "",
        )
    };
    let glibc = "i686-linux-gnu";
    calling("gettid", "", "").build("it", glibc).exits(1).says("lib/libid.so needs GLIBC_2.30").says("gettid");
    let own = "echo 'int gettid(void) { return 1; }' | $CC -shared -fPIC -xc - -o $libdir/libown.so";
    calling("gettid", own, "-lown").build("it", glibc).succeeds();
    // It moved into libc with 2.34, and the floor has it in another library.
    calling("pthread_create", "", "").build("it", glibc).succeeds();
    // FreeBSD 14.1 added it.
    calling("kcmp", "", "").build("it", "x86_64-unknown-freebsd").exits(1).says("kcmp");
}
