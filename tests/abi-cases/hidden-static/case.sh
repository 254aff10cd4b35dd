# shellcheck shell=sh
# A C++ function in an archive is static.
# check: main.o --against libone.a
# error: symbol-hidden
# names: static

build() {
    put main.cpp 'int helper(int); int main() { return helper(0); }'
    put one.cpp "$(pick static '') int helper(int n) { return n; } int other() { return helper(1); }"
    g++ -c main.cpp one.cpp
    archive libone.a one.o
}

oracle() {
    g++ main.o libone.a
}
