# shellcheck shell=sh
# A C program calls the maths library, and the link has no -lm.
# check: -- gcc main.o @flags -o app
# error: system-library
# names: -lm

build() {
    put main.c '#include <math.h>' 'int main(int count, char **words) { return round(count / 3.); }'
    gcc -c main.c -o main.o
    put flags "$(pick '' '-lm')"
}

oracle() {
    gcc main.o @flags -o app
}
