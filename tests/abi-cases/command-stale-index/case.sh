# shellcheck shell=sh
# A member was appended to an archive after its index was made.
# check: -- gcc main.o libtask.a -o app
# error: archive-index
# names: ranlib
# log: missing-symbol

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    put other.c 'int other;'
    gcc -c main.c task.c other.c
    ar rcs libtask.a other.o
    ar rcS more.a task.o
    tail -c +9 more.a >>libtask.a
    if is_fixed; then ranlib libtask.a; fi
}

oracle() {
    gcc main.o libtask.a -o app
}
