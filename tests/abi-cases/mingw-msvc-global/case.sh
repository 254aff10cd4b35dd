# shellcheck shell=sh
# Microsoft mangles a global variable, and MinGW does not.
# check: main.o --against one.lib
# error: cxx-abi-mismatch
# names: "mend":"alias"

build() {
    put main.cpp '__declspec(dllimport) extern int limit; int main() { return limit; }'
    put one.cpp '__declspec(dllexport) int limit = 0;'
    mingw_cxx -c main.cpp
    if is_fixed; then mingw_cxx -shared one.cpp -Wl,--out-implib,one.lib; else msvc one.cpp && link_dll one.obj; fi
}

oracle() {
    mingw_cxx main.o one.lib
}
