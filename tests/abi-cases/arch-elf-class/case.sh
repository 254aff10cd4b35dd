# shellcheck shell=sh
# A 64-bit program finds a 32-bit library under the name it needs.
# check: app --against libgauge.so.1
# error: arch-mismatch

build() {
    knob=$(pick i686 x86_64)
    gcc -shared -fPIC gauge.c -Wl,-soname,libgauge.so.1 -o libgauge.so.1
    gcc main.c libgauge.so.1 -o app
    clang-19 --target="$knob"-linux-gnu -fPIC -c gauge.c -o gauge.o
    ld.lld-19 -shared -soname libgauge.so.1 gauge.o -o libgauge.so.1
}

oracle() {
    LD_LIBRARY_PATH=. ./app
}
