# shellcheck shell=sh
# musl's wrapper of GCC has its maths in libc.
# check: -- musl-gcc main.o -o app

build() {
    put main.c '#include <math.h>' 'int main(int count, char **words) { return round(count / 3.); }'
    musl-gcc -c main.c
}

oracle() {
    musl-gcc main.o -o app
}
