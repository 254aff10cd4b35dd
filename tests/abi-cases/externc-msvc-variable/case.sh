# shellcheck shell=sh
# MSVC C++ code declares a C variable without C linkage.
# check: main.obj --against one.obj
# error: extern-c-mismatch
# names: limit

build() {
    put main.cpp "extern $(pick '' '"C"') int limit; int main() { return limit; }"
    put one.c 'int limit = 0;'
    msvc main.cpp one.c
}

oracle() {
    link_exe main.obj one.obj
}
