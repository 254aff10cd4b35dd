# shellcheck shell=sh
# An MSVC object names a fallback for a symbol, and another is a common.
# check: main.obj --against one.lib

build() {
    put main.c '#pragma comment(linker, "/alternatename:hook=usual")' \
        'int hook(void); int tally; int main(void) { return hook(); }'
    put one.c 'int tally; int usual(void) { return tally; }'
    msvc /clang:-fcommon main.c one.c
    llvm-lib-19 /out:one.lib one.obj
}

oracle() {
    link_exe main.obj one.lib
}
