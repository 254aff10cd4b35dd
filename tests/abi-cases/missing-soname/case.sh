# shellcheck shell=sh
# A program needs soname 1 and only soname 2 is there, although it has every symbol.
# check: app --against libcollate.so.2
# error: missing-library

build() {
    knob=$(pick libcollate.so.1 libcollate.so.2)
    gcc -shared -fPIC collate.c -Wl,-soname,libcollate.so.2 -o libcollate.so.2
    gcc -shared -fPIC collate.c -Wl,-soname,"$knob" -o link-time.tmp
    gcc main.c link-time.tmp -o app
    rm link-time.tmp
}

oracle() {
    LD_LIBRARY_PATH=. ./app
}
