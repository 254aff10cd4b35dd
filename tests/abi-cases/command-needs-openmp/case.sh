# shellcheck shell=sh
# An object was compiled with -fopenmp, and is linked without.
# check: -- gcc main.o @flags -o app
# error: system-library
# names: -fopenmp

build() {
    put main.c 'int main(void) {' '#pragma omp parallel' ';' '}'
    gcc -fopenmp -c main.c -o main.o
    put flags "$(pick '' '-fopenmp')"
}

oracle() {
    gcc main.o @flags -o app
}
