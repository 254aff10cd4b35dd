# shellcheck shell=sh
# C++ code declares, without C linkage, a function that a text stub lists.
# check: main.o --against libone.tbd
# error: extern-c-mismatch
# names: _one

build() {
    put main.cpp "$(pick '' 'extern "C"') int one(); int main() { return one(); }"
    put one.c 'int one(void) { return 0; }'
    apple main.cpp one.c
    ld64 -dylib one.o -o libone.dylib
    llvm-readtapi-19 -stubify --filetype=tbd-v4 libone.dylib -o libone.tbd
}

oracle() {
    ld64 main.o libone.tbd
}
