# shellcheck shell=sh
# A static library compiled against one dated inline namespace is linked to a DLL with an earlier one; the checked
# object itself is fine.
# check: main.o --against libcodec.a libbase.dll.a
# error: inline-namespace
# names: flush

build() {
    knob=$(pick lts_20230802 lts_20240722)
    x86_64-w64-mingw32-g++-posix -c main.cpp -o main.o
    x86_64-w64-mingw32-g++-posix -DRELEASE=lts_20240722 -c codec.cpp -o codec.o
    llvm-ar-19 rcs libcodec.a codec.o
    x86_64-w64-mingw32-g++-posix -DRELEASE="$knob" -shared base.cpp -o libbase.dll -Wl,--out-implib,libbase.dll.a
}

oracle() {
    x86_64-w64-mingw32-g++-posix main.o libcodec.a libbase.dll.a -o oracle.exe
}
