# shellcheck shell=sh
# A filter library needs the one that it stands for, which has the symbols.
# check: app -L .
# error: missing-library

build() {
    put one.c 'int one(void) { return 0; }'
    put main.c 'int one(void); int main(void) { return one(); }'
    shared one.c -Wl,-soname,libfilter.so -o libfilter.so
    gcc main.c libfilter.so -o app
    echo 'int other;' | shared -xc - -Wl,-soname,libfilter.so,-F,libreal.so -o libfilter.so
    shared one.c -o "$(pick libelse.so libreal.so)"
}

oracle() {
    load ./app
}
