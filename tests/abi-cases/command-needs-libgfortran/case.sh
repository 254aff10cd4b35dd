# shellcheck shell=sh
# A C driver links Fortran code.
# check: -- gcc main.o @flags -o app
# error: system-library
# names: -lgfortran

build() {
    put main.f90 'print *, 1' end
    gfortran -c main.f90 -o main.o
    put flags "$(pick '' '-lgfortran')"
}

oracle() {
    gcc main.o @flags -o app
}
