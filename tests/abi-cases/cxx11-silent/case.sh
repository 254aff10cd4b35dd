# shellcheck shell=sh
# A string inside a class leaves no mark on a name, so the link succeeds.
# check: main.o --against libone.so
# warning: cxx11-string-abi
# names: cannot prove it safe

build() {
    put one.h '#include <string>' 'struct Info { std::string name; }; Info info(); void rename(const std::string &);'
    put main.cpp '#include "one.h"' 'int main() { return info().name.size(); }'
    put one.cpp '#include "one.h"' 'Info info() { return {}; } void rename(const std::string &) {}'
    g++ -D_GLIBCXX_USE_CXX11_ABI=0 -c main.cpp
    g++ -shared -fPIC one.cpp -o libone.so
}

oracle() {
    g++ main.o libone.so
}
