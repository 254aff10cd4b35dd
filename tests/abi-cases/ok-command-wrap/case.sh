# shellcheck shell=sh
# --wrap and --defsym supply what no file defines.
# check: -- gcc main.o -Wl,--wrap=task,--defsym=other=main -o app

build() {
    put main.c 'int task(void), other(void); int main(void) { return task() + other(); }' 'int __wrap_task(void) { return 0; }'
    gcc -c main.c
}

oracle() {
    gcc main.o -Wl,--wrap=task,--defsym=other=main -o app
}
