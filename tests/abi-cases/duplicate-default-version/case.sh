# shellcheck shell=sh
# The default version of a symbol is also its plain name.
# check: one.o other.o
# error: duplicate-symbol

build() {
    put one.c 'int one(void) { return 0; }'
    put other.c "int other(void) { return 0; } __asm__(\".symver other, $(pick one two)@@V1\");"
    put all.map 'V1 {};'
    gcc -fPIC -c one.c other.c
}

oracle() {
    shared one.o other.o -Wl,--version-script=all.map -o libone.so
}
