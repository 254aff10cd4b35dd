# shellcheck shell=sh
# An MSVC static library asks for the default libraries MSVCRT and OLDNAMES, which a MinGW toolchain using lld cannot
# find.
# check: main.o --against ticks.lib
# error: missing-library

build() {
    knob=$(pick /DDEFAULT_LIBS /DNO_DEFAULT_LIBS)
    x86_64-w64-mingw32-gcc-posix -c main.c -o main.o
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /Zl "$knob" /Foticks.obj -- ticks.c
    llvm-lib-19 /out:ticks.lib ticks.obj
}

oracle() {
    libgcc=$(dirname "$(x86_64-w64-mingw32-gcc-posix -print-libgcc-file-name)")
    clang-19 --target=x86_64-w64-mingw32 -fuse-ld=lld -L"$libgcc" main.o ticks.lib -o oracle.exe
}
