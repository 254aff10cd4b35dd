# shellcheck shell=sh
# An archive that was compiled without -fPIC goes into a shared library.
# check: -- arm-linux-gnueabihf-gcc -shared wrap.o libsolve.a -o libwrap.so
# error: not-pic
# names: compile libsolve.a with -fPIC

build() {
    put solve.c 'int calls; int *solve(void) { return &calls; }'
    put wrap.c 'int *solve(void); int wrap(void) { return *solve(); }'
    armhf "$(pick -fno-pic -fPIC)" -c solve.c
    armhf -fPIC -c wrap.c
    archive libsolve.a solve.o
}

oracle() {
    arm-linux-gnueabihf-gcc -shared wrap.o libsolve.a -o libwrap.so
}
