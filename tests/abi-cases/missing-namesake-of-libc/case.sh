# shellcheck shell=sh
# A namespaced function shares its name with one of libc's, and is simply absent.
# check: main.o --against libone.so libc.so.6
# error: missing-symbol

build() {
    put main.cpp 'namespace pool { void free(void *, int); } int main() { pool::free(0, 0); }'
    put one.cpp "namespace pool { void $(pick other free)(void *, int) {} }"
    g++ -c main.cpp
    shared one.cpp -o libone.so
    cp "$(gcc -print-file-name=libc.so.6)" .
}

oracle() {
    g++ main.o libone.so
}
