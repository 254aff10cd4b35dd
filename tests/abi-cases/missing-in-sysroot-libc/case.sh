# shellcheck shell=sh
# An object calls a function that only a newer glibc or another system has.
# check: main.o --sysroot /
# error: missing-symbol

build() {
    put main.c "int $(pick stdc_from_the_future getpid)(void); int main(void) { return $(pick stdc_from_the_future getpid)(); }"
    gcc -c main.c
}

oracle() {
    gcc main.o
}
