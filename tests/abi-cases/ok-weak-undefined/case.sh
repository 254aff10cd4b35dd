# shellcheck shell=sh
# A weak reference stays unresolved, even though the library has a C++ function of that name.
# check: main.o --against libtrace.so

build() {
    gcc -c main.c -o main.o
    g++ -shared -fPIC trace.cpp -o libtrace.so
}

oracle() {
    gcc main.o libtrace.so -o oracle.out
    LD_LIBRARY_PATH=. ./oracle.out
}
