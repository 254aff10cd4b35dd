# shellcheck shell=sh
# C++ code declares a C library function without C linkage.
# check: main.o --against libcursor.so
# error: extern-c-mismatch
# names: cursor_move

build() {
    knob=$(pick -DUNGUARDED -DGUARDED)
    g++ "$knob" -c main.cpp -o main.o
    gcc -shared -fPIC cursor.c -o libcursor.so
}

oracle() {
    g++ main.o libcursor.so -o oracle.out
}
