# shellcheck shell=sh
# A glibc program loads a library that was linked to musl.
# check: app --against libone.so
# error: libc-mismatch
# log: format-mismatch
# names: musl

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c '#include <stdio.h>' 'int one(void) { return puts("") < 0; }'
    shared one.c -o libone.so
    gcc main.c -L. -lone -o app
    is_fixed || musl-gcc -shared -fPIC one.c -o libone.so
}

oracle() {
    load ./app
}
