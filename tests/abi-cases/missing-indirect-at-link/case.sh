# shellcheck shell=sh
# A shared library in a link needs another that is gone.
# check: main.o --against libouter.so
# error: missing-library
# names: libinner.so

build() {
    put main.c 'int outer(void); int main(void) { return outer(); }'
    put outer.c 'int inner(void); int outer(void) { return inner(); }'
    put inner.c 'int inner(void) { return 0; }'
    gcc -c main.c
    shared inner.c -o libinner.so
    shared outer.c -L. -linner -o libouter.so
    is_fixed || rm libinner.so
}

oracle() {
    gcc main.o libouter.so -Wl,-rpath-link,.
}
