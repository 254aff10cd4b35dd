# shellcheck shell=sh
# libc++ is given, and leaves exceptions and `new` to the library that it needs.
# check: main.o --against libc++.so.1

build() {
    put main.cpp '#include <string>' 'int main() try { throw std::to_string(*new int(1)); } catch (...) {}'
    clang++-19 -stdlib=libc++ -c main.cpp
    cp "$(clang++-19 -print-file-name=libc++.so.1)" .
}

oracle() {
    clang++-19 -stdlib=libc++ main.o
}
