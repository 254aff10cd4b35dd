# shellcheck shell=sh
# A 64-bit program finds a 32-bit DLL in its folder.
# check: app.exe
# error: arch-mismatch
# log: nothing
# names: one.dll

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    mingw -shared one.c -o one.dll
    mingw main.c one.dll -o app.exe
    is_fixed || mingw32 -shared one.c -o one.dll
}

oracle() {
    wine app.exe
}
