# shellcheck shell=sh
# Two MSVC objects define one function that is not inline.
# check: main.obj one.obj
# error: duplicate-symbol
# names: twice

build() {
    put one.h "$(pick '' inline) int twice() { return 0; }"
    put main.cpp '#include "one.h"' 'int main() { return twice(); }'
    put one.cpp '#include "one.h"' 'int other() { return twice(); }'
    msvc /Gy main.cpp one.cpp
}

oracle() {
    link_exe main.obj one.obj
}
