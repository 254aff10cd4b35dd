# shellcheck shell=sh
# A MinGW object declares a function dllimport but is linked to the static library.
# check: main.o --against libscreen.a
# error: dllimport-mismatch
# names: screen_start

build() {
    knob=$(pick -DSHARED_LIBRARY -DSTATIC_LIBRARY)
    x86_64-w64-mingw32-gcc-posix "$knob" -c main.c -o main.o
    x86_64-w64-mingw32-gcc-posix -c screen.c -o screen.o
    llvm-ar-19 rcs libscreen.a screen.o
}

oracle() {
    x86_64-w64-mingw32-gcc-posix main.o libscreen.a -o oracle.exe
}
