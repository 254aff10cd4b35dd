# shellcheck shell=sh
# A caller with 32-bit integers meets a BLAS with the ILP64 suffix.
# check: main.o --against libone.so
# error: name-decoration
# names: "mend":"rebuild"

build() {
    put main.c 'void dscal_(void); int main(void) { dscal_(); }'
    put one.c "void $(pick dscal_64_ dscal_)(void) {}"
    gcc -c main.c
    shared one.c -o libone.so
}

oracle() {
    gcc main.o libone.so
}
