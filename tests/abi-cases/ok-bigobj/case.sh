# shellcheck shell=sh
# Both sides are big-object COFF files, whose header starts like an import member.
# check: main.o --against libhuge.a

build() {
    x86_64-w64-mingw32-gcc-posix -Wa,-mbig-obj -c main.c -o main.o
    x86_64-w64-mingw32-gcc-posix -Wa,-mbig-obj -c huge.c -o huge.o
    llvm-ar-19 rcs libhuge.a huge.o
}

oracle() {
    x86_64-w64-mingw32-gcc-posix main.o libhuge.a -o oracle.exe
}
