# shellcheck shell=sh
# A library uses libc++ only inside, and its caller is linked with libstdc++.
# check: main.o --against libone.a
# error: cxx-stdlib-mismatch
# names: libone.a(one.o)

build() {
    put main.cpp '#include <iostream>' 'int one(); int main() { std::cout << one(); }'
    put one.cpp '#include <string>' 'int one() { return std::to_string(1).size(); }'
    g++ -c main.cpp
    clang++-19 -stdlib="$(pick libc++ libstdc++)" -c one.cpp
    archive libone.a one.o
}

oracle() {
    g++ main.o libone.a
}
