# shellcheck shell=sh
# A Clang object is linked by lld to a static library that holds only GCC link-time IR and no machine code.
# check: main.o --against libdice.a
# error: format-mismatch

build() {
    knob=$(pick -fno-fat-lto-objects -ffat-lto-objects)
    clang-19 -c main.c -o main.o
    gcc -flto "$knob" -c dice.c -o dice.o
    gcc-ar rcs libdice.a dice.o
}

oracle() {
    clang-19 -fuse-ld=lld main.o libdice.a -o oracle.out
}
