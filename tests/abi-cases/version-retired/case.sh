# shellcheck shell=sh
# A library keeps a function only for programs that were linked earlier.
# check: main.o --against libone.so
# error: symbol-version
# names: tick@ONE_1

build() {
    put main.c 'int tick(void); int main(void) { return tick(); }'
    put one.c 'int old(void) { return 0; }' "__asm__(\".symver old, tick$(pick @ @@)ONE_1\");"
    put one.map 'ONE_1 { global: tick; local: *; };'
    gcc -c main.c
    shared one.c -Wl,--version-script,one.map -o libone.so
}

oracle() {
    gcc main.o libone.so
}
