# shellcheck shell=sh
# A MinGW object reads a DLL variable without dllimport, which MinGW linkers patch up.
# check: main.o --against libpages.dll.a

build() {
    x86_64-w64-mingw32-gcc-posix -c main.c -o main.o
    x86_64-w64-mingw32-gcc-posix -shared pages.c -o pages.dll -Wl,--out-implib,libpages.dll.a
}

oracle() {
    x86_64-w64-mingw32-gcc-posix main.o libpages.dll.a -o oracle.exe
}
