# shellcheck shell=sh
# A module has more initial-exec thread-local storage than dlopen has room for.
# check: module.so
# hazard: static-tls
# names: 8000 bytes

build() {
    put module.c '__thread char room[8000]; int start(void) { return room[0]; }'
    gcc -shared -fPIC -ftls-model="$(pick initial-exec global-dynamic)" module.c -o module.so
    opener gcc
}

oracle() {
    ./opener ./module.so
}
