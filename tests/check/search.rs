//! Search rules that no loader on this machine can be the oracle for.

use super::*;

const SOURCES: &str = "
echo 'int one(void); int main(void) { return one(); }' >main.c
echo 'int one(void) { return 0; }' >one.c
";
const MISSING: [&str; 1] = ["error: missing-library"];
const SOUND: [&str; 0] = [];

#[test]
fn a_sysroot_is_searched_by_its_own_configuration_and_links() {
    let scratch = Scratch::with(&format!(
        r"{SOURCES}
        mkdir -p root/etc/ld.so.conf.d root/opt/lib root/store root/lib
        gcc -shared -nostdlib -fPIC one.c -o root/store/libone.so
        ln -s /store/libone.so root/opt/lib/libone.so
        gcc -nostdlib -e main main.c -Lroot/store -lone -Wl,--dynamic-linker,/lib/ld.so -o app
        gcc -shared -nostdlib -xc /dev/null -o root/lib/ld.so
        echo 'include ld.so.conf.d/*.conf' >root/etc/ld.so.conf"
    ));
    assert_eq!(scratch.verdict("app --sysroot root"), MISSING);
    scratch.shell(r"printf 'include /etc/ld.so.conf\n/opt/lib # ours\n' >root/etc/ld.so.conf.d/one.conf");
    assert_eq!(scratch.verdict("app --sysroot root"), SOUND);
    scratch.shell("rm root/lib/ld.so");
    assert!(said(&scratch.check("app --sysroot root")).contains("needs the loader /lib/ld.so"));
}

#[test]
fn a_glibc_program_on_a_musl_system_has_one_finding() {
    let scratch = Scratch::with(&format!(
        "{SOURCES} gcc main.c one.c -o app; musl-gcc main.c one.c -o native; mkdir -p root/lib; cp /lib/ld-musl-* root/lib"
    ));
    assert_eq!(scratch.verdict("app --sysroot root"), ["error: libc-mismatch"]);
    assert_eq!(scratch.verdict("native --sysroot root"), SOUND);
}

#[test]
fn a_link_takes_its_libc_from_the_sysroot() {
    let scratch = Scratch::with(
        "echo 'int __printf_chk(); int main(void) { return __printf_chk(); }' >main.c; gcc -w -c main.c
        mkdir -p root/lib; cp /lib/ld-musl-* root/lib",
    );
    assert_eq!(scratch.verdict("main.o --sysroot root"), ["error: libc-mismatch"]);
    assert_eq!(scratch.verdict("main.o --sysroot /"), SOUND);
}

#[test]
fn a_library_for_another_cpu_is_passed_over() {
    let scratch = Scratch::with(&format!(
        "{SOURCES} mkdir wrong right
        clang-19 --target=aarch64-linux-gnu -fuse-ld=lld -shared -nostdlib one.c -o wrong/libone.so
        gcc -shared -fPIC one.c -o right/libone.so
        gcc main.c -Lright -lone -o app"
    ));
    assert_eq!(scratch.verdict("app -L wrong"), ["error: arch-mismatch"]);
    assert_eq!(scratch.verdict("app -L wrong -L right"), SOUND);
}

#[test]
fn dyld_follows_rpath_and_binds_each_import_in_its_own_library() {
    let scratch = Scratch::with(&format!(
        "{SOURCES} mkdir bin lib
        clang-19 --target=arm64-apple-macos13 -c main.c one.c
        link='ld64.lld-19 -arch arm64 -platform_version macos 13.0 13.0 -fixup_chains'
        $link -dylib one.o -install_name @rpath/libone.dylib -o lib/libone.dylib
        $link -dylib -install_name @rpath/libone.dylib -o empty.dylib
        $link main.o lib/libone.dylib -rpath @executable_path/../lib -o bin/app
        $link main.o -weak_library lib/libone.dylib -o bin/weak
        $link main.o lib/libone.dylib -o bin/lost"
    ));
    assert_eq!(scratch.verdict("bin/app bin/weak"), SOUND);
    assert_eq!(scratch.verdict("bin/lost"), MISSING);
    assert_eq!(scratch.verdict("bin/app --against empty.dylib"), ["error: missing-symbol"]);
}

#[test]
fn api_sets_are_present_and_forwarders_in_a_loop_are_not() {
    let scratch = Scratch::with(&format!(
        r"{SOURCES} clang-19 --target=x86_64-pc-windows-msvc -c main.c
        printf 'LIBRARY api-ms-win-core-one-l1-1-0.dll\nEXPORTS\none\n' >set.def
        llvm-dlltool-19 -m i386:x86-64 -d set.def -l set.lib
        lld-link-19 /entry:main main.o set.lib /out:set.exe
        lld-link-19 /dll /noentry main.o /export:one=pong.one /force:unresolved /out:ping.dll
        lld-link-19 /dll /noentry main.o /export:one=ping.one /force:unresolved /out:pong.dll
        lld-link-19 /entry:main main.o ping.lib /out:loop.exe"
    ));
    assert_eq!(scratch.verdict("set.exe"), SOUND);
    assert_eq!(scratch.verdict("loop.exe"), ["error: missing-symbol"]);
}
