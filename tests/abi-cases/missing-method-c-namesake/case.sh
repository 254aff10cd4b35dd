# shellcheck shell=sh
# A method is missing, and a C function has its name.
# check: main.o --against libone.so
# error: missing-symbol
# names: buffer::release

build() {
    put one.h 'struct buffer { buffer(); int release(); };'
    put main.cpp '#include "one.h"' 'int main() { return buffer().release(); }'
    put one.cpp '#include "one.h"' 'buffer::buffer() {} extern "C" void release() {}'
    if is_fixed; then echo 'int buffer::release() { return 0; }' >>one.cpp; fi
    g++ -c main.cpp
    shared one.cpp -o libone.so
}

oracle() {
    g++ main.o libone.so
}
