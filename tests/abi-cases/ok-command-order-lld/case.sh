# shellcheck shell=sh
# lld accepts archives in any order.
# check: -- clang-19 -fuse-ld=lld libbase.a libstore.a main.o -o app

build() {
    put main.c 'int store(void); int main(void) { return store(); }'
    put store.c 'int base(void); int store(void) { return base(); }'
    put base.c 'int base(void) { return 0; }'
    gcc -c main.c store.c base.c
    archive libstore.a store.o
    archive libbase.a base.o
}

oracle() {
    clang-19 -fuse-ld=lld libbase.a libstore.a main.o -o app
}
