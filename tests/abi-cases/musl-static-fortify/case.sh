# shellcheck shell=sh
# A static library compiled against fortified glibc headers is linked with musl.
# check: main.o --against libnote.a libc.so
# error: libc-mismatch
# names: __snprintf_chk

build() {
    knob=$(pick gcc musl-gcc)
    musl-gcc -c main.c -o main.o
    "$knob" -O1 -D_FORTIFY_SOURCE=2 -c note.c -o note.o
    llvm-ar-19 rcs libnote.a note.o
    musl-gcc empty.c -o probe
    cp "$(patchelf --print-interpreter probe)" libc.so
}

oracle() {
    musl-gcc main.o libnote.a -o oracle.out
}
