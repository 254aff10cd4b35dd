# shellcheck shell=sh
# A 32-bit stdcall import links through an import library whose DLL exports the name without its suffix.
# check: main.o --against panel.lib

build() {
    i686-w64-mingw32-gcc-posix -c main.c -o main.o
    llvm-dlltool-19 -m i386 -k -d panel.def -l panel.lib
}

oracle() {
    i686-w64-mingw32-gcc-posix main.o panel.lib -o oracle.exe
}
