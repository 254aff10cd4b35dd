# shellcheck shell=sh
# An AArch64 module is aligned for 4 KiB pages, and the system has 64 KiB ones.
# check: module.so
# hazard: page-alignment
# names: max-page-size=65536

build() {
    put module.c 'int count = 1; int start(void) { return count - 1; }'
    aarch64 -shared -fPIC -Wl,-z,max-page-size="$(pick 4096 65536)" module.c -o module.so
    opener aarch64
}

oracle() {
    qemu-aarch64 -p 65536 -L /usr/aarch64-linux-gnu ./opener ./module.so
}
