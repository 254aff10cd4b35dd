# shellcheck shell=sh
# A 64-bit MSVC object is linked to a 32-bit static library, whose names also carry a leading underscore.
# check: main.obj --against shape.lib
# error: arch-mismatch

build() {
    knob=$(pick i686 x86_64)
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.c
    clang-cl-19 --target="$knob"-pc-windows-msvc /c /GS- /MD /Foshape.obj -- shape.c
    llvm-lib-19 /out:shape.lib shape.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj shape.lib
}
