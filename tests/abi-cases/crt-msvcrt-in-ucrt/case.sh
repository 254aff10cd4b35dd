# shellcheck shell=sh
# Code compiled for msvcrt.dll is linked with the UCRT.
# check: main.o --against libucrt.a
# error: crt-mismatch
# names: __iob_func

build() {
    put main.c "void *$(pick __iob_func __acrt_iob_func)(int);" \
        "int main(void) { return !$(pick __iob_func __acrt_iob_func)(0); }" 'void __main(void) {}'
    mingw -c main.c
    cp "$(mingw -print-file-name=libucrt.a)" .
}

oracle() {
    mingw -nostdlib -e main main.o libucrt.a
}
