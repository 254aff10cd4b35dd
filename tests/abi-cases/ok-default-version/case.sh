# shellcheck shell=sh
# An unversioned reference binds to the default version of a symbol that has two.
# check: main.o --against libclock.so

build() {
    gcc -c main.c -o main.o
    gcc -shared -fPIC clock.c -Wl,--version-script,clock.map -Wl,-soname,libclock.so -o libclock.so
}

oracle() {
    gcc main.o libclock.so -o oracle.out
    LD_LIBRARY_PATH=. ./oracle.out
}
