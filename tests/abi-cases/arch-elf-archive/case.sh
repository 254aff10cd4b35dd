# shellcheck shell=sh
# An x86_64 object is linked to an aarch64 static library.
# check: main.o --against libone.a
# error: arch-mismatch
# names: one

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    gcc -c main.c
    clang-19 --target="$(pick aarch64 x86_64)-linux-gnu" -c one.c
    archive libone.a one.o
}

oracle() {
    gcc main.o libone.a
}
