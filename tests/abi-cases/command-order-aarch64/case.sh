# shellcheck shell=sh
# An archive comes before the archive that uses it.
# check: -- aarch64-linux-gnu-gcc main.o @inputs -o app
# error: link-order
# names: `main.o libstore.a libbase.a`
# explain: --against libbase.a libstore.a

build() {
    put main.c 'int store(void); int main(void) { return store(); }'
    put store.c 'int base(void); int store(void) { return base(); }'
    put base.c 'int base(void) { return 0; }'
    aarch64 -c main.c store.c base.c
    archive libstore.a store.o
    archive libbase.a base.o
    put inputs "$(pick 'libbase.a libstore.a' 'libstore.a libbase.a')"
}

oracle() {
    aarch64-linux-gnu-gcc main.o @inputs -o app
}
