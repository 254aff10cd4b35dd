# shellcheck shell=sh
# A library is only in the sysroot, which `=` stands for.
# check: -- ld -shared --no-undefined --sysroot=root main.o -L=/opt -ltask -o libmain.so
# error: missing-library
# names: -ltask

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    mkdir -p root/opt opt
    gcc -fPIC -c main.c
    shared task.c -nostdlib -o "$(pick opt root/opt)/libtask.so"
}

oracle() {
    ld -shared --no-undefined --sysroot=root main.o -L=/opt -ltask -o libmain.so
}
