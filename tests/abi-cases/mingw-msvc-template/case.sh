# shellcheck shell=sh
# A MinGW object needs a function template instance that exists only in an MSVC DLL.
# check: main.o --against tally.lib
# error: cxx-abi-mismatch
# names: count_items

build() {
    x86_64-w64-mingw32-g++-posix -c main.cpp -o main.o
    if is_fixed; then
        x86_64-w64-mingw32-g++-posix -DBUILDING -shared tally.cpp -o tally.dll -Wl,--out-implib,tally.lib
    else
        clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DBUILDING /Fotally.obj -- tally.cpp
        lld-link-19 /dll /noentry /nodefaultlib /out:tally.dll /implib:tally.lib tally.obj
    fi
}

oracle() {
    x86_64-w64-mingw32-g++-posix main.o tally.lib -o oracle.exe
}
