# shellcheck shell=sh
# Static glibc's maths library uses the private data of its own libc.
# check: main.o --against libm.a

build() {
    put main.c '#include <math.h>' 'int main(int count, char **words) { return sin(count); }'
    gcc -c main.c
    cp "$(gcc -print-file-name=libm.a)" .
}

oracle() {
    gcc -static main.o libm.a
}
