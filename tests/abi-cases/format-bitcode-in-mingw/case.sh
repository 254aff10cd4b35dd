# shellcheck shell=sh
# GNU ld is given an archive of LLVM bitcode.
# check: main.o --against libone.a
# error: format-mismatch
# names: LLVM

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    mingw -c main.c
    clang-19 --target=x86_64-w64-mingw32 "$(pick -flto -fno-lto)" -c one.c
    archive libone.a one.o
}

oracle() {
    mingw main.o libone.a
}
