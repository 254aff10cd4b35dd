# shellcheck shell=sh
# C calls a Fortran library that was compiled with 64-bit integers.
# check: app --against libpart.so
# error: layout-mismatch
# names: ILP64
# log: nothing

build() {
    put part.f90 'subroutine test(kind, n, x)' 'character(*) kind' 'integer n' 'double precision x(*)' 'if (n == 1) x(1) = 2' 'end'
    put main.c 'void test_(const char *, const int *, double *);' 'int main(void) { int n[2] = {1, 1}; double x = 0; test_("a", n, &x); return x != 2; }'
    gfortran -g -shared -fPIC "$(pick -fdefault-integer-8 -O0)" part.f90 -o libpart.so
    gcc -g main.c -L. -lpart -o app
}

oracle() { load ./app; }
