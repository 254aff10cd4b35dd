# shellcheck shell=sh
# A plug-in is for another CPU than its host.
# check: module.so --against opener
# error: arch-mismatch
# log: missing-library

build() {
    put module.c 'int start(void) { return 0; }'
    "$(pick aarch64 gcc)" -shared -fPIC module.c -o module.so
    opener gcc
}

oracle() {
    ./opener ./module.so
}
