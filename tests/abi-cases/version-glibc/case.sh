# shellcheck shell=sh
# A library was linked against a C library newer than the one it is loaded with (an invented future version, so that
# the case fails on any host).
# check: libtoolkit.so --against libc.so.6
# error: symbol-version
# names: dlclose

build() {
    knob=$(pick future-libc.so libc.so.6)
    cp "$(gcc -print-file-name=libc.so.6)" libc.so.6
    gcc -shared -fPIC -nostdlib future.c -Wl,--version-script,future.map -Wl,-soname,libc.so.6 -o future-libc.so
    gcc -shared -fPIC -nostdlib toolkit.c "$knob" -o libtoolkit.so
    gcc load.c -ldl -o load
}

oracle() {
    LD_LIBRARY_PATH=. ./load ./libtoolkit.so
}
