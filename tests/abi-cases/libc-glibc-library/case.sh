# shellcheck shell=sh
# A musl program loads a library that calls glibc's fortified functions.
# check: app --against libone.so
# error: libc-mismatch
# names: __printf_chk

build() {
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.c '#include <stdio.h>' 'int one(void) { return printf("%d", 1) < 0; }'
    musl-gcc -shared -fPIC one.c -o libone.so
    musl-gcc main.c -L. -lone -o app
    is_fixed || shared -O1 -D_FORTIFY_SOURCE=2 one.c -o libone.so
}

oracle() {
    load ./app
}
