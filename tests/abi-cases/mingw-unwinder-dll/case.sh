# shellcheck shell=sh
# A program needs the SJLJ unwinder's DLL, and the SEH one is there.
# check: app.exe --against libgcc_s_seh-1.dll
# error: cxx-abi-mismatch
# log: nothing
# names: libgcc_s_sjlj-1.dll

build() {
    put main.c 'int unwind(void); int main(void) { return unwind(); }'
    put one.c 'int unwind(void) { return 0; }'
    mingw -shared one.c -o libgcc_s_seh-1.dll
    mingw -shared one.c -o libgcc_s_sjlj-1.dll
    mingw main.c "libgcc_s_$(pick sjlj seh)-1.dll" -o app.exe
    rm libgcc_s_sjlj-1.dll
}

oracle() {
    wine app.exe
}
