# shellcheck shell=sh
# A static link finds only the shared form of a library.
# check: -- gcc -static main.o -L. -ltask -o app
# error: missing-library
# names: a static link needs libtask.a

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    gcc -c main.c task.c
    shared task.c -o libtask.so
    if is_fixed; then archive libtask.a task.o; fi
}

oracle() {
    gcc -static main.o -L. -ltask -o app
}
