# shellcheck shell=sh
# A shared library in a link needs a version that its own library lacks.
# check: main.o --against libouter.so libinner.so
# error: symbol-version
# names: INNER_2

build() {
    put main.c 'int outer(void); int main(void) { return outer(); }'
    put outer.c 'int inner(void); int outer(void) { return inner(); }'
    put inner.c 'int inner(void) { return 0; }'
    put 1.map 'INNER_1 { other; };'
    put 2.map 'INNER_2 { inner; };'
    gcc -c main.c
    shared inner.c -Wl,--version-script,2.map -o libinner.so
    shared outer.c -L. -linner -o libouter.so
    is_fixed || shared -Dinner=other inner.c -Wl,--version-script,1.map -o libinner.so
}

oracle() {
    gcc main.o libouter.so libinner.so -Wl,-rpath-link,.
}
