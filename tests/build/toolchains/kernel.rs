//! The host's kernel release does not reach a build.

use super::{home_with_script, output_of};
use crate::harness::{LINUX, MINGW};

#[test]
fn another_kernel_release_gives_the_same_bytes() {
    let script = r#"exec > $prefix/seen
        uname -r; uname -v; uname -a
        cat /proc/version /proc/sys/kernel/osrelease /proc/sys/kernel/version
        cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
if(NOT CMAKE_SCRIPT_MODE_FILE)
  project(it NONE)
endif()
cmake_host_system_information(RESULT asked QUERY OS_RELEASE OS_VERSION)
file(APPEND /tmp/recorded "${CMAKE_HOST_SYSTEM} ${CMAKE_HOST_SYSTEM_VERSION} ${CMAKE_SYSTEM_VERSION} ${asked}\n")
END
        { cmake -B /tmp/a --toolchain $CMAKE_TARGET_TOOLCHAIN; cmake -B /tmp/b; cmake -P CMakeLists.txt; } >&2
        cat /tmp/recorded"#;
    for platform in [LINUX, MINGW] {
        let home = home_with_script(script, "");
        let seen = home.packed_file(&home.build("it", platform).built(), "seen");
        let again = format!("setarch --uname-2.6 \"$ABISMITH\" build it -p {platform} --rebuild --format json");
        assert_eq!(home.packed_file(&home.shell(&again).built(), "seen"), seen);
        // The files of /proc, and the version, are the same under setarch.
        let host = home.shell("uname -r; uname -v").succeeds().stdout;
        assert!(host.lines().all(|line| !seen.contains(line)), "{seen}");
        assert!(seen.contains("Linux-5.15.0 5.15.0 5.15.0 5.15.0;#1 SMP\n"), "{seen}");
    }
}

#[test]
fn a_program_with_the_address_sanitizer_still_starts() {
    let script = r#"echo 'int puts(const char *); int main(void) { return puts("ran") < 0; }' > a.c
        $CC -fsanitize=address a.c; ASAN_OPTIONS=detect_leaks=0 ./a.out"#;
    assert_eq!(output_of(script, LINUX), "ran\n");
}
