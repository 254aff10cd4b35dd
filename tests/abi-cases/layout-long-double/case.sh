# shellcheck shell=sh
# MinGW passes an 80-bit long double to an MSVC DLL, where it has 64.
# check: app.exe --against part.dll
# error: layout-mismatch
# names: long double
# log: nothing

build() {
    put part.c 'int _fltused;' '__declspec(dllexport) long double third(long double x) { return x / 3; }'
    put main.c 'long double third(long double);' 'int main(void) { return third(9) != 3; }'
    msvc /Z7 -- part.c
    link_dll /debug part.obj
    mingw -g "$(pick -mlong-double-80 -mlong-double-64)" main.c part.lib -o app.exe
}

oracle() { wine app.exe; }
