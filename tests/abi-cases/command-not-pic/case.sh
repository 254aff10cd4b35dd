# shellcheck shell=sh
# An archive that was compiled without -fPIC goes into a shared library.
# check: -- gcc -shared wrap.o libsolve.a -o libwrap.so
# error: not-pic
# names: compile libsolve.a with -fPIC

build() {
    put solve.c 'int calls; int *solve(void) { return &calls; }'
    put wrap.c 'int *solve(void); int wrap(void) { return *solve(); }'
    gcc "$(pick -fno-pic -fPIC)" -c solve.c
    gcc -fPIC -c wrap.c
    archive libsolve.a solve.o
}

oracle() {
    gcc -shared wrap.o libsolve.a -o libwrap.so
}
