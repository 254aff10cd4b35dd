# shellcheck shell=sh
# C code expects the trailing underscore that the Fortran library was built without.
# check: main.o --against libvec.a
# error: name-decoration
# names: vscale_

build() {
    knob=$(pick -fno-underscoring -funderscoring)
    gcc -c main.c -o main.o
    gfortran "$knob" -c vec.f90 -o vec.o
    llvm-ar-19 rcs libvec.a vec.o
}

oracle() {
    gcc main.o libvec.a -o oracle.out
}
