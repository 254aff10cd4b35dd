# shellcheck shell=sh
# A variable and a vtable are in another inline namespace.
# check: main.o --against libone.so
# error: inline-namespace
# names: v10

build() {
    put one.h 'namespace text { inline namespace V { extern int width; struct Out { virtual int put(); }; } }'
    put main.cpp '#include "one.h"' 'int main() { return text::width + text::Out().put(); }'
    put one.cpp '#include "one.h"' 'int text::width; int text::Out::put() { return 0; }'
    g++ -DV=v10 -c main.cpp
    g++ -DV="$(pick v9 v10)" -shared -fPIC one.cpp -o libone.so
}

oracle() {
    g++ main.o libone.so
}
