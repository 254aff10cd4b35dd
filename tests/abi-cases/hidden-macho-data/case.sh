# shellcheck shell=sh
# A variable in a dylib has hidden visibility.
# check: main.o --against libone.dylib
# error: symbol-hidden
# names: limit

build() {
    put main.c 'extern int limit; int main(void) { return limit; }'
    put one.c 'int limit = 1;'
    apple main.c
    apple -fvisibility="$(pick hidden default)" one.c
    ld64 -dylib one.o -o libone.dylib
}

oracle() {
    ld64 main.o libone.dylib
}
