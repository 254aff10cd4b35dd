use crate::harness::{Home, MSVC};

/// CMake's build makes `by_cmake`, and `$CC` and `$AR` make `by_script`. Each archive must hold bitcode.
const RECIPE: &str = "[[source]]\npath = 'src'\n[build]\nsystem = 'cmake'
options = { CMAKE_INTERPROCEDURAL_OPTIMIZATION = true }
after = '''
$CC -O2 -flto -c answer.c; $AR rcs answer.lib answer.o; $CC -O2 -flto main.c answer.lib -o $bindir/by_script.exe
for archive in answer.lib /workspace/build/answer.lib; do $AR p $archive > member; test $(head -c2 member) = BC; done'''
[products]\nexecutables = ['by_cmake', 'by_script']
[[test]]\nexecutable = 'by_cmake'\n[[test]]\nexecutable = 'by_script'";

#[test]
fn a_static_library_of_bitcode_links_and_gives_the_same_bytes_twice() {
    let home = Home::new();
    // The calls to the runtime appear only when the linker generates code: a stack probe, a division and `_fltused`.
    home.write(
        "recipes/lto/src/answer.c",
        "int answer(int one) { volatile double big[9999]; big[one] = 84; return ((__int128)(int)big[1] << 64) / ((__int128)one << 65); }",
    )
    .write("recipes/lto/src/main.c", "int answer(int);\nint main(int count, char **arguments) { return answer(count) != 42; }")
    .write(
        "recipes/lto/src/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(lto C)\ninclude(CheckIPOSupported)\ncheck_ipo_supported()
        add_library(answer STATIC answer.c)\nadd_executable(by_cmake main.c)\ntarget_link_libraries(by_cmake answer)
        install(TARGETS by_cmake)",
    )
    .recipe("lto", RECIPE);
    let first = home.build("lto", MSVC).built();
    assert_eq!(first["tests"], "passed");
    let second = home.run(&["build", "lto", "-p", MSVC, "--rebuild", "--format", "json"]).built();
    assert_eq!(first["sha256"], second["sha256"]);
}
