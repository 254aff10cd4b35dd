# shellcheck shell=sh
# An MSVC object asks for a library by a pragma.
# check: main.obj -L lib
# error: missing-library
# names: extra.lib

build() {
    mkdir lib
    put main.c '#pragma comment(lib, "extra")' 'int one(void); int main(void) { return one(); }'
    put one.c 'int one(void) { return 0; }'
    msvc main.c one.c
    llvm-lib-19 "/out:lib/$(pick other extra).lib" one.obj
}

oracle() {
    link_exe main.obj /libpath:lib
}
