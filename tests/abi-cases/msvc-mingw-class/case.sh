# shellcheck shell=sh
# An MSVC object uses a constructor, an operator and a method of a class that a MinGW DLL exports.
# check: main.obj --against libphoto.dll.a
# error: cxx-abi-mismatch
# names: width

build() {
    clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /Fomain.obj -- main.cpp
    if is_fixed; then
        clang-cl-19 --target=x86_64-pc-windows-msvc /c /GS- /MD /DBUILDING /Fophoto.obj -- photo.cpp
        lld-link-19 /dll /noentry /nodefaultlib /out:libphoto.dll /implib:libphoto.dll.a photo.obj
    else
        x86_64-w64-mingw32-g++-posix -DBUILDING -shared photo.cpp -o libphoto.dll -Wl,--out-implib,libphoto.dll.a
    fi
}

oracle() {
    lld-link-19 /entry:main /subsystem:console /nodefaultlib /out:oracle.exe main.obj libphoto.dll.a
}
