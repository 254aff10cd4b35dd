# shellcheck shell=sh
# lld reads the members of an archive that has no index.
# check: -- clang-19 -fuse-ld=lld main.o libtask.a -o app

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    gcc -c main.c task.c
    ar rcS libtask.a task.o
}

oracle() {
    clang-19 -fuse-ld=lld main.o libtask.a -o app
}
