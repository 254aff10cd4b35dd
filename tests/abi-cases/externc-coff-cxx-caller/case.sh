# shellcheck shell=sh
# 32-bit MSVC C++ code declares a C library function without C linkage.
# check: main.obj --against lexer.lib
# error: extern-c-mismatch
# names: lexer_feed

build() {
    knob=$(pick -DUNGUARDED -DGUARDED)
    clang-cl-19 --target=i686-pc-windows-msvc /c /GS- /MD "$knob" /Fomain.obj -- main.cpp
    clang-cl-19 --target=i686-pc-windows-msvc /c /GS- /MD /Folexer.obj -- lexer.c
    llvm-lib-19 /out:lexer.lib lexer.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj lexer.lib
}
