# shellcheck shell=sh
# The C and C++ runtimes are given as static libraries.
# check: main.o --against libstdc++.a libc.a

build() {
    put main.cpp '#include <iostream>' 'int main() { std::cout << 1.5; }'
    g++ -c main.cpp
    cp "$(g++ -print-file-name=libstdc++.a)" "$(g++ -print-file-name=libc.a)" .
}

oracle() {
    g++ -static main.o
}
