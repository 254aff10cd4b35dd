# shellcheck shell=sh
# An ELF object is linked to an archive of Mach-O objects.
# check: main.o --against libone.a
# error: format-mismatch
# names: Mach-O

build() {
    put main.c 'extern int one; int main(void) { return one; }'
    put one.c 'int one = 0;'
    gcc -c main.c
    clang-19 --target="$(pick x86_64-apple-macos13 x86_64-linux-gnu)" -c one.c
    archive libone.a one.o
}

oracle() {
    gcc main.o libone.a
}
