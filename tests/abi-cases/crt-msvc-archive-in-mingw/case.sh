# shellcheck shell=sh
# A plain C static library built by MSVC with stack cookies needs helpers that the MinGW runtime lacks.
# check: main.o --against glyph.lib
# error: crt-mismatch
# names: __security_check_cookie

build() {
    knob=$(pick /GS /GS-)
    x86_64-w64-mingw32-gcc-posix -c main.c -o main.o
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /Zl "$knob" /Foglyph.obj -- glyph.c
    llvm-lib-19 /out:glyph.lib glyph.obj
}

oracle() {
    x86_64-w64-mingw32-gcc-posix main.o glyph.lib -o oracle.exe
}
