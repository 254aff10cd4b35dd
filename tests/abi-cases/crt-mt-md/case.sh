# shellcheck shell=sh
# An object built for the DLL runtime pulls in a static library member built for the static runtime.
# check: main.obj --against sprite.lib
# error: crt-mismatch

build() {
    knob=$(pick /MT /MD)
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.cpp
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- "$knob" /Fosprite.obj -- sprite.cpp
    llvm-lib-19 /out:sprite.lib sprite.obj
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj sprite.lib
}
