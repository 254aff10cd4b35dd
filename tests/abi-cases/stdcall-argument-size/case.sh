# shellcheck shell=sh
# Both sides are stdcall, with parameters of different sizes.
# check: main.o --against libone.a
# error: signature-mismatch
# names: 8 bytes

build() {
    put main.c "int __stdcall one($(pick 'long long' int)); int main(void) { return one(0); }"
    put one.c 'int __stdcall one(int n) { return n; }'
    mingw32 -c main.c one.c
    archive libone.a one.o
}

oracle() {
    mingw32 main.o libone.a
}
