# shellcheck shell=sh
# A MinGW object calls a const method taking std::string from an MSVC DLL; the string ABI also differs but the
# compiler ABI is the cause.
# check: main.o --against canvas.lib
# error: cxx-abi-mismatch
# names: save_as

build() {
    x86_64-w64-mingw32-g++-posix -c main.cpp -o main.o
    if is_fixed; then
        x86_64-w64-mingw32-g++-posix -DBUILDING -shared canvas.cpp -o canvas.dll -Wl,--out-implib,canvas.lib
    else
        clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DBUILDING /Focanvas.obj -- canvas.cpp
        lld-link-19 /dll /noentry /nodefaultlib /out:canvas.dll /implib:canvas.lib canvas.obj
    fi
}

oracle() {
    x86_64-w64-mingw32-g++-posix main.o canvas.lib -o oracle.exe
}
