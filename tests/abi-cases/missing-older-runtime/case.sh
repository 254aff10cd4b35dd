# shellcheck shell=sh
# A program needs one release of a compiler's runtime, and another is given.
# check: app --against libgfortran.so.5
# error: missing-library
# names: libgfortran.so.3

build() {
    put main.c 'int main(void) { return 0; }'
    shared -xc /dev/null -Wl,-soname,"libgfortran.so.$(pick 3 5)" -o libgfortran.so.5
    gcc main.c -Wl,--no-as-needed libgfortran.so.5 -o app
    shared -xc /dev/null -Wl,-soname,libgfortran.so.5 -o libgfortran.so.5
}

oracle() {
    load ./app
}
