# shellcheck shell=sh
# A 32-bit MinGW object declares a function stdcall but the static library defines it cdecl.
# check: main.o --against libsqueeze.a
# error: calling-convention
# names: squeeze_limit

build() {
    knob=$(pick __stdcall __cdecl)
    i686-w64-mingw32-gcc-posix -DCALL="$knob" -c main.c -o main.o
    i686-w64-mingw32-gcc-posix -c squeeze.c -o squeeze.o
    llvm-ar-19 rcs libsqueeze.a squeeze.o
}

oracle() {
    i686-w64-mingw32-gcc-posix main.o libsqueeze.a -o oracle.exe
}
