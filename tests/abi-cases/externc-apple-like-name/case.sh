# shellcheck shell=sh
# A missing extern "C" on a Linux function whose name is like those of Apple's libc.
# check: main.o one.o
# error: extern-c-mismatch
# log: missing-symbol

build() {
    put main.c 'int task_run(void); int main(void) { return task_run(); }'
    put one.cpp "$(pick '' 'extern "C"') int task_run() { return 0; }"
    gcc -c main.c one.cpp
}

oracle() {
    gcc main.o one.o
}
