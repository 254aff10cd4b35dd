# shellcheck shell=sh
# A MinGW cross build picks up the build machine's ELF shared library.
# check: main.o --against libplot.so
# error: format-mismatch

build() {
    knob=$(pick gcc i686-w64-mingw32-gcc-posix)
    i686-w64-mingw32-gcc-posix -c main.c -o main.o
    "$knob" -shared -fPIC plot.c -o libplot.so
}

oracle() {
    i686-w64-mingw32-gcc-posix main.o libplot.so -o oracle.exe
}
