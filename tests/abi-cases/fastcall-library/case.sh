# shellcheck shell=sh
# A cdecl caller meets a fastcall function in an import library.
# check: main.obj --against one.lib
# error: calling-convention
# names: fastcall

build() {
    put main.c '__declspec(dllimport) int one(int); int main(void) { return one(0); }'
    put one.c "__declspec(dllexport) int $(pick __fastcall __cdecl) one(int n) { return n; }"
    msvc32 main.c one.c
    link_dll one.obj
}

oracle() {
    link_exe main.obj one.lib
}
