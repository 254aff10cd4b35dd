# shellcheck shell=sh
# An inline function and its static variable are defined on both sides in COMDAT sections.
# check: main.obj --against count.lib

build() {
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.cpp
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Focount.obj -- count.cpp
    llvm-lib-19 /out:count.lib count.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj count.lib
}
