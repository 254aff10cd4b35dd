# shellcheck shell=sh
# A protected reference cannot be met by a shared library.
# check: main.o --against libone.so
# error: symbol-hidden

build() {
    put one.c 'int one(void) { return 0; }'
    put main.c "__attribute__((visibility(\"$(pick protected default)\"))) int one(void); int main(void) { return one(); }"
    shared one.c -o libone.so
    gcc -c main.c
}

oracle() {
    gcc main.o libone.so
}
