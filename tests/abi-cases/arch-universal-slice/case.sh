# shellcheck shell=sh
# A universal library has no slice for the caller's CPU.
# check: main.o --against libone.a
# error: arch-mismatch

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    apple main.c
    clang-19 --target=x86_64-apple-macos13 -c one.c -o first.o
    clang-19 --target="$(pick i386-apple-macos10.13 arm64-apple-macos13)" -c one.c -o second.o
    llvm-libtool-darwin-19 -static first.o second.o -o libone.a
}

oracle() {
    ld64 main.o libone.a
}
