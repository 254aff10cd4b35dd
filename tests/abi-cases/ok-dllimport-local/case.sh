# shellcheck shell=sh
# A dllimport reference is satisfied by a static library member that another reference already pulled in; the linker
# only warns.
# check: main.obj --against fetch.lib

build() {
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.c
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fofetch.obj -- fetch.c
    llvm-lib-19 /out:fetch.lib fetch.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj fetch.lib
}
