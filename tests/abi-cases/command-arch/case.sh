# shellcheck shell=sh
# An object for another CPU is given to the native driver.
# check: -- gcc main.o task.o -o app
# error: arch-mismatch
# names: task.o is for aarch64

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    gcc -c main.c
    "$(pick aarch64 gcc)" -c task.c
}

oracle() {
    gcc main.o task.o -o app
}
