# shellcheck shell=sh
# MSVC C code calls a function that a static library defined with C++ linkage.
# check: main.obj --against addon.lib
# error: extern-c-mismatch
# names: addon_init

build() {
    knob=$(pick -DUNGUARDED -DGUARDED)
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.c
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD "$knob" /Foaddon.obj -- addon.cpp
    llvm-lib-19 /out:addon.lib addon.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj addon.lib
}
