# shellcheck shell=sh
# An archive member that nothing pulls in has an undefined symbol, a second main and a conflicting runtime marker.
# check: main.obj --against tools.lib

build() {
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.cpp
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Foused.obj -- used.cpp
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MT /Founused.obj -- unused.cpp
    llvm-lib-19 /out:tools.lib unused.obj used.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj tools.lib
}
