# shellcheck shell=sh
# musl has no room at all for the initial-exec storage of a module.
# check: module.so
# hazard: static-tls
# names: 4 bytes

build() {
    put module.c 'int puts(const char *); __thread int flag; int start(void) { return flag && puts(""); }'
    musl-gcc -shared -fPIC -ftls-model="$(pick initial-exec global-dynamic)" module.c -o module.so
    opener musl-gcc
}

oracle() {
    ./opener ./module.so
}
