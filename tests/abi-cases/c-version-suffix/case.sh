# shellcheck shell=sh
# The headers append release number 74 to a C function and the library appends 72.
# check: main.o --against libuni.so
# error: name-decoration
# names: uni_mirror_74

build() {
    knob=$(pick uni_mirror_72 uni_mirror_74)
    gcc -c main.c -o main.o
    gcc -DNAME="$knob" -shared -fPIC uni.c -o libuni.so
}

oracle() {
    gcc main.o libuni.so -o oracle.out
}
