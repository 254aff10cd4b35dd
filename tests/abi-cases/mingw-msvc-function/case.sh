# shellcheck shell=sh
# A MinGW object imports a namespaced C++ function that an MSVC import library offers only under its Microsoft name.
# check: main.o --against accel.lib
# error: cxx-abi-mismatch
# names: open_device

build() {
    x86_64-w64-mingw32-g++-posix -c main.cpp -o main.o
    if is_fixed; then
        x86_64-w64-mingw32-g++-posix -DBUILDING -shared accel.cpp -o accel.dll -Wl,--out-implib,accel.lib
    else
        clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DBUILDING /Foaccel.obj -- accel.cpp
        lld-link-19 /dll /noentry /nodefaultlib /out:accel.dll /implib:accel.lib accel.obj
    fi
}

oracle() {
    x86_64-w64-mingw32-g++-posix main.o accel.lib -o oracle.exe
}
