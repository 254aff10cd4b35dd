# shellcheck shell=sh
# --whole-archive brings in a member that wants a symbol which nothing has.
# check: -- gcc main.o @inputs -o app
# error: missing-symbol
# names: absent

build() {
    put main.c 'int task(void); int main(void) { return task(); }'
    put task.c 'int task(void) { return 0; }'
    put extra.c 'int absent(void); int extra(void) { return absent(); }'
    gcc -c main.c task.c extra.c
    archive libtask.a task.o extra.o
    put inputs "$(pick '-Wl,--whole-archive libtask.a -Wl,--no-whole-archive' libtask.a)"
}

oracle() {
    gcc main.o @inputs -o app
}
