# shellcheck shell=sh
# A library has its own hidden copy of a routine that the caller takes from libgcc.
# check: main.o --against libone.so

build() {
    put one.c '__int128 NAME(__int128 a, __int128 b) { return a / b; }'
    put main.c '#include "one.c"' 'int main(void) { return 0; }'
    gcc -DNAME=mine -c main.c
    shared -DNAME=theirs one.c -o libone.so
}

oracle() {
    gcc main.o libone.so
}
