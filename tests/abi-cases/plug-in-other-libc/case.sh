# shellcheck shell=sh
# A plug-in for glibc is opened by a host for musl.
# check: module.so --against opener
# error: libc-mismatch
# names: rebuild module.so

build() {
    put module.c 'char *gnu_get_libc_version(void); int start(void) { return !gnu_get_libc_version(); }'
    shared module.c -o module.so
    opener "$(pick musl-gcc gcc)"
}

oracle() {
    ./opener ./module.so
}
