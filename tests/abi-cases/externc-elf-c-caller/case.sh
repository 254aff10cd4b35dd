# shellcheck shell=sh
# C code calls a function that a shared library defines with C++ linkage.
# check: main.o --against libone.so
# error: extern-c-mismatch
# names: _Z3onei

build() {
    put main.c 'int one(int); int main(void) { return one(0); }'
    put one.cpp "$(pick '' 'extern "C"') int one(int n) { return n; }"
    gcc -c main.c
    shared one.cpp -o libone.so
}

oracle() {
    gcc main.o libone.so
}
