# shellcheck shell=sh
# A library has 64-bit integers under the same names. Only a typedef shows that in a caller from Clang.
# check: app --against libpart.so
# error: layout-mismatch
# names: ILP64
# log: nothing

build() {
    put part.h 'typedef INTEGER blas_int;' 'int is_one(const blas_int *);'
    put part.c '#include "part.h"' 'int is_one(const blas_int *n) { return *n == 1; }'
    put main.c '#include "part.h"' 'int main(void) { blas_int n[2] = {1, 1}; return !is_one(n); }'
    shared -g -DINTEGER="$(pick long int)" part.c -o libpart.so
    clang-19 -g -DINTEGER=int main.c -L. -lpart -o app
}

oracle() { load ./app; }
