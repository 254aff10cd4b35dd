# shellcheck shell=sh
# A program needs a newer version of a library than the one it finds.
# check: app -L .
# error: symbol-version
# names: has only up to ONE_1

build() {
    put main.c 'int early(void), late(void); int main(void) { return early() + late(); }'
    put one.c 'int early(void) { return 0; } int late(void) { return 0; }'
    put new.map 'ONE_1 { early; }; ONE_2 { late; };'
    put old.map 'ONE_1 { global: early; local: *; };'
    shared one.c -Wl,--version-script,new.map -o libone.so
    gcc main.c -L. -lone -o app
    shared one.c -Wl,--version-script,"$(pick old new).map" -o libone.so
}

oracle() {
    load ./app
}
