# shellcheck shell=sh
# An object keeps an old version of a symbol beside the default one.
# check: user.o both.o

build() {
    put both.c 'int old(void) { return 1; } int new(void) { return 0; }' \
        '__asm__(".symver old, one@V1"); __asm__(".symver new, one@@V2");'
    put user.c 'int one(void); int two(void) { return one(); }'
    put all.map 'V1 {}; V2 { global: one; two; } V1;'
    gcc -fPIC -c both.c user.c
}

oracle() {
    shared -Wl,-z,defs,--version-script=all.map user.o both.o -o libone.so
}
