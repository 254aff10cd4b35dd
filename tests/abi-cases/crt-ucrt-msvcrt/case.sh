# shellcheck shell=sh
# A MinGW static library compiled for the Universal CRT is linked with the import library of the old msvcrt.dll.
# check: main.o --against liblabel.a libmsvcrt.a
# error: crt-mismatch
# names: __stdio_common_vsprintf

build() {
    knob=$(pick -DFOR_UCRT -DFOR_MSVCRT)
    x86_64-w64-mingw32-gcc-posix -c main.c -o main.o
    x86_64-w64-mingw32-gcc-posix "$knob" -c label.c -o label.o
    llvm-ar-19 rcs liblabel.a label.o
    cp "$(x86_64-w64-mingw32-gcc-posix -print-file-name=libmsvcrt-os.a)" libmsvcrt.a
}

oracle() {
    x86_64-w64-mingw32-gcc-posix main.o liblabel.a libmsvcrt.a -o oracle.exe
}
