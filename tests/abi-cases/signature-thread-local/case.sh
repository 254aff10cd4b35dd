# shellcheck shell=sh
# A variable is thread-local only where it is defined.
# check: main.o one.o
# error: signature-mismatch
# names: thread-local

build() {
    put main.c "extern $(pick '' __thread) int depth; int main(void) { return depth; }"
    put one.c '__thread int depth;'
    gcc -c main.c one.c
}

oracle() {
    gcc main.o one.o
}
