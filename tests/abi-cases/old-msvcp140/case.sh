# shellcheck shell=sh
# Code from the toolset 14.40 locks a mutex that the runtime of 14.28 expects to have set up. The DLL is a stand-in.
# check: app.exe --against msvcp140.dll
# hazard: runtime-too-old
# names: 14.28
# log: nothing

build() {
    minor=$(pick 28 40)
    put runtime.c "__declspec(dllexport) int _Mtx_lock(void **mutex) { return $minor < 40 && !*mutex; }"
    put main.c '__declspec(dllimport) int _Mtx_lock(void **); void *mutex; int main(void) { return _Mtx_lock(&mutex); }'
    msvc runtime.c main.c
    link_dll /out:msvcp140.dll runtime.obj
    link_exe main.obj msvcp140.lib
    # stamp FILE MINOR sets the linker version in the PE header.
    stamp() { printf '%b' "\\0016\\0$(printf %o "$2")" | dd of="$1" bs=1 seek=$(($(od -An -tu4 -j60 -N4 "$1") + 26)) conv=notrunc status=none; }
    stamp msvcp140.dll "$minor"
    stamp app.exe 40
}

oracle() {
    WINEDLLOVERRIDES="$WINEDLLOVERRIDES;msvcp140=n" wine app.exe
}
