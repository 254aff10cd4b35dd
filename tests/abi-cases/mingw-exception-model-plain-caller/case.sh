# shellcheck shell=sh
# The caller catches nothing, so only its unwind tables show its model.
# check: main.o --against libone.a
# error: cxx-abi-mismatch
# names: SJLJ

build() {
    put main.cpp 'int one(int (*)()); int zero() { return 0; } int main() { return one(zero); }'
    put one.cpp 'int one(int (*f)()) { try { return f(); } catch (...) { return 1; } }'
    mingw32 -c main.cpp
    clang-19 --target=i686-w64-mingw32 "-f$(pick sjlj dwarf)-exceptions" -c one.cpp
    archive libone.a one.o
}

oracle() {
    i686-w64-mingw32-g++-posix main.o libone.a
}
