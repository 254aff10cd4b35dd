# shellcheck shell=sh
# The library neither defines nor needs a version, which makes glibc's loader abort.
# check: app -L .
# error: symbol-version
# log: nothing

build() {
    put one.c 'int one(void) { return 0; }'
    put main.c 'int one(void); int main(void) { return one(); }'
    put one.map 'V1 { global: one; };'
    shared one.c -Wl,-soname,libone.so,--version-script=one.map -o libone.so
    gcc main.c libone.so -o app
    is_fixed || shared one.c -Wl,-soname,libone.so -o libone.so
}

oracle() {
    load ./app
}
