# shellcheck shell=sh
# The .so named on the command line is a text linker script that points at the real library.
# check: main.o --against libterm.so

build() {
    gcc -c main.c -o main.o
    gcc -shared -fPIC term.c -Wl,-soname,libterm.so.6 -o libterm.so.6
    cp libterm.ld libterm.so
}

oracle() {
    gcc main.o libterm.so -o oracle.out
}
