//! BinaryBuilder's mode, and the tools that any script can ask for.

use crate::harness::{Home, LINUX, MINGW};

const MUSL: &str = "aarch64-linux-musl";

fn in_mode<'a>(home: &'a Home, name: &str, keys: &str, script: &str) -> &'a Home {
    let build = format!("[build]\nmode = 'binarybuilder'\n{keys}\nscript = '''\n{script}'''");
    home.write(&format!("recipes/{name}/src/project/LICENSE.md"), "Use it.")
        .recipe(name, &format!("[audit]\n[[source]]\npath = 'src'\n{build}"))
}

#[test]
fn a_script_has_binarybuilders_commands_and_variables() {
    let home = Home::new();
    let script = r#"
[[ $PWD == $WORKSPACE/srcdir && ! -v AS ]]
mkdir -p /etc/dropped
cd project
echo "$(uname -s) $(uname -m) $proc_family $nbits $target $(flagon --whole-archive)" > $prefix/seen
for tool in which file patchelf git unzip bc autoreconf meson ninja pkg-config python3 perl; do which $tool; done

echo 'int main(void) { return 0; }' > empty.c
for compiler in clang gcc /opt/$target/bin/$target-gcc; do $compiler -c empty.c; done
$HOSTCC empty.c -o for_host && ./for_host
printf 'cmake_minimum_required(VERSION 3.10)\nproject(a C)\nadd_executable(a empty.c)' > CMakeLists.txt
cmake -B host -DCMAKE_TOOLCHAIN_FILE=$CMAKE_HOST_TOOLCHAIN && make -C host && host/a
test -f ${CMAKE_TARGET_TOOLCHAIN%.*}_clang.cmake
ls /opt/$target/$target/sys-root/$([[ $target == *mingw* ]] || echo usr)/include/pthread.h
mkdir finds; printf 'cmake_minimum_required(VERSION 3.18)\nproject(a C)\nfind_path(H pthread.h REQUIRED)' > finds/CMakeLists.txt
cmake -S finds -B finds -DCMAKE_TOOLCHAIN_FILE=$CMAKE_TARGET_TOOLCHAIN

printf "project('a', 'c')\nexecutable('a', 'edited.c')" > meson.build
echo 'int main(void) { return EDITED; }' > edited.c
sed -i "s/^c_args = \[\]/c_args = ['-DEDITED=0']/" $MESON_TARGET_TOOLCHAIN
meson setup out --cross-file=$MESON_TARGET_TOOLCHAIN && ninja -C out

echo old > config.sub
update_configure_scripts
./config.sub $MACHTYPE

printf '1\n' | tee one > two
printf -- '--- a/one\n+++ b/one\n@@ -1 +1 @@\n-1\n+2\n--- a/two\n+++ b/two\n@@ -1 +1 @@\n-3\n+4\n' > half.patch
if atomic_patch -p1 half.patch; then exit 1; fi
[[ $(cat one) == 1 ]]
rm -r host out
exit 0
"#;
    let builds = in_mode(&home, "all", "", script).build("all", &format!("{LINUX},{MINGW},{MUSL}")).succeeds().builds();
    for (platform, seen) in
        [(LINUX, "Linux x86_64 intel"), (MINGW, "MINGW64_NT-10.0 x86_64 intel"), (MUSL, "Linux aarch64 arm")]
    {
        let build = builds.iter().find(|build| build["platform"] == platform).unwrap();
        assert_eq!(home.packed_file(build, "seen"), format!("{seen} 64 {platform} --whole-archive\n"));
        assert_eq!(home.packed_file(build, "share/licenses/all/LICENSE.md"), "Use it.");
    }
}

#[test]
fn an_old_era_compiles_old_code() {
    let home = Home::new();
    let script = "cd project
        echo 'typedef int bool; int shared; f() { return g(1); }' > a.c
        echo 'int shared; int g(x) int x; { return x; }' > b.c
        echo 'int h() throw(int) { register int x = 1; return x; }' > c.cpp
        cc -shared -fPIC a.c b.c -o old && test -f old && c++ -c c.cpp";
    // Other tests use this platform's libc++, which takes a minute to make.
    let platforms = format!("{LINUX},{MINGW},armv7l-linux-musleabihf");
    in_mode(&home, "old", "gcc-era = 4", script).build("old", &platforms).succeeds();
    in_mode(&home, "new", "gcc-era = 14", script).build("new", LINUX).exits(1).says("implicit");
}

#[test]
fn a_library_gets_the_parts_of_glibc_that_it_uses() {
    let home = Home::new();
    let script = "cd project; echo 'char *dlerror(void); char *f(void) { return dlerror(); }' > a.c
        cc -shared -fPIC a.c -o $libdir/liba.so; patchelf --print-needed $libdir/liba.so > $prefix/seen";
    let needed = home.packed_file(&in_mode(&home, "a", "", script).build("a", LINUX).built(), "seen");
    assert!(needed.contains("libdl.so.2") && !needed.contains("libm.so"), "{needed}");
}

#[test]
fn what_is_not_there_fails_loudly() {
    let home = Home::new();
    in_mode(&home, "quiet", "", "apk add cowsay || true");
    home.abismith("lint quiet").exits(1).says("the script uses `apk`");
    home.build("quiet", LINUX).exits(1).says("the script ran apk, and went on without it");
    home.recipe("plain", "[build]\ngcc-era = 4\nscript = ''").abismith("lint plain").exits(1).says("gcc-era");
}

#[test]
fn a_plain_script_asks_for_the_tools_of_build_systems() {
    let home = Home::new();
    let script = r#"
echo 'int main(void) { return 0; }' > a.c
$CC_FOR_BUILD a.c -o for_host && ./for_host
echo '# mine' >> $CMAKE_TARGET_TOOLCHAIN
printf "project('a', 'c')\nexecutable('a', 'a.c', install: true)" > meson.build
meson setup out --cross-file=$MESON_TARGET_TOOLCHAIN --prefix=$prefix && ninja -C out install
echo 'AC_INIT([a], [1])' > configure.ac && autoreconf && test -x configure"#;
    let uses = "uses = ['host-compiler', 'meson', 'autotools']";
    let build = home.recipe("a", &format!("[build]\n{uses}\nscript = '''{script}'''")).build("a", MINGW).built();
    assert!(home.listing(&build).contains("bin/a.exe"));
    home.recipe("b", "[build]\nscript = 'meson --version'").build("b", MINGW).exits(1).says("meson: command not found");
}
