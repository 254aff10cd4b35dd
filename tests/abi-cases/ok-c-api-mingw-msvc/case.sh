# shellcheck shell=sh
# MinGW C++ code uses only the C function of an MSVC DLL that also exports a C++ function of the same name.
# check: main.o --against meter.lib

build() {
    x86_64-w64-mingw32-g++-posix -c main.cpp -o main.o
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fometer.obj -- meter.cpp
    lld-link-19 /dll /noentry /nodefaultlib /out:meter.dll /implib:meter.lib meter.obj
}

oracle() {
    x86_64-w64-mingw32-g++-posix main.o meter.lib -o oracle.exe
}
