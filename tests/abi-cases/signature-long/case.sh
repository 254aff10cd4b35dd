# shellcheck shell=sh
# One side's 64-bit integer is long, and the other's is long long.
# check: main.o --against libone.dylib
# error: signature-mismatch
# names: long long

build() {
    put main.cpp "int seek($(pick long 'long long')); int main() { return seek(0); }"
    put one.cpp 'int seek(long long) { return 0; }'
    apple main.cpp one.cpp
    ld64 -dylib one.o -o libone.dylib
}

oracle() {
    ld64 main.o libone.dylib
}
