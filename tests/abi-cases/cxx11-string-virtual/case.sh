# shellcheck shell=sh
# An old-string caller gets a new string from a virtual function, whose class it does not describe.
# check: app --against libpart.so
# hazard: cxx11-string-abi
# names: the virtual function label
# log: nothing

build() {
    put part.h '#include <string>' 'struct Item { virtual std::string label(); };' 'extern "C" Item *first();'
    put part.cpp '#include "part.h"' 'std::string Item::label() { return std::string(40, 65); }' 'Item *first() { return new Item; }'
    put main.cpp '#include "part.h"' 'int main() { return first()->label().size() != 40; }'
    g++ -g -shared -fPIC part.cpp -o libpart.so
    g++ -g "-D_GLIBCXX_USE_CXX11_ABI=$(pick 0 1)" main.cpp -L. -lpart -o app
}

oracle() { load ./app; }
