# shellcheck shell=sh
# An object uses a library that the link has only as the need of another.
# check: main.o --against libouter.so
# error: missing-library
# log: missing-symbol
# names: libinner.so

build() {
    put main.c 'int inner(void); int main(void) { return inner(); }'
    put inner.c 'int inner(void) { return 0; }'
    gcc -c main.c
    shared inner.c -o libinner.so
    shared -Dinner="$(pick outer inner)" inner.c -Wl,--no-as-needed -L. -linner -o libouter.so
}

oracle() {
    gcc main.o libouter.so -Wl,-rpath-link,.
}
