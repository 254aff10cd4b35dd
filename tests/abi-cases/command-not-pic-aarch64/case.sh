# shellcheck shell=sh
# An archive that was compiled without -fPIC goes into a shared library.
# check: -- aarch64-linux-gnu-gcc -shared wrap.o libsolve.a -o libwrap.so
# error: not-pic
# names: compile libsolve.a with -fPIC

build() {
    put solve.c 'int calls; int *solve(void) { return &calls; }'
    put wrap.c 'int *solve(void); int wrap(void) { return *solve(); }'
    aarch64 "$(pick -fno-pic -fPIC)" -c solve.c
    aarch64 -fPIC -c wrap.c
    archive libsolve.a solve.o
}

oracle() {
    aarch64-linux-gnu-gcc -shared wrap.o libsolve.a -o libwrap.so
}
