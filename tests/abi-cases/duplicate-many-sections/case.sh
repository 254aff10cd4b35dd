# shellcheck shell=sh
# The definition is past the last section that a symbol's own field can name.
# check: main.o many.o
# error: duplicate-symbol

build() {
    seq 66000 | sed 's/.*/.section .text.f&,"ax"; .globl f&; f&: ret/' | as -o many.o
    put main.c "void $(pick f g)65999(void) {} int main(void) { return 0; }"
    gcc -c main.c
}

oracle() {
    gcc -B/usr/lib/llvm-19/bin -fuse-ld=lld main.o many.o
}
