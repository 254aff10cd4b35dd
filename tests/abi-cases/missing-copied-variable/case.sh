# shellcheck shell=sh
# A library no longer has a variable that the program copies at start.
# check: app --against libone.so
# error: missing-symbol
# names: limit

build() {
    put main.c 'extern int limit; int main(void) { return limit; }'
    put one.c 'int NAME = 0;'
    shared -DNAME=limit one.c -o libone.so
    gcc -no-pie -fno-pic main.c -L. -lone -o app
    shared -DNAME="$(pick bound limit)" one.c -o libone.so
}

oracle() {
    load ./app
}
